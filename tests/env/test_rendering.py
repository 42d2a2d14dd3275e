import numpy as np
import pytest

import war_env


@pytest.mark.parametrize(
    ("ties", "bids", "sentence"),
    [
        ("carry", [3, 2, 1, 1], "player_0 took 3 with the 3, the highest bid."),
        ("carry", [3, 3, 1, 2], "The 3s cancelled. player_3 took 3 with the 2."),
        ("carry", [3, 3, 1, 1], "The 3s and 1s cancelled, so the stake of 3 carries over."),
        ("discard", [3, 3, 1, 2], "The 3s cancelled, so the stake of 3 is lost."),
    ],
)
def test_text_says_who_took_the_round_and_why(ties, bids, sentence):
    env = war_env.parallel_env("tactic", players=4, cards=3, ties=ties, render_mode="ansi")
    env.reset(options={"prizes": [3, 2, 1]})
    assert "To come: 1 2" in env.render()
    env.step({agent: bid - 1 for agent, bid in zip(env.agents, bids, strict=True)})
    assert sentence in env.render()


def test_text_shows_a_war_card_by_card(capsys):
    env = war_env.parallel_env("classic", render_mode="human")
    env.reset(options={"piles": [[5, 2, 14], [5, 13, 3]]})
    env.step(dict.fromkeys(env.agents, 0))
    printed = capsys.readouterr().out
    assert "[ 5] [░░] [ A]" in printed and "player_0 took the battle after a war" in printed


@pytest.mark.parametrize(("game", "options"), [("blitz", {"players": 8}), ("classic", {"max_cycles": 3})])
def test_pictures_keep_their_size_and_follow_the_game(game, options):
    env = war_env.parallel_env(game, render_mode="rgb_array", **options)
    env.reset(seed=0)
    frames = [env.render()]
    while env.agents:
        env.step(dict.fromkeys(env.agents, 0))
        frames.append(env.render())
    assert np.stack(frames).dtype == np.uint8 and frames[0].shape[2] == 3
    assert len({frame.tobytes() for frame in frames}) == len(frames)
