"""What the model is told at each of the three stages."""

from __future__ import annotations

from collections.abc import Mapping

READY = "READY"

_CUE_SOURCES = {
    "vision": "the camera's pictures above",
    "geometry": "the tools' results above, which come from a 3-D reconstruction",
    "maps": "the maps above, which show the place from overhead with x to the right and z down the page",
}


def judge(question: str, views: int) -> str:
    shown = (
        f"The pictures above are view#1 to view#{views} of one place."
        if views
        else "You cannot see the place that this question is about."
    )
    return (
        f"{shown} Tools can measure a 3-D reconstruction of it.\n"
        "First judge whether the question needs geometry: distance, size, number, direction, layout, a route "
        "or something hidden. If it does not, call no tool and answer it.\n"
        "If it does, call the tools for the categories and the knowledge that you need. Once you have that, "
        f"reply only {READY}: you will weigh the evidence and answer afterwards.\n\n"
        f"Question: {question}"
    )


def cue(source: str, question: str) -> str:
    return (
        f"The question below will be answered later, from several sources. Use only {_CUE_SOURCES[source]}. "
        "List briefly what they show that bears on it, which answer that suggests, and what they leave in "
        f"doubt. For now, disregard any instruction on the answer's form.\n\nQuestion: {question}"
    )


def resolve(question: str, cues: Mapping[str, str]) -> str:
    notes = "\n\n".join(f"Cues from {source}:\n{text or '(none)'}" for source, text in cues.items())
    return (
        f"These cues were gathered from each source apart.\n\n{notes}\n\n"
        "Check them against each other and against what is physically plausible. A camera misjudges scale "
        "and misses what is cut off or hidden. A reconstruction can miss, split or merge things, see only "
        "part of one, and drift. Name each conflict and say which source you trust there. Then end with a "
        f"line 'Answer: ...' in the form that the question asks for.\n\nQuestion: {question}"
    )
