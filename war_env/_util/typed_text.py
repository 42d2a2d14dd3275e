"""Text as people type it, and the paths in it."""

import os
from pathlib import Path

# What word processors and web pages put in place of plain spaces, quotes and minus signs.
PLAIN = str.maketrans({"\u00a0": " ", "\u202f": " ", "\u201c": '"', "\u201d": '"', "\u2212": "-", "\u200b": ""})


def typed_path(text: str, folder: Path = Path()) -> Path:
    """The path that `text` means, starting from `folder`.

    It tries `text` as it stands, then with forward slashes, then with plain typography too, and takes the first that
    exists. If none does, it takes the one with forward slashes.
    """
    slashed = text.replace("\\", "/")
    for spelling in (text, slashed, slashed.translate(PLAIN)):
        path = folder / os.path.expanduser(spelling)
        if os.path.exists(path):
            return path
    return folder / os.path.expanduser(slashed)
