"""The scalar types of a config, in the forms that people type them."""

import re
import unicodedata
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from war_env._util.typed_text import PLAIN

_MOST_DIGITS = 30
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(([, ']\d{3})+|(\.\d{3}){2,})")  # 1,000 or 1 000 or 1.000.000
_SUFFIXED = re.compile(r"(.*\d) ?([km])")  # 500k or 2M
_MAYBE_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")  # 100.000, whose point may mark thousands or decimals


def _plain(text: str) -> str:
    """`text` in lower case, with typography and the full-width letters of East Asian keyboards made plain."""
    letters = []
    for letter in text.translate(PLAIN):
        is_full_width = unicodedata.east_asian_width(letter) == "F"
        letters.append(unicodedata.normalize("NFKC", letter) if is_full_width else letter)
    return "".join(letters).strip().lower()


def _number_text(value: Any) -> str:
    return _plain(str(value)).replace("_", "").replace("’", "'")


def _decimal(text: str, value: Any, examples: str) -> Decimal:
    """The number in `text`, which is the tidied form of what the user gave as `value`."""
    if not _NUMBER.fullmatch(text):
        raise ValueError(f"{value!r} is not a number. Write it as in {examples}")
    number = Decimal(text)
    if number.adjusted() >= _MOST_DIGITS:
        raise ValueError(f"no key takes a number of more than {_MOST_DIGITS} digits. Check its zeros")
    return number


def whole(value: Any) -> int:
    """A whole number, as in 1e6, 1_000_000 or 2M."""
    text = _number_text(value)
    if suffixed := _SUFFIXED.fullmatch(text):
        text = suffixed[1] + {"k": "e3", "m": "e6"}[suffixed[2]]
    if isinstance(value, str) and _MAYBE_GROUPED.fullmatch(text):
        raise ValueError(f"{value!r} could mean {text.replace('.', '')} or {float(text):g}. Write it without a point")
    if _GROUPED.fullmatch(text):
        text = re.sub(r"[, '.]", "", text)

    number = _decimal(text, value, "1000000 or 1e6")
    if number != number.to_integral_value():
        raise ValueError(f"{value!r} is not a whole number. The nearest is {round(number)}")
    return int(number)


def real(value: Any) -> float:
    """A real number, as in 3e-4."""
    return float(_decimal(_number_text(value), value, "0.0003 or 3e-4"))


def word(value: Any) -> Any:
    """A choice, in lower case and with hyphens."""
    return re.sub(r"[_ ]", "-", _plain(value)) if isinstance(value, str) else value


WHOLE = BeforeValidator(whole)
REAL = BeforeValidator(real)
WORD = BeforeValidator(word)
Proportion = Annotated[float, Field(ge=0, le=1), REAL]
Weight = Annotated[float, Field(ge=0, le=1e9), REAL]
Rate = Annotated[float, Field(gt=0, le=1), REAL]
