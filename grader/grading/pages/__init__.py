"""The pages that grading writes: feedback for each student, and the report for the lecturer."""

from grader.grading.pages.feedback import Feedback
from grader.grading.pages.report import write_report

__all__ = ["Feedback", "write_report"]
