"""Reading a bid from a model's reply. A doubtful reply has no bid: asking again is cheap, and a wrong card isn't."""

import re
import unicodedata

from war_env import WarError
from war_env._util.errors import whole_number
from war_env.bidding.spec import MAX_CARDS

_FACES = {"a": 1, "j": 11, "q": 12, "k": 13}  # as TextArena writes a whole suit
_CONTEXT = 200  # characters before a card that are read for its meaning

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
        (r"\\boxed ?\{[\s\[]{0,9}([^{}\[\]]{0,40})[\s\]]{0,9}\}", r"[boxed \1]"),
        (r"<answer>", "answer:"),
        (r"</?[a-z|][\w|]{0,20}>|[*_`$\\\"“”#]", ""),
        (r"[^\S\n]+", " "),
        (r"\[\s{0,9}(\[[^\[\]]{0,40}\])\s{0,9}\]", r"\1"),
        ("【", "["),
        ("】", "]"),
        ("’", "'"),
    )
]

_I_BID = (
    r"(?<!if )\b(?:i|let's)(?:'ll|'d|'m| will| would| am| should)?(?: now| going to| rather)? "
    r"(?:bid|play|choose|pick|select|go with|bidding|playing|going with)"
)
_LABEL = r"(?:\b(?:bid|answer|action|choice|move|play)(?: is:?|:)|\bfinal:)"
_ANNOUNCING = rf"(?:{_I_BID}|{_LABEL}):?\s{{0,9}}(?:(?:the|my|a) )?(?:card )?"
_CARD = re.compile(
    rf"(?:boxed )?(?:my |final )?(?:{_ANNOUNCING}|bid |play )?\s?(?:card:? ?)?"
    r"\+?(?:0*(?P<number>\d\d?)(?:\.0+)?|(?P<face>[ajqk]))"
)
_BRACKETS = re.compile(r"\[([^\[\]]{0,50})\]")
_ANNOUNCEMENT = re.compile(rf"{_ANNOUNCING}(\[[^\[\]]{{0,50}}\]|\d++)")

# These read the text just before a card.
_SAYS_I_BID = re.compile(rf"{_I_BID}:?\s*(?:(?:the|my|a) )?(?:card )?\Z")
_HAS_A_LABEL = re.compile(rf"{_LABEL}\s*(?:(?:the|my|a) )?(?:card )?\Z")
_SETS_IT_APART = re.compile(r"(?:\A|\n|\b(?:but|so|therefore),? |\b(?:best|better)(?: \w+)? is ) ?\Z")
_DOUBTS_IT = re.compile(
    r"(?:\b(?:not|never|maybe|if|they|their|opponent|prize|keep\w*|sav\w+|than|over|avoid|cards)|n't)"
    r"(?:'s)?(?: \w+){0,4}:?\s\Z"
    r"|(?:\][^\w.]*(?:or |and )?|\]\. |[a-z.])\Z"  # one of a list, or a footnote
)
_SUPPOSES_IT = re.compile(r"(?:\A|[.!?\n]) ?(?:if|suppose|option|next|last|later|then|after that)\b[^.!?\n]*\Z")

# What may follow a bid though it has numbers: the reason for it, or brackets with no card in them.
_ASIDE = re.compile(r"\A,? ?(?:because|since|as|to|which) [^.!?\n]*|\[[^\[\]]{0,50}\]")


def parse_bid(reply: str | None, cards: int) -> int | None:
    r"""The card that a model's reply bids, or None. The caller checks that it is still in the hand.

    The bid is a reply that is only a card, or the card in square brackets or `\boxed{}`, outside `<think>` tags, that
    the reply ends with or announces, as with "I bid" or "Final:". Among several cards it must do both, and a card that
    the words around it put in doubt is no bid.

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
    bracketed = [match for match in _BRACKETS.finditer(text) if _CARD.fullmatch(match[1].strip())]
    if not bracketed:
        return _card_in(text.rstrip(".!"), cards)
    last = bracketed[-1]
    bid = _card_in(last[1], cards)
    is_the_only_card = all(_card_in(match[1], cards) == bid for match in bracketed)
    return bid if _is_meant(text, last, is_the_only_card, cards) else None


def _is_meant(text: str, last: re.Match[str], is_the_only_card: bool, cards: int) -> bool:
    """Whether the `last` card in brackets is the bid."""
    bid = _card_in(last[1], cards)
    earlier = text[: last.start()]
    before = earlier[-_CONTEXT:]
    after = text[last.end() :]

    says_i_bid = _SAYS_I_BID.search(before)
    if after.startswith("?") or (not says_i_bid and _DOUBTS_IT.search(before)):
        return False
    if any(_card_in(named, cards) != bid for named in _ANNOUNCEMENT.findall(after)):
        return False

    is_labelled = re.match(r"\s*(?:my|final|bid|play|i|answer|action)", last[1])
    is_announced = says_i_bid or is_labelled or _HAS_A_LABEL.search(before)
    if not is_announced:
        # A number without brackets may be part of the reasoning, so it counts only in the same paragraph.
        rivals = [named for named in _ANNOUNCEMENT.findall(earlier) if named.startswith("[")]
        rivals += _ANNOUNCEMENT.findall(earlier.rpartition("\n\n")[2])
        if {_card_in(named, cards) for named in rivals} - {bid, None}:
            return False
        stands_alone = _SETS_IT_APART.search(before) and re.match(r" ?(?:[-.,!(\n]|because|\Z)", after)
        is_announced = stands_alone or re.match(r"\s*boxed", last[1])

    ends_the_reply = not re.search(r"\w", after)
    if ends_the_reply and is_the_only_card:
        return True
    if not is_announced or _SUPPOSES_IT.search(before):
        return False
    return ends_the_reply or (is_the_only_card and _leaves_it_standing(after))


def _leaves_it_standing(after: str) -> bool:
    """Whether the text after a bid names no number, and isn't cut off in a later sentence."""
    rest = _ASIDE.sub(".", after)
    *earlier_sentences, last_sentence = re.split(r"[.!\n]", rest)
    is_cut_off = earlier_sentences and re.search(r"\w", last_sentence)
    return not is_cut_off and not re.search(r"\d", rest)


def _plain_answer(reply: str) -> str:
    """The reply without its reasoning, in lower case and without markup. Reasoning may lack either of its tags."""
    text = unicodedata.normalize("NFKC", reply).lower()
    *closed, rest = _REASONING_END.split(text)
    outside = [_REASONING_START.split(part)[0] for part in closed if _REASONING_START.search(part)]
    text = "\n".join([*outside, _REASONING_START.split(rest)[0]])
    for pattern, plain in _PLAIN_SPELLINGS:
        text = pattern.sub(plain, text)
    return text.strip()


def _card_in(text: str, cards: int) -> int | None:
    """The card that all of `text` names, as `7`, `[card 7]`, `bid: 7` and `q` do."""
    named = _CARD.fullmatch(text.strip("[] \n"))
    if not named:
        return None
    if named["face"]:
        return _FACES[named["face"]] if cards == MAX_CARDS else None
    number = int(named["number"])
    return number if 1 <= number <= cards else None
