"""Who was late, and what it costs. Both are worked out at each export, so a deadline can move."""

import math
import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import dateutil.parser
import dateutil.tz

from grader.errors import Problem
from grader.grading.export.roster import Row
from grader.grading.records import Receipt

_DAY = timedelta(days=1)
_DUE = re.compile(r"(?P<day>\d{4}-\d\d-\d\d)(?:[ T](?P<clock>\d\d?:\d\d[\d:.]*(?: ?[AP]M)?))? *(?P<zone>\S*)", re.I)


@dataclass(frozen=True)
class Lateness:
    words: str
    days: int  # a part of a day counts as one


def parse_due(text: str) -> datetime:
    """The last moment that is on time. It is in this computer's zone unless the text names another."""
    try:
        if not (match := _DUE.fullmatch(text.strip())):
            raise ValueError(text)
        due = dateutil.parser.parse(f"{match['day']} {match['clock'] or '23:59'}", yearfirst=True)
        datetime.fromisoformat(match["day"])
        if due.time() == time(23, 59):
            due = datetime.combine(due, time.max)
        return due.replace(tzinfo=_zone(match["zone"]))
    except (ValueError, ZoneInfoNotFoundError, OSError):
        raise Problem(
            f"--due '{text}' is not a time. Write it as '2026-03-02 17:00', or as '2026-03-02 17:00 Europe/Paris'."
        ) from None


def _zone(name: str) -> tzinfo | None:
    if not name:
        return dateutil.tz.tzlocal()
    return datetime.strptime(name, "%z").tzinfo if name[0] in "+-" or name == "Z" else ZoneInfo(name)


def handed_in_at(receipt: Receipt, row: Row | None) -> datetime | None:
    """Moodle's download has no times, but its worksheet does."""
    if receipt.submitted_at or not row or not re.search(r"[A-Za-z]{3}", row.submitted):
        return receipt.submitted_at
    try:
        return dateutil.parser.parse(row.submitted)
    except (ValueError, OverflowError):
        return None


def lateness(receipt: Receipt, row: Row | None, due: datetime | None) -> Lateness | None:
    """A deadline overrules the LMS's flag wherever the time of handing in is known."""
    if due and (moment := handed_in_at(receipt, row)):
        # By timestamps, since subtraction within one zone ignores a change of the clocks.
        delay = timedelta(seconds=moment.replace(tzinfo=moment.tzinfo or due.tzinfo).timestamp() - due.timestamp())
        return Lateness(f"{_span(delay)} late", math.ceil(delay / _DAY)) if delay > timedelta(0) else None
    if row and row.late:
        days = re.match(r"(\d+) days?( \d)?", row.late)
        return Lateness(row.late, int(days[1]) + bool(days[2]) if days else 1)
    return Lateness("late", 1) if receipt.late else None


def _span(delay: timedelta) -> str:
    hours, minutes = divmod(math.ceil(delay / timedelta(minutes=1)), 60)
    days, hours = divmod(hours, 24)
    parts = ((days, "d"), (hours, "h"), (0 if days else minutes, "min"))
    return " ".join(f"{count} {unit}" for count, unit in parts if count)
