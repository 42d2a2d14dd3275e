import numpy as np
import pytest

import war_agents
import war_env


def expected_cards(name, hand, prize, stake, to_come, prizes):
    """The table in the rules, word for word."""
    above = [card for card in hand if card > prize]
    ranked = sorted([*to_come, stake])
    return {
        "random": hand,
        "match": [prize] if prize in hand else above[:1] or hand[-1:],
        "one-up": above[:1] or hand[:1],
        "highest": hand[-1:],
        "lowest": hand[:1],
        "hoard": hand[-1:] if stake > np.mean(prizes) else hand[:1],
        "stake": [card for card, value in zip(hand, ranked, strict=True) if value == stake],
    }[name]


@pytest.mark.parametrize("name", ["random", "match", "one-up", "highest", "lowest", "hoard", "stake"])
@pytest.mark.parametrize(("game", "cards"), [("tactic", 13), ("tactic", 5), ("blitz", 6)])
def test_each_heuristic_bids_as_the_rules_say(name, game, cards):
    games, random = war_env.batch(game, 25, seed=1, cards=cards), war_agents.load("random")
    for _ in range(cards):
        for row, mix in enumerate(war_agents.load(name)(games.positions(1))):
            view = games.view(row)
            chosen = expected_cards(
                name, view.hands[1], view.prize, view.prize + view.carry, view.deck, view.spec.prizes
            )
            assert mix.tolist() == pytest.approx([(card in chosen) / len(chosen) for card in range(1, cards + 1)])
        games.step(np.column_stack([games.act(random, 0), games.act(random, 1)]))


def test_bids_are_sampled_from_the_mix_and_independently_by_seat():
    games = war_env.batch("tactic", 40_000, seed=0, cards=4)

    def agent(positions):
        return np.tile([0.1, 0.0, 0.6, 0.3], (len(positions), 1))

    first, second = games.act(agent, 0), games.act(agent, 1)
    assert np.bincount(first) / 40_000 == pytest.approx([0.1, 0, 0.6, 0.3], abs=0.01)
    assert (first == second).mean() == pytest.approx(0.46, abs=0.01)
    assert abs(np.corrcoef(first, games.get_state()["order"][:, 1])[0, 1]) < 0.02
