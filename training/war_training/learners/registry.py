"""From a config's `learner` to its class: one of ours by its name, or a user's."""

import inspect

from war_agents.loading.names import parse
from war_agents.loading.user_code import import_attribute
from war_env import WarError
from war_training.learners.base import Learner
from war_training.learners.nash_policy import NashPolicyLearner
from war_training.learners.nash_value import NashValueLearner
from war_training.learners.ppo import PpoLearner
from war_training.learners.sb3_algorithms import A2cLearner, DqnLearner, QrDqnLearner, RecurrentPpoLearner, TrpoLearner
from war_training.learners.self_play import SelfPlayLearner

_OURS = (NashPolicyLearner, NashValueLearner, PpoLearner)
_SB3S = (A2cLearner, TrpoLearner, RecurrentPpoLearner, DqnLearner, QrDqnLearner)
SHIPPED: dict[str, type[Learner]] = {kind.name: kind for kind in (*_OURS, *_SB3S, SelfPlayLearner)}


def sections_of(name: str) -> list[str]:
    """The sections of a config that this learner reads, beside `game` and `network`. No user's code is run."""
    kind = SHIPPED.get(name, Learner)
    own = dict.fromkeys(each.section for each in reversed(kind.__mro__) if getattr(each, "name", "") or each is kind)  # type: ignore[attr-defined]
    return ["opponents"] * kind.reads_opponents + list(own)


def learner_class(name: str) -> type[Learner]:
    """The class that `name` means, if it can be trained."""
    if name in SHIPPED:
        return SHIPPED[name]
    kind = import_attribute(parse(name))
    if not (inspect.isclass(kind) and issubclass(kind, Learner)):
        raise WarError(f"{place_in_source(kind)}{name} is not a learner. Make it a subclass of war_training.Learner.")
    if missing := sorted(kind.__abstractmethods__):
        raise WarError(f"{place_in_source(kind)}{kind.__name__} lacks the method {' and '.join(missing)}. Add it.")
    if not (inspect.isclass(kind.Settings) and issubclass(kind.Settings, Learner.Settings)):
        raise WarError(f"{place_in_source(kind.Settings)}make Settings a subclass of war_training.Learner.Settings.")
    if kind.section != Learner.section:
        raise WarError(f"{place_in_source(kind)}your learner's settings are under `options`. Remove its `section`.")
    return kind


def place_in_source(code: object) -> str:
    """Where a class or function is defined, as in `mine.py, line 12: `; empty if that is not known."""
    try:
        return f"{inspect.getsourcefile(code)}, line {inspect.getsourcelines(code)[1]}: "  # type: ignore[arg-type]
    except (OSError, TypeError):
        return ""
