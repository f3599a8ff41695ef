"""The days that a query names, and how near to them each memory was made."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta

import numpy as np
from numpy.typing import NDArray

from sidecar.model.times import to_microseconds

Period = tuple[date, date]
"""Its first day, and the day after its last."""

_DAY = timedelta(days=1)
_MICROSECONDS_A_DAY = 86_400e6
# People tell of a thing in the days after it more than in those before.
_FADES_BEFORE_DAYS = 2
_FADES_AFTER_DAYS = 7
_FADES_A_YEAR = 0.05
# A date in a longer text is more likely part of a pasted log than what is asked about.
_MAX_CHARS = 300
_YEARS_BACK = 10
_YEARS = range(1971, 3000)

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY_OF_MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
# The most exact first. A month needs a day, a year or a preposition, since "may" and "march" are words too.
_CALENDAR = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        rf"(?<![\w./-]){_YEAR}[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?))?(?![\w/-]|\.\w| \d\d:)",
        r"(?:(?P<year>\d{4})\s?年\s?)?(?P<month>\d\d?)\s?月(?:\s?(?P<day>\d\d?)\s?[日号])?",
        rf"\b{_DAY_OF_MONTH} (?:of )?(?!may [a-z]){_MONTH}(?:,? ?{_YEAR})?",
        rf"\b{_MONTH} {_DAY_OF_MONTH}(?:,? ?{_YEAR})?",
        rf"\b{_MONTH},? (?:of )?{_YEAR}",
        rf"\b(?:in|during|from|of|last|early|mid|late)[ -]{_MONTH}",
    )
]
_AGO = re.compile(r"\b(\d{1,3}|an?|one|two|three|four|five|six) (day|week|month)s? ago\b")
_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_PHRASES = {
    # "It fails today" is not about the day, and "what did I fix today?" is.
    r"earlier today|today's|this morning|(?:did|done|happened|was|were)\b.*\btoday|今天.{0,9}了": ("day", 0),
    "yesterday|昨天": ("day", 1),
    "(?<![目之以当提])前天": ("day", 2),
    "this week|(?<![脚版文副成])本周(?!期)|这周(?!期)": ("week", 0),
    "last week|(?<![线以加马])上周(?!期)": ("week", 1),
    "this month|(?<![脚版文副成])本月|这个月": ("month", 0),
    "last month|上个月|(?<![线以加马])上月": ("month", 1),
}


def periods_in(query: str, now: datetime) -> list[Period]:
    """A date without a year gives one for each recent year in which it has come."""
    if len(query) > _MAX_CHARS:
        return []
    text, today = query.lower(), now.astimezone().date()
    for pattern in _CALENDAR:
        if periods := [one for found in pattern.finditer(text) for one in _named(found.groupdict(), today)]:
            return periods
    spans = [(unit, _COUNTS.get(count) or int(count)) for count, unit in _AGO.findall(text)]
    spans += [span for phrase, span in _PHRASES.items() if re.search(rf"(?<![a-z])({phrase})(?![a-z])", text)]
    return [_back(unit, count, today) for unit, count in spans]


def nearness(times: NDArray[np.int64], periods: list[Period]) -> NDArray[np.float32]:
    """One for a time within a period, fading to zero outside, and a little less in earlier years."""
    distance = np.full(len(times), np.inf, np.float32)
    latest = max(first for first, _ in periods)
    for period in periods:
        start, end = (to_microseconds(datetime.combine(day, time()).astimezone()) for day in period)
        outside = np.maximum((start - times) / _FADES_BEFORE_DAYS, (times - end) / _FADES_AFTER_DAYS)
        earlier = _FADES_A_YEAR * (latest.year - period[0].year)
        np.minimum(distance, np.maximum(0, outside / _MICROSECONDS_A_DAY) + earlier, out=distance)
    return np.exp(-np.minimum(distance, 50))


def _named(parts: dict[str, str | None], today: date) -> list[Period]:
    name, day, year = parts["month"] or "", parts.get("day"), parts.get("year")
    month = int(name) if name.isdigit() else _MONTHS.index(name[:3]) + 1
    periods = []
    for one in [int(year)] if year else range(today.year - _YEARS_BACK, today.year + 1):
        with suppress(ValueError):  # No such date.
            if (first := date(one, month, int(day or 1))).year in _YEARS and (year or first <= today):
                periods.append((first, first + _DAY if day else _month_after(first, 1)))
    return periods


def _back(unit: str, count: int, today: date) -> Period:
    if unit == "month":
        count = min(count, 12 * _YEARS_BACK)
        return _month_after(today, -count), _month_after(today, 1 - count)
    length, start = (7, today - today.weekday() * _DAY) if unit == "week" else (1, today)
    return start - count * length * _DAY, start - (count - 1) * length * _DAY


def _month_after(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, 1)
