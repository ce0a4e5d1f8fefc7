"""Judging the answers of a notebook whose cells have all run."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile

from grader.compare.judge import judge
from grader.compare.key import QuestionKey
from grader.compare.probing import Failure, Record, Request
from grader.compare.verdict import Verdict
from grader.grading.notebook.scheme import Scheme
from grader.grading.sandbox.run import NoSuchVersion, Run

VERSIONS = 4
ONLY_PRACTICE = "Your answer passed the check in your notebook, but not the same check on other inputs."


@dataclass
class Examination:
    """One question. `verdict` is None if the name was never bound."""

    question: QuestionKey
    practice: list[Verdict] = field(default_factory=list)  # by version
    verdict: Verdict | None = None
    failures: list[Failure] = field(default_factory=list)
    only_practice: bool = False


def examine(run: Run, scheme: Scheme) -> dict[str, Examination]:
    """Words that quote the answer come from the practice key, tried before the process has seen any grading probe."""
    assert scheme.key
    examinations = [Examination(question) for question in scheme.key.checked]
    practice = scheme.practice.questions if scheme.practice else {}

    def verdicts(examination: Examination, key: QuestionKey, first: int = 0) -> Iterator[Verdict]:
        for version in range(first, VERSIONS):

            def ask(request: Request, version: int = version) -> Record:
                record = run.probe(version, request)
                if record.failure and request.arguments[0] == list(key.probes[0].inputs.values()):
                    examination.failures.append(record.failure)
                return record

            try:
                verdict = judge(key, ask, scheme.apparatus)
            except NoSuchVersion:
                return
            yield verdict
            if verdict.status == "right":
                return

    for examination in examinations:
        # A simulation is too dear to run twice for an answer that turns out right.
        if examination.question.id in practice and examination.question.kind != "simulator":
            examination.practice = list(verdicts(examination, practice[examination.question.id]))
    for examination in examinations:
        # An answer that was stopped would only be stopped again, after as long a wait.
        stopped = list(takewhile(lambda verdict: verdict.mistake == "stopped", examination.practice))
        graded = list(verdicts(examination, examination.question, len(stopped)))
        examination.verdict = _shown(examination, graded)
        if examination.question.kind == "simulator" and examination.verdict and examination.verdict.status == "wrong":
            tried = (
                verdicts(examination, practice[examination.question.id]) if examination.question.id in practice else ()
            )
            examination.only_practice = any(verdict.status == "right" for verdict in tried)
    return {examination.question.id: examination for examination in examinations}


def _shown(examination: Examination, graded: list[Verdict]) -> Verdict | None:
    if graded and graded[-1].status == "right":
        return graded[-1]
    if any(verdict.status == "right" for verdict in examination.practice):
        examination.only_practice = True
        return Verdict(examination.question.id, "wrong", examination.question.points, advice=ONLY_PRACTICE)
    concealed = [replace(verdict, evidence="", advice=verdict.advice or _bare(verdict)) for verdict in graded]
    verdicts = sorted(examination.practice or concealed, key=lambda verdict: verdict.status == "not attempted")
    return replace(verdicts[0], points=examination.question.points) if verdicts else None


def _bare(verdict: Verdict) -> str:
    return f"The check in your notebook says more about this: {verdict.mistake}." if verdict.mistake else ""
