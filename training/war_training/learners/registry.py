"""From a config's `learner` to its class: one of ours by its name, or a user's."""

import inspect

from war_agents.loading.names import parse
from war_agents.loading.user_code import import_attribute
from war_env import WarError
from war_training.config.keys import CommonKeys
from war_training.learners.base import Learner
from war_training.learners.nash_policy import NashPolicyLearner
from war_training.learners.nash_value import NashValueLearner
from war_training.learners.ppo import PpoLearner
from war_training.learners.sb3_algorithms import A2cLearner, DqnLearner, QrDqnLearner, RecurrentPpoLearner, TrpoLearner
from war_training.learners.self_play import SelfPlayLearner

SHIPPED: dict[str, type[Learner]] = {
    learner.name: learner
    for learner in (
        NashPolicyLearner,
        NashValueLearner,
        PpoLearner,
        A2cLearner,
        TrpoLearner,
        RecurrentPpoLearner,
        DqnLearner,
        QrDqnLearner,
        SelfPlayLearner,
    )
}


def sections_of(name: str) -> list[str]:
    """The sections of a config that this learner reads, beside `game` and `network`. No user's code is run."""
    learner = SHIPPED.get(name, Learner)
    sections = ["opponents"] if learner.reads_opponents else []
    return [*sections, *learner.other_sections, learner.section]


def new_learner(config: CommonKeys) -> Learner:
    """The learner that trains `config`. With hidden bids, `nash-policy` is another class, on the loop."""
    chosen = learner_class(config.learner)
    if chosen is NashPolicyLearner and config.game.hidden_bids:
        from war_training.learners.nash_policy_hidden import HiddenNashPolicyLearner  # It imports torch.

        return HiddenNashPolicyLearner(config)
    return chosen(config)


def learner_class(name: str) -> type[Learner]:
    """The class that `name` means, if it can be trained."""
    if name in SHIPPED:
        return SHIPPED[name]
    learner = import_attribute(parse(name))
    if not (inspect.isclass(learner) and issubclass(learner, Learner)):
        raise WarError(
            f"{place_in_source(learner)}{name} is not a learner. Make it a subclass of war_training.Learner."
        )
    if learner.__abstractmethods__:
        missing = " and ".join(sorted(learner.__abstractmethods__))
        raise WarError(f"{place_in_source(learner)}{learner.__name__} lacks the method {missing}. Add it.")
    if not (inspect.isclass(learner.Settings) and issubclass(learner.Settings, Learner.Settings)):
        raise WarError(f"{place_in_source(learner.Settings)}make Settings a subclass of war_training.Learner.Settings.")
    if learner.section != Learner.section:
        raise WarError(f"{place_in_source(learner)}your learner's settings are under `options`. Remove its `section`.")
    return learner


def place_in_source(code: object) -> str:
    """Where a class or function is defined, as in `mine.py, line 12: `; empty if that is not known."""
    try:
        return f"{inspect.getsourcefile(code)}, line {inspect.getsourcelines(code)[1]}: "  # type: ignore[arg-type]
    except (OSError, TypeError):
        return ""
