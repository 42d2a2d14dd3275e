"""Reading a bid from a model's reply. A doubtful reply has no bid: asking again is cheap, and a wrong card isn't."""

import re
import unicodedata

from war_env import WarError
from war_env._util.errors import whole_number
from war_env.bidding.spec import MAX_CARDS

_FACES = {"a": 1, "j": 11, "q": 12, "k": 13}  # as TextArena writes a whole suit

# The patterns read lower case. Each looks at a bounded stretch of text, so the time grows only with a reply's length.
_REASONING = "(?:think|thinking|thought|reasoning)"
_REASONING_START = re.compile(rf"[<\[]{_REASONING}[>\]]")
_REASONING_END = re.compile(rf"[<\[]/{_REASONING}[>\]]")

# From Markdown, LaTeX and tags to plain text, in this order.
_PLAIN_SPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"\[[^\[\]]{0,200}\]\(http[^\s)]{0,500}\)", ""),  # A link's text is no bid.
        (r"\\(?:text|math)[a-z]{0,4} ?\{([^{}]{0,40})\}", r"\1"),
        (r"\\boxed ?\{[\s\[]{0,9}([^{}\[\]]{0,40})[\s\]]{0,9}\}", r"\n[\1]\n"),
        (r"<answer>", "answer:"),
        (r"</?[a-z|][\w|]{0,20}>|[*_`$\\\"“”#]", ""),
        (r"[^\S\n]+", " "),
        ("【", "["),
        ("】", "]"),
        ("’", "'"),
    )
]

_CHOICE = "(?:bid|answer|action|choice|move|play)"
_LABEL = rf"(?:(?:my |the )?(?:final )?{_CHOICE}(?: is:?|:)|final:)"
_CARD = re.compile(rf"(?:{_LABEL}|bid|play)?\s?(?:card:? ?)?\+?(?:0*(?P<number>\d\d?)(?:\.0+)?|(?P<face>[ajqk]))")
_BRACKETS = re.compile(r"\[(?P<content>[^\[\]]{0,40})\]")
_I_BID = r"i(?:'ll|'m| will| am)?(?: going to)? (?:bid|play|choose|pick|select|go with|bidding|playing|going with)"
_CLAUSE_START = r"(?:^|[-.,;:!?\n]|\b(?:so|think|therefore|but|and)\b) ?"
_ANNOUNCEMENT = re.compile(
    rf"""
    (?-x:{_CLAUSE_START}(?:{_I_BID}|{_LABEL}):?\s{{0,9}}(?:(?:the|my|a) )?(?:card )?)
        (?: \[ (?P<bracketed>[^\[\]]{{0,40}}) \] | (?P<bare>\d++) )
    | ^[ ]? \[ (?P<alone>[^\[\]]{{0,40}}) \] [ .!]{{0,9}} $
    | \A \[ (?P<opening>[^\[\]]{{0,40}}) \] (?=[ ]?[-.,!(–]|[ ]because)
    """,
    re.VERBOSE | re.MULTILINE,
)
# What, just before the brackets, makes them a card that is turned down, a rival's, one of a list, or a footnote.
_DOUBT = r"(?:\b(?:not|never|if|they|opponent|keep\w*|sav\w+)|n't)(?: \w+){0,2} "
_DISOWNING = re.compile(rf"(?:{_DOUBT}|\]\W*(?:or |and )?|[a-z.])\Z")
_CONTEXT = 60  # characters before the brackets
_SECOND_THOUGHTS = re.compile(r"\b(?:no,|wait\b|actually\b|on second thought)")


def parse_bid(reply: str | None, cards: int) -> int | None:
    r"""The card that a model's reply bids, or None. The caller checks that it is still in the hand.

    The bid is the last card in square brackets or `\boxed{}` outside `<think>` tags, or a reply that is only a card.
    It counts if the reply announces it, as with "I bid" or "Final:", or ends with it, unless the reply turns it down or
    announces another card instead.

    Args:
        reply: The model's text. None, which hosted models give when they decline, has no bid.
        cards: The game's number of cards. With 13, `A`, `J`, `Q` and `K` stand for 1, 11, 12 and 13.

    Example:
        ```python
        assert war_agents.parse_bid("They may play [9], so I play [Q]", 13) == 12
        assert war_agents.parse_bid("<think>If they bid [4], I could", 13) is None
        ```
    """
    cards = whole_number("cards", cards, 2, MAX_CARDS)
    if reply is None:
        return None
    if not isinstance(reply, str):
        raise WarError(f"parse_bid takes the text of one reply, not {reply!r:.80}.")

    text = _plain_answer(reply)
    brackets = list(_BRACKETS.finditer(text))
    if not brackets:
        return _card_in(text.rstrip(".!"), cards)

    last = brackets[-1]
    bid = _card_in(last["content"], cards)
    rest = text[last.end() :]
    if _SECOND_THOUGHTS.search(rest):
        return None

    announcements = list(_ANNOUNCEMENT.finditer(text))
    if announcements and announcements[-1].end() >= last.end():
        return bid if _announced_card(announcements[-1], cards) == bid else None

    is_at_the_end = not re.search(r"[\w?]", rest)
    is_disowned = _DISOWNING.search(text[: last.start()][-_CONTEXT:])
    other_cards = {_announced_card(announcement, cards) for announcement in announcements} - {bid, None}
    return bid if is_at_the_end and not is_disowned and not other_cards else None


def _plain_answer(reply: str) -> str:
    """What follows the reasoning, in lower case and without markup. Reasoning that is cut off leaves nothing."""
    text = unicodedata.normalize("NFKC", reply).lower()
    text = _REASONING_END.split(text)[-1]
    text = _REASONING_START.split(text)[0]
    for pattern, plain in _PLAIN_SPELLINGS:
        text = pattern.sub(plain, text)
    return text.strip()


def _announced_card(announcement: re.Match[str], cards: int) -> int | None:
    return _card_in(announcement[str(announcement.lastgroup)], cards)


def _card_in(text: str, cards: int) -> int | None:
    """The card that all of `text` names, as `7`, `card 7`, `bid: 7` and `q` do."""
    named = _CARD.fullmatch(text.strip())
    if not named:
        return None
    if named["face"]:
        return _FACES[named["face"]] if cards == MAX_CARDS else None
    number = int(named["number"])
    return number if 1 <= number <= cards else None
