"""The commands that plan routes in a place of your own."""

from __future__ import annotations

from collections.abc import Sequence

from navmind.cli.command import Command, command_settings
from navmind.core.extras import require_extra


def plan_command(arguments: Sequence[str]) -> None:
    """Plan a route in a place of your own, from a video of it."""
    from navmind.api.plan_config import PlanConfig

    config = command_settings(PlanConfig, plan_command, arguments)
    from navmind.api.plan import plan, route_text

    if route := plan(config):
        print(route_text(route))


def serve_command(arguments: Sequence[str]) -> None:
    """Serve a planner over HTTP, for agents in other environments, with a page."""
    from navmind.serving.config import ServeConfig

    config = command_settings(ServeConfig, serve_command, arguments)
    require_extra("serve", "The server")
    from navmind.serving.server import serve

    serve(config)


COMMANDS: list[Command] = [plan_command, serve_command]
