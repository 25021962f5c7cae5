"""Making text from a user or a model fit to show."""

from __future__ import annotations


def clipped(text: str, limit: int = 80) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())
