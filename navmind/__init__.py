"""NavMind: mental navigation from a video tour.

The public interface is the names in ``__all__`` (see docs/api.md), the ``navmind`` command, and the files
that they read and write. The subpackages are internal.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = [
    "CognitiveMap",
    "Guide",
    "GuidedAgent",
    "InputError",
    "LocalNavigator",
    "NoRoute",
    "Place",
    "Planner",
    "Pose",
    "RemotePlace",
    "RemotePlanner",
    "Route",
    "RouteStep",
    "Unavailable",
    "VlmPolicy",
    "connect",
    "load_planner",
]

# A name's module is imported at its first use, so that a client never loads what a planner needs.
_HOMES = {
    "core.errors": ("InputError", "NoRoute"),
    "core.records": ("CognitiveMap", "Pose"),
    "vln.agent": ("GuidedAgent",),
    "vln.errors": ("Unavailable",),
    "vln.place": ("Place",),
    "vln.planner": ("Planner", "load_planner"),
    "vln.policies.local": ("LocalNavigator",),
    "vln.policies.vlm": ("VlmPolicy",),
    "vln.route": ("Guide", "Route", "RouteStep"),
    "vln.serving.client": ("RemotePlace", "RemotePlanner", "connect"),
}

if TYPE_CHECKING:
    from navmind.core.errors import InputError, NoRoute
    from navmind.core.records import CognitiveMap, Pose
    from navmind.vln.agent import GuidedAgent
    from navmind.vln.errors import Unavailable
    from navmind.vln.place import Place
    from navmind.vln.planner import Planner, load_planner
    from navmind.vln.policies.local import LocalNavigator
    from navmind.vln.policies.vlm import VlmPolicy
    from navmind.vln.route import Guide, Route, RouteStep
    from navmind.vln.serving.client import RemotePlace, RemotePlanner, connect
else:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"navmind.{home}"), name)
        raise AttributeError(f"module 'navmind' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
