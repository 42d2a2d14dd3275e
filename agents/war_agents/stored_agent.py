"""The base of every kind of agent that a file can hold."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

from war_env import Positions, Spec
from war_env._util.arrays import Array
from war_env.bidding.agent import require_own_rules


@dataclass(eq=False)
class StoredAgent(ABC):
    """Rules, settings and tensors.

    Attributes:
        fingerprint: The checksum of the file that it was read from.
        kind: The subclass's name in a file's header.
    """

    spec: Spec
    _: KW_ONLY
    name: str = ""
    fingerprint: str | None = None

    kind: ClassVar[str]
    thread_safe = True

    @classmethod
    @abstractmethod
    def from_parts(cls, spec: Spec, settings: Mapping[str, Any], tensors: Mapping[str, Array]) -> "StoredAgent":
        """The agent that `parts` describes. Raises ValueError if they don't fit."""

    @abstractmethod
    def parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """The settings and tensors that its file holds."""

    def described(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Its `kind`, `rules` and `settings` in a file's header, and its tensors."""
        settings, tensors = self.parts()
        return {"kind": self.kind, "rules": self.spec.options, "settings": settings}, tensors

    @property
    @abstractmethod
    def architecture(self) -> str:
        """Its inputs and layers, in words. Another agent's weights fit it only if these words are the same."""

    @property
    def network_keys(self) -> dict[str, Any]:
        """The `network` of a config that starts from it; empty if it has no weights."""
        return {}

    def __call__(self, positions: Positions) -> Array:
        require_own_rules(self, positions.spec)
        return self._mixes(positions)

    def _mixes(self, positions: Positions) -> Array:
        raise NotImplementedError
