"""Every combination of the bidding games' options, and comparing the positions of such games."""

from dataclasses import fields

import numpy as np
from hypothesis import strategies as st

from referee import QUICK_SEATS
from war_env import Positions

OPTIONS = {
    "game": st.sampled_from(["tactic", "blitz"]),
    "players": st.sampled_from(QUICK_SEATS),
    "cards": st.integers(2, 13),
    "ties": st.sampled_from(["carry", "discard"]),
    "objective": st.sampled_from(["win", "points"]),
    "prize_order": st.sampled_from(["shuffled", "descending", "ascending"]),
    "hidden_bids": st.booleans(),
    "history": st.booleans(),
}
RULES = st.fixed_dictionaries(OPTIONS)


def rules_without(*left_out):
    return st.fixed_dictionaries({name: values for name, values in OPTIONS.items() if name not in left_out})


def assert_same_positions(ours, theirs):
    assert ours.spec == theirs.spec
    for field in fields(Positions)[1:]:
        np.testing.assert_array_equal(vars(ours).get(field.name), vars(theirs).get(field.name), err_msg=field.name)
