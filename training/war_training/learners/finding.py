"""From a config's `learner` to its class: one of ours by its name, or a user's."""

import importlib
import inspect
import pkgutil
from functools import cache

from war_agents.naming.names import parse
from war_agents.naming.user_code import import_attribute
from war_env.errors import WarError
from war_training import learners
from war_training.learners.base import Learner


@cache
def shipped() -> dict[str, type[Learner]]:
    """Our learners, by name."""
    names = (module.name for module in pkgutil.iter_modules(learners.__path__, f"{learners.__name__}."))
    found = (each for name in names for each in vars(importlib.import_module(name)).values())
    return {each.name: each for each in found if inspect.isclass(each) and issubclass(each, Learner) and each.name}


def sections_of(name: str) -> list[str]:
    """The sections of a config that this learner reads, beside `game` and `network`. No user's code is run."""
    kind = shipped().get(name, Learner)
    own = dict.fromkeys(each.section for each in reversed(kind.__mro__) if getattr(each, "name", "") or each is kind)  # type: ignore[attr-defined]
    return ["opponents"] * kind.reads_opponents + list(own)


def learner_class(name: str) -> type[Learner]:
    """The class that `name` means, if it can be trained."""
    if name in shipped():
        return shipped()[name]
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
