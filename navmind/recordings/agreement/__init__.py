"""The check that a recording's depth images and poses show one scene. See docs/recordings.md."""

from navmind.recordings.agreement.check import check_agreement

__all__ = ["check_agreement"]
