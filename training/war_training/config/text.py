"""A config's text: from the bytes that people save to plain YAML, and from data back to text."""

import io
import re
from collections.abc import Mapping
from typing import Any

import chardet
from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from war_env import WarError
from war_env._util.typed_text import PLAIN

# A few words are too little to tell 8-bit code pages apart. Reading them all as cp1252 does comments no harm.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_PADDING = "\x1a\0"  # Some programs end a file with these.
_CONTROL_CODES = dict.fromkeys(range(0x80, 0xA0), "\ufffd")  # YAML refuses these even in a comment.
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
    """The text of a file, in any of the encodings that editors and shells write. YAML refuses what is no text."""
    # The padding is only left unexamined, since the zeros of a last character in UTF-16 or UTF-32 look just like it.
    unpadded_length = len(content.rstrip(_PADDING.encode()))
    encoding = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=max(unpadded_length, 1))["encoding"]
    return content.decode(encoding or "cp1252", errors="replace")


def not_text(source: str) -> WarError:
    """The error for a binary file."""
    return WarError(f"{source} is not a text file. Save the config as plain text, in UTF-8.")


def tidied(text: str) -> str:
    """`text` with plain line ends, indents and punctuation. Inside a scalar, such as a path, typography is kept."""
    text = text.rstrip(_PADDING).translate(_CONTROL_CODES)
    lines = [_PIECE.sub(_plain_piece, line) for line in re.split(r"\r\n?|\n", text)]

    # A tab is one level: as deep as the least indent that is made of spaces.
    indents = [_INDENT.match(line) for line in lines]
    level = min((indent.end() for indent in indents if indent), default=4)
    return "\n".join("" if _FENCE.fullmatch(line) else line.expandtabs(level) for line in lines)


def as_yaml(data: Mapping[str, Any]) -> str:
    """`data` as a config file, which reads back unchanged."""
    yaml = YAML()
    yaml.width = 4096
    text = io.StringIO()
    yaml.dump(_safely_quoted(data), text)
    return text.getvalue()


def _plain_piece(piece: re.Match[str]) -> str:
    if piece["curly"] is not None:
        return f'"{piece["curly"]}"'
    if piece["quoted"]:
        return piece[0]
    return piece[0].translate(PLAIN)


def _safely_quoted(value: Any) -> Any:
    """`value`, with double quotes around any text that `tidied` could change."""
    if isinstance(value, Mapping):
        return {_safely_quoted(key): _safely_quoted(item) for key, item in value.items()}
    if isinstance(value, str) and (value != value.translate(PLAIN) or not value.isprintable()):
        return DoubleQuotedScalarString(value)
    return value
