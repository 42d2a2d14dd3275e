"""Text as people type it, and the paths in it."""

import os
from pathlib import Path

# What word processors and web pages put in place of plain spaces, quotes and minus signs.
PLAIN = str.maketrans({"\u00a0": " ", "\u202f": " ", "\u201c": '"', "\u201d": '"', "\u2212": "-", "\u200b": ""})


def typed_path(text: str, folder: Path = Path()) -> Path:
    """The path that `text` means, starting from `folder`.

    That is `text` as it stands if something is there, and else with plain typography and forward slashes.
    """
    slashed = text.replace("\\", "/")
    paths = [folder / os.path.expanduser(each) for each in (text, slashed, slashed.translate(PLAIN))]
    return next(filter(os.path.exists, paths), paths[1])
