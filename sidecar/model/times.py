"""Reading times as people write them, and writing ages as people read them."""

import re
from datetime import UTC, date, datetime, timedelta

from sidecar.client.ages import UNITS_S, age_of
from sidecar.model.errors import InvalidInput

DAY_US = 86_400 * 10**6
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_AGO = re.compile(r"(\d{1,6}) ?(y|years?|mo|months?|w|weeks?|d|days?|h|hours?|m|mins?|minutes?)(?: ago)?")
_HOURS_EAST = {
    "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CDT": -5, "EST": -5, "EDT": -4,
    "WET": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11,
}  # fmt: skip


def parse_time(value: str | float) -> datetime:
    """A calendar time in any usual spelling, in UTC. Without a zone it is local time."""
    text = str(value).strip()
    try:
        if re.fullmatch(r"\d{9,19}(\.\d*)?|0", text):
            return _from_epoch(float(text))
        try:
            parsed = datetime.fromisoformat(text)
        except ValueError:
            parsed = _parse_spelled(text)
        return parsed.astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise InvalidInput(f"cannot read the time {text[:60]!r}; write it like 2026-03-05T14:30Z") from None


def parse_since(text: str, now: datetime) -> datetime:
    """A time, or how long ago: `3d`, `2 weeks`, `yesterday`."""
    word = text.strip().lower()
    if match := _AGO.fullmatch(word):
        unit = "mo" if match[2].startswith("mo") else match[2][0]
        return now - min(now - _EPOCH, timedelta(seconds=int(match[1]) * UNITS_S[unit]))
    if word in ("today", "yesterday"):
        day: date = now.astimezone().date() - timedelta(days=word == "yesterday")
        return parse_time(day.isoformat())
    return parse_time(text)


def parse_until(text: str, now: datetime) -> datetime:
    """Like `parse_since`, but a day without a time of day is included whole."""
    start = parse_since(text, now)
    is_day = ":" not in text and start.astimezone().time() == datetime.min.time()
    return start + (timedelta(days=1) - _MICROSECOND) if is_day else start


def age(time: datetime, now: datetime) -> str:
    return age_of(time.timestamp(), now.timestamp())


def to_microseconds(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


def from_microseconds(microseconds: int) -> datetime:
    return _EPOCH + microseconds * _MICROSECOND


def utc_now() -> datetime:
    return datetime.now(UTC)


def _from_epoch(count: float) -> datetime:
    # Seconds reach 1e11 in the year 5138, so a larger count is in milli-, micro- or nanoseconds.
    while count >= 1e11:
        count /= 1000
    return _EPOCH + timedelta(seconds=count)


def _parse_spelled(text: str) -> datetime:
    from dateutil import parser

    if len(text) > 100:
        raise ValueError(text)
    spelled = re.sub(r"(\d+)年(\d+)月(\d+)日", r"\1-\2-\3 ", text)
    # Programs print a zone's name beside its offset. dateutil refuses that, or reads GMT+2 as -2.
    spelled = re.sub(r"(?:GMT|UTC)(?=[+-]\d)|\([^()]*\)$|(?<=[+-]\d{4}) [A-Z]{3,5}$", "", spelled)
    if match := re.match(r"(\d\d?)([/.-])(\d\d?)\2\d{2,4}\b", spelled):
        first, second = int(match[1]), int(match[3])
        if match[2] != "." and first != second and max(first, second) <= 12:
            raise InvalidInput(
                f"the time {text!r} could be day first or month first; write it like 2026-03-05"
            )

    def zone(name: str | None, offset_s: int | None) -> int | None:
        if offset_s is not None or name is None:
            return offset_s
        if name not in _HOURS_EAST:
            raise InvalidInput(f"the zone {name} is unknown or ambiguous; write an offset such as +08:00")
        return _HOURS_EAST[name] * 3600

    day_first = match is not None and match[2] == "."
    # Parsing over two different defaults shows whether the text gave the whole date.
    one, other = (
        parser.parse(spelled, default=default, dayfirst=day_first, tzinfos=zone)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
    )
    if one != other:
        raise ValueError(text)
    return one
