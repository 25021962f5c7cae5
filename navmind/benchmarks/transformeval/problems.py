"""One problem in both directions: predict the state, and infer the transformation."""

from __future__ import annotations

from functools import partial

from navmind.benchmarks.config import Distractors
from navmind.benchmarks.items import IMAGE, Problem
from navmind.benchmarks.transformeval.cubes import cube_setting
from navmind.benchmarks.transformeval.records import LETTERS, Direction, Family, Option, TransformItem
from navmind.benchmarks.transformeval.scenes import scene_setting
from navmind.benchmarks.transformeval.shapes import shape_setting
from navmind.core.seeds import stream

FAMILIES = {"shapes": shape_setting, "cubes": cube_setting, "scenes": scene_setting}

_REPLY = "Reply with only its letter: A, B, C or D."


def transform_problem(family: Family, index: int, seed: int, distractors: Distractors) -> Problem:
    rng, name = stream("transformeval", seed, family, index), f"{family}-{index:04d}"
    setting = FAMILIES[family](rng, index, distractors)
    start = f"images/{name}-start.png"
    # Numbered at random, so that a file's name does not tell the answer.
    ends = [f"images/{name}-{number}.png" for number in rng.permutation(len(LETTERS)) + 1]

    def item(direction: Direction) -> TransformItem:
        # In each run of four problems, each letter is right once.
        block, within = divmod(index, len(LETTERS))
        place = stream("letters", seed, family, direction, block).permutation(len(LETTERS))[within]
        order = (1 + rng.permutation(len(LETTERS) - 1)).tolist()
        order.insert(place, 0)
        options = []
        for letter, at in zip(LETTERS, order):
            motion, errors = setting.choices[at]
            words = setting.words(motion)
            options.append(Option(letter=letter, errors=errors, words=words, image=ends[at], motion=motion))
        if direction == "state":
            lines = [f"Transformation: {options[place].words}"]
            lines += [f"Option {option.letter}: {IMAGE}" for option in options]
            lines.append(f"Which option shows the state after the transformation? {_REPLY}")
            images = [option.image for option in options]
        else:
            lines = [f"Final state: {IMAGE}", "Which transformation leads from the first to the final state?"]
            lines += [*(f"{option.letter}. {option.words}" for option in options), _REPLY]
            images = [ends[0]]
        return TransformItem(
            id=f"{name}-{direction}",
            problem=name,
            prompt="\n".join([setting.rules, f"First state: {IMAGE}", *lines]),
            images=[start, *images],
            answer=LETTERS[place],
            family=family,
            direction=direction,
            options=options,
            start=setting.start,
        )

    motions = {start: None} | {path: motion for path, (motion, _) in zip(ends, setting.choices)}
    images = {path: partial(setting.draw, motion) for path, motion in motions.items()}
    return Problem([item("state"), item("transformation")], images)
