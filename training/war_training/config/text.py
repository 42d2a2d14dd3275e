"""A config's text: from the bytes that people save to plain YAML, and from data back to text."""

import io
import math
import re
from collections.abc import Mapping
from typing import Any

from charset_normalizer import from_bytes
from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from war_env._util.typed_text import PLAIN

# Latin-1 takes the few bytes that cp1252 lacks, so that comments in any other 8-bit encoding do no harm.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
_NO_LETTERS = dict.fromkeys(range(0x80, 0xA0), "\ufffd")
_INDENT = re.compile(r" {1,8}(?=[^\s#])")
_FENCE = re.compile(r"\s*```\w*\s*")  # comes along when a config is copied from Markdown
_BLANK = "[ \t\u00a0\u202f\u200b]"
_QUOTE = '["\u201c\u201d]'
# The pieces of a line that are YAML's own syntax. What lies between them is a plain scalar's text.
_PIECE = re.compile(
    rf"""
    (?<![^\s\u200b\[{{,:])  # where a scalar can start:
    (?: (?P<quoted> "(?:[^"\\]|\\.){{0,4096}}+" | '[^']{{0,4096}}+' )  # one in plain quotes
      | (?<!\w{_BLANK}) {_QUOTE} (?P<curly>[^"\u201c\u201d]*+) {_QUOTE} (?={_BLANK}*+(?:[:,\]}}\#]|$))  # or curly ones
    )
    | ^(?:{_BLANK}|[-\u2212](?={_BLANK}))++  # the indent, and a list's dashes
    | (?<!{_BLANK}) {_BLANK}*+ (?: (?:[:,\[\]{{}}\#]{_BLANK}*+)++ | $ )  # punctuation or the end, with their blanks
    """,
    re.VERBOSE,
)


def decoded(content: bytes) -> str:
    """The text of a config file, in any of the encodings that editors and shells write."""
    readings = map(str, from_bytes(content, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False))
    # The library's own favourite often garbles a UTF-8 path. Every wrong reading is longer, or loses the colons.
    return max(readings, key=lambda text: text.count(":") / (len(text) or 1), default="").translate(_NO_LETTERS)


def tidied(text: str) -> str:
    """`text` with plain line ends, indents and punctuation. Inside a scalar, such as a path, nothing changes."""
    lines = [_PIECE.sub(_plain_piece, line) for line in re.split(r"\r\n?|\n", text.rstrip("\x1a\0"))]
    # A tab is one level: as deep as the least indent that is made of spaces.
    level = min((indent.end() for line in lines if (indent := _INDENT.match(line))), default=4)
    return "\n".join("" if _FENCE.fullmatch(line) else line.expandtabs(level) for line in lines)


def as_yaml(data: Mapping[str, Any]) -> str:
    """`data` as a config file, which reads back unchanged."""
    text, yaml = io.StringIO(), YAML()
    yaml.width = 4096
    yaml.dump(_safely_quoted(data), text)
    return text.getvalue()


def _plain_piece(piece: re.Match[str]) -> str:
    if piece["curly"] is not None:
        return f'"{piece["curly"]}"'
    return piece[0] if piece["quoted"] else piece[0].translate(PLAIN)


def _safely_quoted(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {_safely_quoted(key): _safely_quoted(item) for key, item in value.items()}
    if isinstance(value, str) and (value != value.translate(PLAIN) or not value.isprintable()):
        return DoubleQuotedScalarString(value)
    return value
