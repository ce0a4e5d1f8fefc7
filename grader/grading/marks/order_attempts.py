"""A student's attempts at one notebook, from the first to the latest, with identical work taken together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from grader.grading.records import Attempt, AttemptResult, Receipt
from grader.grading.store.term import Term

Rank = tuple[float, ...]


@dataclass(frozen=True)
class Version:
    """One piece of work, however often it was handed in."""

    attempt: Attempt  # the last time that it came
    result: AttemptResult | None
    rank: Rank  # equal for two versions if nothing says which came last
    receipts: tuple[Receipt, ...]
    deliveries: frozenset[str]
    shares_time: bool = False  # Moodle's worksheet gave its only time to other work too

    @property
    def work(self) -> str:
        return self.attempt.work

    @property
    def is_stray(self) -> bool:
        return bool(self.attempt.stray_in)


def with_originals(attempts: Sequence[Attempt]) -> list[Attempt]:
    """Where the file behind a graded copy has been handed in again, the copy's receipt goes with that file."""
    originals = {attempt.fingerprint: attempt for attempt in attempts if attempt.fingerprint and not attempt.is_copy}
    return [
        replace(original, receipt=attempt.receipt, stray_in=(), flags=attempt.flags, delivery=attempt.delivery)
        if attempt.is_copy and (original := originals.get(attempt.fingerprint)) and not original.stray_in
        else attempt
        for attempt in attempts
    ]


def order_attempts(term: Term, attempts: Sequence[Attempt]) -> list[Version]:
    """Of versions with equal rank, the one with most points comes last."""
    by_work: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        by_work[attempt.work].append(attempt)
    # Work that was handed in where it belongs is no stray, wherever else it turns up.
    by_work = {work: [each for each in some if not each.stray_in] or some for work, some in by_work.items()}
    doubtful = _share_out_worksheet_times(by_work)
    ranks = dict(sorted(_ranks(by_work), key=lambda pair: pair[1]))
    versions = []
    for work, some in by_work.items():
        last = max(some, key=lambda each: (not each.is_copy, each.receipt.order, each.saved_at, each.receipt.origin))
        flags = tuple({flag.id: flag for each in some for flag in each.flags}.values())
        receipts, deliveries = tuple(each.receipt for each in some), frozenset(each.delivery for each in some)
        last = replace(last, flags=flags) if flags else last
        if (result := term.result_of(last)) and result.fault:
            last, result = replace(last, fault=result.fault), None
        versions.append(Version(last, result, ranks[work], receipts, deliveries, work in doubtful))
    return sorted(versions, key=lambda each: (each.rank, each.result.merit if each.result else (), each.work))


def _share_out_worksheet_times(by_work: dict[str, list[Attempt]]) -> set[str]:
    """A worksheet has one time for each student, which is put on whatever download it is given with.

    Where two downloads got the same time, work that also has a time of its own drops the shared one. Returns the
    work that has none.
    """
    timed = [
        a for some in by_work.values() for a in some if a.receipt.student.platform == "moodle" and a.receipt.order[0]
    ]
    doubtful = set()
    for work in {attempt.work for attempt in timed}:
        own = [attempt for attempt in timed if attempt.work == work]
        came_with = {attempt.delivery for attempt in own}
        together = {attempt.work for attempt in timed if attempt.delivery in came_with}
        taken = {attempt.receipt.order for attempt in timed if attempt.work not in together}
        shared = [attempt for attempt in own if attempt.receipt.order in taken]
        if len(shared) == len(own):
            doubtful.add(work)
        else:
            by_work[work] = [attempt for attempt in by_work[work] if attempt not in shared]
    return doubtful


def _ranks(by_work: dict[str, list[Attempt]]) -> Iterator[tuple[str, Rank]]:
    """Within a platform by its record, and then by the files' dates. Between platforms, by whichever time is known."""
    platforms: dict[str, dict[str, Rank]] = defaultdict(dict)
    for work, some in by_work.items():
        for attempt in some:
            seen, now = platforms[attempt.receipt.student.platform], (*attempt.receipt.order, attempt.saved_at)
            seen[work] = tuple(map(max, seen.get(work, now), now))
    for records in platforms.values():
        if not all(time for time, _, _ in records.values()):
            records = {work: (0, number, saved_at) for work, (_, number, saved_at) in records.items()}
        when = 0.0
        for work, record in sorted(records.items(), key=lambda pair: pair[1]):
            when = max(when, record[0] or record[2])
            yield work, (when, *record)
