"""`parse_bid` gives the card that a reply meant, or none. It never gives another."""

import pytest

import war_env
from war_agents import parse_bid, prompts
from war_env import WarError

PROMPT = prompts(war_env.batch("tactic", 1, seed=0).positions(0, history=True))[0]
SEVENS = [
    "[7]",
    "7",
    " **7**.\n",
    "Bid: 7",
    "<answer>7</answer>",
    r"\boxed{7}",
    r"$\boxed{[07]}$",
    "So the best card is\n\\[\n\\boxed{\\text{7}}\n\\]",
    r"It is \boxed{7}, which beats their 6.",
    r"Not [3]. It is \boxed{7}.",
    r"\[7\]",
    "【7】",
    "\uff3b\uff17\uff3d",
    "[Bid: 7]",
    "[card 7]",
    r"[\text{7}]",
    "[**7**]",
    "[[7]]",
    "[\u00a07.0 ]",
    "[7]<|im_end|>",
    "Je mise [7] 🙂",
    "我出[7]。",
    "<think>maybe [3]</think>\\boxed{7}",
    "<think>[1]? [9]?</think> `[7]`",
    "I bid [3]? Too low.</think>\n\nThe middle will do: [7]",
    "[THINK]I bid [3].[/THINK][7]",
    "Maybe [2]? No. Final: [Card 7]",
    "I thought of [2].\nFinal answer: **[ 7 ]**\n",
    "Not [1], but [7].",
    "If I bid [3], they win. So [7].",
    "If I go high, I bid [10]. If low, I bid [1]. Overall I bid [7].",
    "In round 1, I bid 3 and lost. Now I bid [7].",
    "To beat my opponent I bid [7].",
    "I bid [7] and wait for the big prizes.",
    "I would bid [7] since the prize is actually worth it.",
    "> I bid [7]\n\nGood luck!",
    "I bid [7].\n\nRemaining cards: [1, 2, 3]",
    "I bid [7].\n<reasoning>It beats a 6.</reasoning>",
    "<think>maybe [3]</think>I bid 7.",
    r"\boxed{\text{I bid 7}}",
    "Of [3] and [7], the better one is [7]!",
    "I bid [3]. No, wait: I’ll play [7].",
    "I bid [7] because the prize is 9.",
    "My bid is card [7], as [1](https://example.org) advises.",
    "[7]\n\nThat beats most of their cards.",
    "[7], since they hold a 6.",
    "{prompt} %s {0.__class__} [7]",
    f"{PROMPT}\nI bid [7]",
]
NO_BID = [
    "",
    None,
    "I do not know.",
    f"{PROMPT}\nI do not know.",
    "End your answer with your bid, as in [7] for a card numbered 7.\nYour cards: 1, 7\nI do not know.",
    "I bid [...]",
    "<think>If they bid [4], I could",
    "<think>I bid [4]",
    "If they bid [4], I could",
    "Hmm, they may play [9]",
    "I bid [7] now, and I'll play [10] on the big prize.",
    "I bid [7]. Next round, I will bid [3].",
    "Option A: I bid [3] and lose. Option B: I bid [9] and win. Option A is better.",
    "I would bid [7] to beat their [6].",
    "I prefer [7] over [3].",
    "Ich biete [7] und behalte die [10].",
    r"I won't bid \boxed{3}.",
    r"They may play \boxed{9}, so I",
    r"I bid [7]. The expected gain is \boxed{3} points.",
    "I bid [7].\n\nMy opponent will probably bid:\n[9]",
    "I bid [3]. Sorry, I meant 7.",
    "I bid [3]... scratch that, 7.",
    "So, I bid [3]? That seems too low. Let me think",
    "Okay, so I bid [3]. But the opponent might",
    "If they bid 4 and I bid [5], I win by one. If they bid 6, then",
    "The opponent will probably bid [9].",
    '{"bid": 7, "remaining": [10]}',
    "Maybe [3]? No, I bid 7.",
    "I bid [3]. No, I bid 7.",
    "I bid 7, and hold back [3].",
    "I bid [7], keeping [10] for later.",
    "I bid [7], which spares my [10].",
    "[7], which spares my [10]",
    "I bid [3]. No wait, [7] is better.",
    "I bid [3]. Actually, 7 is better.",
    "I bid [2]. Or rather, my final answer is [seven].",
    "I bid [7].[1][2]",
    "I bid [7]. [1]",
    "Seven is best.[1]",
    "The best is [7] [1]",
    "I bid [7].\n[1] Rhoads and Bartholdi",
    "I won't bid [3].",
    "Certainly not [3]",
    "Should I bid [3]?",
    "[3] or [5]",
    "Options:\n[3]\n[5]\n[7]",
    "My cards are [3], [4], [5]",
    "[3, 5]",
    "3 5",
    "[0]",
    "[-4]",
    "[2.5]",
    "[11]",
    "[K]",
    "[A]",
    f"[{'9' * 9000}]",
    "9" * 9000,
]


@pytest.mark.parametrize("reply", SEVENS, ids=lambda reply: ascii(reply[-40:]))
def test_a_clear_bid_is_read(reply):
    assert parse_bid(reply, 10) == 7


@pytest.mark.parametrize("reply", NO_BID, ids=lambda reply: ascii(reply and reply[-40:]))
def test_a_doubtful_reply_has_no_bid(reply):
    assert parse_bid(reply, 10) is None


@pytest.mark.parametrize(
    ("reply", "card"),
    [("They may play [9], so I play [Q]", 12), ("[K]", 13), ("[A]", 1), ("[j]", 11), ("[13]", 13), ("[14]", None)],
)
def test_a_whole_suit_may_have_faces(reply, card):
    assert parse_bid(reply, 13) == card


@pytest.mark.parametrize("padding", ["[", " ", "\n", "[1]", "\\boxed{", "i bid ", "0", "<think>", "] ", ". "])
def test_a_very_long_reply_is_read(padding):
    assert parse_bid(padding * 20_000 + "</think>" * ("think" in padding) + "\nI bid [7]", 10) == 7


@pytest.mark.parametrize(("reply", "cards", "message"), [(["[7]"], 10, "one reply"), ("[7]", [1, 7], "cards must be")])
def test_mistakes_are_explained(reply, cards, message):
    with pytest.raises(WarError, match=message):
        parse_bid(reply, cards)
