"""NavMind: mental navigation from a video tour.

The public interface is the ``navmind`` command and the files that it reads and writes.
The subpackages are internal.
"""

__version__ = "0.1.0"
