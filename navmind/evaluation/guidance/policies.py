"""The policies that ``navmind guidance`` walks, by name. One is imported only when it is chosen."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, NamedTuple

from navmind.core.plugins import load_function

if TYPE_CHECKING:
    from navmind.evaluation.guidance.config import GuidanceConfig
    from navmind.formats.dataset import Manifest
    from navmind.vln.policies.base import Policy

    OpenPolicy = tuple[Policy, Callable[[], None]]


class PolicyKind(NamedTuple):
    open: Callable[[GuidanceConfig, Manifest], OpenPolicy]
    """Gives the policy, and how to close it."""
    settings: Collection[str] = ()
    """Those that it uses. Another policy's are refused."""
    needs: Collection[str] = ()
    image_size: tuple[int, int] | None = None
    """What it sees by default, if not the dataset's size."""
    takes_points: bool = True
    """Whether it can be led to a point, which exploring needs."""


def _local(config: GuidanceConfig, manifest: Manifest) -> OpenPolicy:
    from navmind.vln.policies.local import LocalNavigator

    camera, radius_m = manifest.camera, manifest.agent.radius_m
    local = LocalNavigator(camera_height_m=camera.elevation_m, hfov_deg=camera.hfov_deg, radius_m=radius_m)
    return local, lambda: None


def _vlm(config: GuidanceConfig, manifest: Manifest) -> OpenPolicy:
    from navmind.vln.policies.vlm import VlmPolicy

    url, key = config.policy_base_url, config.policy_api_key_env
    policy = VlmPolicy(str(config.policy_model), base_url=url, api_key_env=key, whole_images=not url)
    return policy, policy.close


def _own(config: GuidanceConfig, manifest: Manifest) -> OpenPolicy:
    return load_function(config.policy, "--policy")(), lambda: None


POLICIES = {
    "local": PolicyKind(_local, image_size=(128, 96)),
    "vlm": PolicyKind(
        _vlm, ("policy_model", "policy_base_url", "policy_api_key_env"), ["policy_model"], takes_points=False
    ),
}


def policy_kind(name: str) -> PolicyKind:
    """A name that is not in the table is a user's MODULE:FUNCTION."""
    return POLICIES.get(name, PolicyKind(_own))
