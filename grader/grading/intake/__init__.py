"""From a download, whatever made it, to each student's notebooks."""

from grader.grading.intake.download import Download, PassedOver, collect

__all__ = ["Download", "PassedOver", "collect"]
