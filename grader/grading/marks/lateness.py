"""Deadlines, extensions, and how late a piece of work was."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta, timezone
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import dateutil.parser
import dateutil.tz

from grader.errors import UserError
from grader.grading.records import Receipt
from grader.grading.store.term import Extension, Policy

DAY = timedelta(days=1)
_TIME = re.compile(r"(?P<day>\d{4}-\d\d-\d\d)(?:[ T](?P<clock>\d\d?:\d\d[\d:.]*(?: ?[AP]M)?))? *(?P<zone>\S*)", re.I)


@dataclass(frozen=True)
class Lateness:
    days: int = 0  # a part of a day counts as one
    words: str = ""
    handed_in_at: datetime | None = None


def parse_deadline(text: str, option: str = "--due") -> tuple[datetime, str]:
    """The last moment that is on time, and the name of its zone. With no name, the zone is this computer's."""
    try:
        if not (match := _TIME.fullmatch(text.strip())):
            raise ValueError(text)
        due = dateutil.parser.parse(f"{match['day']} {match['clock'] or '23:59'}", yearfirst=True)
        datetime.fromisoformat(match["day"])
        if due.time() == time(23, 59):
            due = datetime.combine(due, time.max)
        zone = match["zone"]
        if zone[:1] in ("+", "-") or zone == "Z":
            return due.replace(tzinfo=datetime.strptime(zone, "%z").tzinfo), ""
        due = due.replace(tzinfo=ZoneInfo(zone) if zone else dateutil.tz.tzlocal())
        return due.replace(tzinfo=timezone(due.utcoffset() or timedelta(0))), zone
    except (ValueError, ZoneInfoNotFoundError, OSError):
        raise UserError(
            f"{option} '{text}' is not a time. Write it as '2026-03-02 17:00', or as '2026-03-02 17:00 Europe/Paris'."
        ) from None


def in_zone(moment: datetime, policy: Policy) -> datetime:
    """A time that the LMS gave without a zone is in the deadline's."""
    if moment.tzinfo or not policy.due:
        return moment if moment.tzinfo else moment.astimezone()
    return moment.replace(tzinfo=_due(policy).tzinfo)


@lru_cache(maxsize=64)
def _due(policy: Policy) -> datetime:
    """With the zone's changes of the clocks, which the stored offset lacks."""
    assert policy.due
    zoned = policy.due.astimezone(ZoneInfo(policy.zone) if policy.zone else dateutil.tz.tzlocal())
    return zoned if zoned.utcoffset() == policy.due.utcoffset() else policy.due


def deadline_for(policy: Policy, extensions: Sequence[Extension]) -> datetime | None:
    """The most generous that the student has."""
    times = [in_zone(extension.until, policy) for extension in extensions if extension.until]
    if policy.due:
        times.append(_due(policy) + max((extension.days for extension in extensions), default=0) * DAY)
    return max(times, key=datetime.timestamp, default=None)


def lateness_of(receipts: Sequence[Receipt], policy: Policy, extensions: Sequence[Extension]) -> Lateness:
    """Of the receipts for one piece of work, the earliest counts. One that says nothing of time is ignored."""
    times = [receipt.submitted_at for receipt in receipts if receipt.submitted_at]
    first = min(times, key=lambda moment: in_zone(moment, policy).timestamp(), default=None)
    deadline = deadline_for(policy, extensions)
    found = [each for receipt in receipts if (each := _by_receipt(receipt, policy, deadline, extensions))]
    if not found or any(extension.waived for extension in extensions):
        return Lateness(handed_in_at=first)
    days, _, words = min(found)
    return Lateness(days, words, first)


def _by_receipt(
    receipt: Receipt, policy: Policy, deadline: datetime | None, extensions: Sequence[Extension]
) -> tuple[int, float, str] | None:
    """A deadline overrules the LMS's flag wherever the time of handing in is known."""
    if deadline and receipt.submitted_at and (policy.due or receipt.late):
        # By timestamps, since subtraction within one zone ignores a change of the clocks.
        seconds = in_zone(receipt.submitted_at, policy).timestamp() - deadline.timestamp()
        delay = timedelta(seconds=seconds)
        return (math.ceil(delay / DAY), seconds, f"{_span(delay)} late") if seconds > 0 else (0, 0, "")
    if receipt.late is None:
        return None
    span = re.match(r"(\d+) days?( \d)?", receipt.late)
    days = int(span[1]) + bool(span[2]) if span else int(bool(receipt.late))
    # With no time to compare, work is taken to be within an extension that ends at a time.
    days -= max((days if extension.until else math.ceil(extension.days) for extension in extensions), default=0)
    return (days, 0, receipt.late) if days > 0 else (0, 0, "")


def _span(delay: timedelta) -> str:
    hours, minutes = divmod(math.ceil(delay / timedelta(minutes=1)), 60)
    days, hours = divmod(hours, 24)
    parts = ((days, "d"), (hours, "h"), (0 if days else minutes, "min"))
    return " ".join(f"{count} {unit}" for count, unit in parts if count)
