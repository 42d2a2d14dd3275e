"""A whole config: the common keys, and a section for each learner's settings."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

from pydantic import create_model, field_validator

from war_agents.loading.names import parse
from war_env._util.errors import unknown
from war_training.config.keys import CommonKeys, FreeKeys
from war_training.config.scalars import word
from war_training.learners.base import Learner
from war_training.learners.registry import SHIPPED, sections_of


def _sections() -> dict[str, Any]:
    """The type and default of each learner's section.

    A section that one learner owns has that learner's model. One that several share is checked once it is chosen.
    """
    owners: dict[str, list[type[Learner]]] = defaultdict(list)
    for learner in sorted(SHIPPED.values(), key=lambda learner: learner.section):
        owners[learner.section].append(learner)

    sections: dict[str, Any] = {}
    for name, learners in owners.items():
        if len(learners) == 1:
            sections[name] = (learners[0].Settings, learners[0].Settings())
    for name in (*owners, Learner.section):
        sections.setdefault(name, (FreeKeys, {}))
    return sections


_SECTIONS = _sections()
if TYPE_CHECKING:
    _WithSections = CommonKeys
else:
    _WithSections = create_model("_WithSections", __base__=CommonKeys, **_SECTIONS)


class Config(_WithSections):
    """A training run."""

    @field_validator("learner")
    @classmethod
    def _names_a_learner(cls, name: str) -> str:
        if word(name) in SHIPPED:
            return str(word(name))
        parsed = parse(name)
        if parsed.kind not in ("script", "module") or parsed.counters:
            raise ValueError(f"{unknown('learner', name, SHIPPED)} Or give your own, as in my_file.py:MyLearner")
        return name

    def resolved(self) -> dict[str, Any]:
        """Every value that the learner reads, as plain data."""
        unread = {"opponents", *_SECTIONS} - set(sections_of(self.learner))
        return self.model_dump(exclude=unread)
