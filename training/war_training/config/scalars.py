"""The scalar types of a config, in the forms that people type them."""

import re
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(([, ']\d{3})+|(\.\d{3}){2,})")
_MAYBE_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")


def _decimal(value: Any, whole: bool) -> Decimal:
    text = str(value).strip().lower().replace("_", "")
    if whole and isinstance(value, str) and _MAYBE_GROUPED.fullmatch(text):
        raise ValueError(
            f"{value!r} could mean {text.replace('.', '')} or {float(text):g}. Write it without a point"
        )
    if whole and _GROUPED.fullmatch(text):
        text = re.sub(r"[, '.]", "", text)
    if not _NUMBER.fullmatch(text):
        raise ValueError(
            f"{value!r} is not a number. Write it as in {'1000000 or 1e6' if whole else '0.0003 or 3e-4'}"
        )
    return Decimal(text)


def _whole(value: Any) -> int:
    number = _decimal(value, whole=True)
    if number != number.to_integral_value():
        raise ValueError(f"{value!r} is not a whole number. The nearest is {round(number)}")
    return int(number)


def _real(value: Any) -> float:
    return float(_decimal(value, whole=False))


def _word(value: Any) -> Any:
    return value.strip().lower().replace("_", "-").replace(" ", "-") if isinstance(value, str) else value


WHOLE = BeforeValidator(_whole)
REAL = BeforeValidator(_real)
WORD = BeforeValidator(_word)
Share = Annotated[float, Field(ge=0, le=1), REAL]
Weight = Annotated[float, Field(ge=0, le=1e9), REAL]
Rate = Annotated[float, Field(gt=0, le=1), REAL]
