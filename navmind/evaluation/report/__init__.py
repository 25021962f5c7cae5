"""report.html: one offline file with the figures, and every episode on its floor plan."""

from navmind.evaluation.report.page import write_report

__all__ = ["write_report"]
