"""The words of the two-turn conversation: tour → map, then question → plan."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from navmind.core.records import CognitiveMap, MapKind, Record, TourPose
from navmind.formats.text_forms import TextForm, map_text
from navmind.models.frames import FrameChoice, choose_frames

FULL_FRAME_WIDTH = 640

FrameLayout = Literal["clips", "images"]

_JSON_POSES = "Each frame comes with its time in seconds, the camera's x and z in metres and its yaw."
_COMPACT_POSES = "A pose is seconds, x and z in decimetres, and yaw in degrees."

_WORLD_RULES = """\
You are shown frames from a walk through one storey of a house. The camera is level, 1.5 m above the floor \
and 90 degrees wide.
All positions are in one world frame, in metres: right-handed, with +Y up, so the floor is the x-z plane.
A bearing is atan2(dx, dz) in degrees: 0 is +Z and 90 is +X. Yaw is the bearing that the camera faces. \
Someone who faces +Z has +X on their left.
A box is [xmin, xmax, zmin, zmax]."""

_MAP_RULES = """\
Write a cognitive map of what the walk saw.
- Landmarks are the things with the largest footprints, of 0.25 square metres or more, {limit} at most. \
Walls, floors, doors, windows, rugs and things hung overhead are not landmarks. Number them in the order \
first seen. Also list each doorway as a landmark with the label "doorway".
- Every other object belongs to the nearest landmark in its room. "dir" is the bearing from the landmark's \
centre to the object's, one of 0, 45, ... 315; "dist" is the distance between the centres; "h" is "on" if \
the object rests on the landmark, and otherwise "same".
- Regions group the landmarks by room.
Answer with one JSON object of this shape, and nothing else:
{"regions": [{"id": 0, "label": "bedroom", "landmarks": [0]}], \
"landmarks": [{"id": 0, "label": "bed", "bbox": [1.0, 2.6, 0.2, 2.2]}], \
"objects": [{"label": "pillow", "landmark": 0, "dir": 180, "h": "on", "dist": 0.7}]}"""

_PLAN_RULES = """\
Plan this route on your map, as a chain of steps from the start to the goal.
- A step names a landmark's id ("lm"), its label ("sem"), its box ("bbox") and a side of it ("rel"), which \
is a world bearing, one of 0, 45, ... 315.
- The step's waypoint lies 0.5 m out from that side or corner of the box: \
centre + (sign(sin rel) * half_x, sign(cos rel) * half_z) + 0.5 * (sin rel, cos rel). \
It must be on open floor.
- An agent walks the waypoints in order. Keep each leg to 4 m at most and nearly straight, never through a \
wall: go by way of the doorways.
- For an object, "lm" is its landmark and "bbox" is the object's own box. On a long stretch with nothing \
near, use "lm": null and "sem": "passage".
- The last step is at the goal.
Answer with one JSON object of this shape, and nothing else:
{"start": {"label": "bed", "bbox": [1.0, 2.6, 0.2, 2.2]}, \
"steps": [{"lm": 4, "sem": "doorway", "rel": 90, "bbox": [3.9, 4.1, 2.6, 3.5]}, \
{"lm": 1, "sem": "sofa", "rel": 270, "bbox": [7.0, 7.9, 2.0, 4.0]}], \
"goal": {"label": "sofa", "bbox": [7.0, 7.9, 2.0, 4.0]}}"""


class Prompt(Record):
    """All that a model is shown and told. A run stores it, so that prediction repeats training."""

    text_form: TextForm
    frames: NonNegativeInt
    frame_width: PositiveInt
    before_frames: str
    after_frames: str
    after_query: str = ""
    frame_choice: FrameChoice = "coverage"
    frame_layout: FrameLayout = "clips"
    """How Qwen3-VL gets the frames. Other models, and any behind an endpoint, always get images."""
    map_kind: MapKind = "paper"
    map_objects: bool = True
    """Whether a given map keeps its objects."""

    def shown_map(self, cognitive_map: CognitiveMap) -> CognitiveMap:
        return cognitive_map if self.map_objects else cognitive_map.model_copy(update={"objects": []})

    def map_text(self, cognitive_map: CognitiveMap) -> str:
        return map_text(self.shown_map(cognitive_map), self.text_form)

    def shown(self, poses: Sequence[TourPose]) -> list[TourPose]:
        return choose_frames(poses, self.frames, self.frame_choice)

    def pose_line(self, pose: TourPose) -> str:
        yaw = round(pose.yaw) % 360
        if self.text_form == "json":
            return f"\ntime {pose.time:.1f}, x {pose.x:.2f}, z {pose.z:.2f}, yaw {yaw}"
        return f"\npose {round(pose.time)} {round(pose.x * 10)} {round(pose.z * 10)} {yaw}"

    def question(self, query: str) -> str:
        return query + self.after_query


def zero_shot_prompt(frames: int, max_landmarks: int = 30) -> Prompt:
    """The prompt that states every rule of the task, for a model that was never trained on it."""
    return Prompt(
        text_form="json",
        frames=frames,
        frame_width=FULL_FRAME_WIDTH,
        before_frames=f"{_WORLD_RULES}\n{_JSON_POSES}",
        after_frames="\n" + _MAP_RULES.replace("{limit}", str(max_landmarks)),
        after_query=f"\n{_PLAN_RULES}",
    )


def training_prompt(text_form: TextForm, frames: int, frame_width: int) -> Prompt:
    """The prompt for fine-tuning. It is short, since the examples teach the rules."""
    tour = f"This is a tour of one storey. {_JSON_POSES if text_form == 'json' else _COMPACT_POSES}"
    return Prompt(
        text_form=text_form,
        frames=frames,
        frame_width=frame_width,
        before_frames=tour if frames else "This is one storey.",
        after_frames="\nWrite its cognitive map, then plan each route that I ask for.",
    )
