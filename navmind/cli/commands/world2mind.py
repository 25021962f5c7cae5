"""The commands that build a spatial tree and put questions to it."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from navmind.cli.command import Command, command_settings


def tree_command(arguments: Sequence[str]) -> None:
    """Build the spatial tree and the route map of a recording, or of a CSV of boxes."""
    from navmind.world2mind.tree.config import TreeConfig

    config = command_settings(TreeConfig, tree_command, arguments)
    from navmind.world2mind.tree.export import export_tree

    tree = export_tree(config)
    print(f"{len(tree.nodes)} instances, from {tree.scene.perception}")
    if tree.scene.floor is None:
        print("No free space is known, so the route map has no passable cell.")
    print(f"Tree: {config.out / 'tree.yaml'}\nRoute map: {config.out / 'route_map.txt'}")
    print("Each has a picture beside it.")


def ask_command(arguments: Sequence[str]) -> None:
    """Put a question about a place to a model that can consult its spatial tree."""
    from navmind.world2mind.reasoning.config import AskConfig

    config = command_settings(AskConfig, ask_command, arguments)
    from navmind.world2mind.reasoning.ask import TRACE_FILE, ask

    trace = ask(config)
    last = trace.turns[-1]
    called = ", ".join(call.name[:30] + " (failed)" * call.failed for call in trace.calls) or "none"
    print(f"Tools called: {called}\nTrace: {config.out / TRACE_FILE}", file=sys.stderr)
    if last.error:
        raise SystemExit(f"navmind: there is no answer: {last.error}")
    if last.cut_off:
        print("The answer ran into the token limit; see --max-tokens.", file=sys.stderr)
    print(last.text)


COMMANDS: list[Command] = [tree_command, ask_command]
