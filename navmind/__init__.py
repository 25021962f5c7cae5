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
    "core.errors": ("InputError", "NoRoute", "Unavailable"),
    "core.records": ("CognitiveMap", "Pose"),
    "vln.agent": ("GuidedAgent",),
    "api.place": ("Place",),
    "api.planner": ("Planner", "load_planner"),
    "vln.policies.local": ("LocalNavigator",),
    "vln.policies.vlm": ("VlmPolicy",),
    "api.route": ("Guide", "Route", "RouteStep"),
    "serving.client": ("RemotePlace", "RemotePlanner", "connect"),
}

if TYPE_CHECKING:
    from navmind.api.place import Place
    from navmind.api.planner import Planner, load_planner
    from navmind.api.route import Guide, Route, RouteStep
    from navmind.core.errors import InputError, NoRoute, Unavailable
    from navmind.core.records import CognitiveMap, Pose
    from navmind.serving.client import RemotePlace, RemotePlanner, connect
    from navmind.vln.agent import GuidedAgent
    from navmind.vln.policies.local import LocalNavigator
    from navmind.vln.policies.vlm import VlmPolicy
else:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"navmind.{home}"), name)
        raise AttributeError(f"module 'navmind' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
