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
    """A section that one learner owns has that learner's model. One that several share is checked once it is chosen."""
    owners = defaultdict(list)
    for kind in sorted(SHIPPED.values(), key=lambda kind: kind.section):
        owners[kind.section].append(kind.Settings)
    owned = {name: (models[0], models[0]()) for name, models in owners.items() if len(models) == 1}
    return owned | {name: (FreeKeys, {}) for name in (*owners, Learner.section) if name not in owned}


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
        if parse(name).kind not in ("script", "module") or parse(name).counters:
            raise ValueError(f"{unknown('learner', name, SHIPPED)} Or give your own, as in my_file.py:MyLearner")
        return name

    def resolved(self) -> dict[str, Any]:
        """Every value that the learner reads, as plain data."""
        return self.model_dump(exclude={"opponents", *_SECTIONS} - set(sections_of(self.learner)))
