"""The fault that is not the caller's."""

from __future__ import annotations

from navmind.core.errors import InputError


class Unavailable(InputError):
    """A server or a model's endpoint gave no answer. The call itself may be sound."""
