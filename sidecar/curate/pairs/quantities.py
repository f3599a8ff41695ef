"""Numbers with their units, written so that "one hour" and "60 min" are the same."""

import re
from functools import cache

from msgspec import Struct

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve"
_SPELLED = {word: str(value) for value, word in enumerate(_SMALL.split())} | {
    "fifteen": "15",
    "twenty": "20",
    "thirty": "30",
    "forty": "40",
    "fifty": "50",
    "sixty": "60",
    "ninety": "90",
    "hundred": "100",
}
_DAY = 86400
_UNITS = {
    name: (dimension, size)
    for dimension, size, names in (
        ("time", 0.001, "ms millisecond milliseconds"),
        ("time", 1, "s sec secs second seconds"),
        ("time", 60, "m min mins minute minutes"),
        ("time", 3600, "h hr hrs hour hours"),
        ("time", _DAY, "d day days"),
        ("time", 7 * _DAY, "week weeks"),
        ("time", 30 * _DAY, "month months"),
        ("time", 365 * _DAY, "year years"),
        ("size", 1, "byte bytes"),
        ("size", 2**10, "kb kib kilobytes"),
        ("size", 2**20, "mb mib mi megabytes"),
        ("size", 2**30, "gb gib gi g gigabytes"),
        ("size", 2**40, "tb tib terabytes"),
        ("share", 1, "% percent"),
        ("pixels", 1, "px pixels"),
        ("count", 1, "x times"),
        ("count", 1000, "k thousand"),
        ("count", 10**6, "million"),
    )
    for name in names.split()
}
_HALVES_OF_DAY = {"am": 0, "pm": 12, "oclock": 0}
_MONTHS = """
    january february march april may june july august september october november december
    jan feb mar apr jun jul aug sep sept oct nov dec
    """


class Quantity(Struct, frozen=True):
    key: str
    dimension: str
    """Empty for a bare number, which may be a name."""
    length: int = 1
    """In words."""


def quantity_at(word: str, following: str) -> Quantity | None:
    if word in ("once", "twice"):
        return Quantity("1" if word == "once" else "2", "count")
    if word in _months() and following[:1].isdigit():
        return Quantity(f"{word[:3]} {following}", "date", 2)
    if (word, following) == ("a", "single"):
        return Quantity("1", "count", 2)
    if word in ("a", "an", "full") and len(following) > 2 and _UNITS.get(following, ("",))[0] == "time":
        word = "1"
    match = _number().fullmatch(_SPELLED.get(word, word))
    if not match:
        return None
    if match["date"] or following in _months() - {"may"}:
        return Quantity(word, "date") if match["date"] else Quantity(f"{following[:3]} {word}", "date", 2)
    digits, suffix = match["digits"].replace(",", ""), match["suffix"]
    unit, length = (suffix, 1) if suffix else (following, 2)
    if unit in _HALVES_OF_DAY or ":" in digits:
        hour, _, minute = digits.partition(":")
        if not hour.isdigit():
            return None
        hours = int(hour) % 12 + _HALVES_OF_DAY[unit] if unit in ("am", "pm") else int(hour)
        return Quantity(f"{hours}:{minute or '00'}", "clock", length if unit in _HALVES_OF_DAY else 1)
    if unit in _UNITS and digits.count(".") < 2:
        dimension, size = _UNITS[unit]
        amount = f"{float(digits) * size:.15g}"
        return Quantity(amount if dimension == "count" else f"{amount} {dimension}", dimension, length)
    if suffix in ("st", "nd", "rd", "th"):
        return Quantity(word, "rank")
    if suffix not in ("", "+", ".x"):
        return None
    if match["sign"] in ("$", "€", "£"):
        return Quantity(word, "money")
    is_version = match["sign"] == "v" or "." in digits
    return Quantity(match["sign"].strip("v") + digits + suffix, "version" if is_version else "")


@cache
def _months() -> frozenset[str]:
    return frozenset(_MONTHS.split())


@cache
def _number() -> re.Pattern[str]:
    return re.compile(
        r"(?P<date>\d{4}-\d\d-\d\d)"
        r"|(?P<sign>[-v$€£]?)(?P<digits>\d{1,15}(?:[.,]\d{1,9}){0,3}|\d\d?:\d\d)(?P<suffix>[a-z]{0,7}|\+|\.x)",
        re.ASCII,
    )
