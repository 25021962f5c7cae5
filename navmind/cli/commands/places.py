"""The commands that work in a user's own recording."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from navmind.core.extras import require_extra

if TYPE_CHECKING:
    from navmind.api.plan_config import PlanConfig
    from navmind.serving.config import ServeConfig
    from navmind.world2mind.reasoning.config import AskConfig
    from navmind.world2mind.tree.config import TreeConfig


def plan_command(config: PlanConfig) -> None:
    """Plan a route in a place of your own, from a video of it."""
    from navmind.api.plan import plan, route_text

    if route := plan(config):
        print(route_text(route))


def serve_command(config: ServeConfig) -> None:
    """Serve a planner over HTTP, for agents in other environments, with a page."""
    require_extra("serve", "The server")
    from navmind.serving.server import serve

    serve(config)


def tree_command(config: TreeConfig) -> None:
    """Build the spatial tree and the route map of a recording, or of a CSV of boxes."""
    from navmind.world2mind.tree.export import export_tree

    tree = export_tree(config)
    print(f"{len(tree.nodes)} instances, from {tree.scene.perception}")
    if tree.scene.floor is None:
        print("No free space is known, so the route map has no passable cell.")
    print(f"Tree: {config.out / 'tree.yaml'}\nRoute map: {config.out / 'route_map.txt'}")
    print("Each has a picture beside it.")


def ask_command(config: AskConfig) -> None:
    """Put a question about a place to a model that can consult its spatial tree."""
    from navmind.world2mind.reasoning.ask import TRACE_FILE, ask

    trace = ask(config)
    last = trace.turns[-1]
    called = [call.name[:30] + (" (failed)" if call.failed else "") for call in trace.calls]
    print(f"Tools called: {', '.join(called) or 'none'}\nTrace: {config.out / TRACE_FILE}", file=sys.stderr)
    if last.error:
        raise SystemExit(f"navmind: there is no answer: {last.error}")
    if last.cut_off:
        print("The answer ran into the token limit; see --max-tokens.", file=sys.stderr)
    print(last.text)
