"""Refuse a recording whose depth images and poses do not show one scene."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from navmind.core.errors import InputError
from navmind.recordings.agreement.fixes import Fix, fixes
from navmind.recordings.agreement.reprojection import (
    LEAST_PAIRS,
    MOTIONS,
    Agreement,
    ComparedFrames,
    Geometry,
    Motion,
)
from navmind.recordings.depth import RecordedDepth
from navmind.recordings.pose_checks import check_plausible
from navmind.recordings.recording import Recording

_PAIRS, _FIRST_PAIRS = 16, 4  # of each motion: for a verdict, and for a first look at a fix
_AGREED, _PROMISING = 0.7, 0.4  # shares of points on the surface
_GAIN, _EXACT_GAIN = 0.25, 0.2  # in that share or in the exact one, for a fix to be better than chance
_PLAIN, _PLAIN_EXACT = 0.75, 0.5  # with these shares, no fix is tried
_OTHER_SCALES, _WORSE = (1 / 3, 3), 0.8
_AS_EXACT = 0.9  # of the best fix's exactness: a simpler fix that reaches it is preferred
# Noise, people and hidden surfaces each pass one or two of these, and wrong poses all three.
_MOST_ON, _LEAST_IN_FRONT, _LEAST_OFF = 0.3, 0.1, 0.55


@dataclass(frozen=True)
class _Cure:
    fix: Fix
    before: Agreement
    after: Agreement
    """Both on the fix's pairs of the motion for which it gains most."""

    @property
    def gain(self) -> float:
        return self.after.support - self.before.support

    @property
    def is_decisive(self) -> bool:
        """Whether the frames did far worse without the fix."""
        return self.gain >= _GAIN or self.after.exact_support - self.before.exact_support >= _EXACT_GAIN


def check_agreement(recording: Recording) -> None:
    """Raise `InputError` if near frames contradict each other, or agree far better when read otherwise.

    A recording with no depth or no poses passes, and so does one whose frames overlap too little to tell.
    """
    if recording.depth is None or recording.poses is None:
        return
    depth = RecordedDepth(recording)
    views, given = ComparedFrames(depth.__getitem__), Geometry.of(depth.track.camera_to_world[depth.indices])
    found = [views.agreement(given, motion, _PAIRS) for motion in MOTIONS]
    if all(map(_is_plain, found)):
        return
    tried = (_cure(fix, given, views) for fix in fixes(recording, depth.indices, given, views))
    cures = [cure for cure in tried if cure]
    if any(cure.is_decisive for cure in cures):
        # All compete, or a rare unit that just reaches the gain would beat a common one that just misses it.
        raise InputError(_advice(recording, _best(cures, views)))
    for agreement in _pooled(found), *found:
        if _contradicts(agreement):
            raise InputError(_complaint(recording, agreement))
    if not _agree(found) and recording.stored_poses().are_yaws:
        # The frames cannot tell, but the walk may. Full poses are exempt, since their world may lie any way.
        check_plausible(recording)


def _pooled(agreements: Iterable[Agreement]) -> Agreement:
    return Agreement([pair for agreement in agreements for pair in agreement.counts])


def _is_plain(agreement: Agreement) -> bool:
    enough = len(agreement.telling) >= LEAST_PAIRS
    return enough and agreement.support > _PLAIN and agreement.exact_support > _PLAIN_EXACT


def _agree(agreements: list[Agreement]) -> bool:
    pooled = _pooled(agreements)
    tested = [agreement for agreement in agreements if len(agreement.telling) >= LEAST_PAIRS / 2]
    return len(pooled.telling) >= LEAST_PAIRS and all(agreement.on >= _AGREED for agreement in tested)


def _contradicts(agreement: Agreement) -> bool:
    # Few pairs may be poor by chance, so they must be poorer.
    most_on = _MOST_ON * min(1, len(agreement.telling) / _PAIRS) ** 2
    return (
        len(agreement.telling) >= LEAST_PAIRS
        and agreement.on < most_on
        and agreement.in_front > _LEAST_IN_FRONT
        and agreement.off > _LEAST_OFF
    )


def _cure(fix: Fix, given: Geometry, views: ComparedFrames) -> _Cure | None:
    """Try a fix. It cures if the frames then agree."""
    unfixed = replace(given, pairs=fix.geometry.pairs)
    if not _promises(fix.geometry, unfixed, views):
        return None
    after = {motion: views.agreement(fix.geometry, motion, _PAIRS) for motion in MOTIONS}
    if not _agree(list(after.values())):
        return None
    cures = [
        _Cure(fix, views.agreement(unfixed, motion, _PAIRS), agreement)
        for motion, agreement in after.items()
        if len(agreement.telling) >= LEAST_PAIRS
        and (not fix.rescales or _shows_scale(fix.geometry, motion, agreement, views))
    ]
    return max(cures, key=lambda cure: (cure.is_decisive, cure.gain), default=None)


def _promises(fixed: Geometry, unfixed: Geometry, views: ComparedFrames) -> bool:
    """Try a fix on a few pairs, which rules out most fixes."""
    glances = {}
    for motion in MOTIONS:
        glances[motion] = glance = views.agreement(fixed, motion, _FIRST_PAIRS)
        if len(glance.telling) > _FIRST_PAIRS / 2 and glance.on < _PROMISING:
            return False
    return any(
        glance.exact_support > views.agreement(unfixed, motion, _FIRST_PAIRS).exact_support
        for motion, glance in glances.items()
        if glance.telling
    )


def _shows_scale(geometry: Geometry, motion: Motion, agreement: Agreement, views: ComparedFrames) -> bool:
    """Whether other scales do worse. Any fits a camera that only turns, and many fit a bare corridor."""
    others = (replace(geometry, depth_scale=geometry.depth_scale * factor) for factor in _OTHER_SCALES)
    return all(
        views.agreement(other, motion, _PAIRS).exact_support < _WORSE * agreement.exact_support
        for other in others
    )


def _best(cures: list[_Cure], views: ComparedFrames) -> list[_Cure]:
    """The simplest cure among the most exact, with any that the frames cannot tell from it."""
    # Nearer frames agree more exactly, so all are judged on the same pairs.
    pairs = max(cures, key=lambda cure: cure.after.exact_support).fix.geometry.pairs

    def exactness(cure: _Cure) -> float:
        geometry = replace(cure.fix.geometry, pairs=pairs)
        found = [views.agreement(geometry, motion, _PAIRS) for motion in MOTIONS]
        return sum(pair.exactly_on for pair in _pooled(found).counts)

    scores = [exactness(cure) for cure in cures]
    most = max(scores) or 1
    ranked = [
        ((len(cure.fix.changes), cure.fix.rarity, -round(score / most, 3)), cure)
        for cure, score in zip(cures, scores)
        if score >= _AS_EXACT * max(scores)
    ]
    first = min(rank for rank, _ in ranked)
    return [cure for rank, cure in ranked if rank == first]


def _advice(recording: Recording, cures: list[_Cure]) -> str:
    before, after = cures[0].before, cures[0].after
    orders = "; or if you ".join(" and ".join(cure.fix.changes) for cure in cures)
    return (
        f"{recording.poses}: the depth images and these poses do not agree. They do if you {orders}. "
        f"In {len(after.counts)} pairs of near frames, the share of one frame's points that land on the "
        f"other's surface then goes from {before.support:.0%} to {after.support:.0%}, and exactly on it from "
        f"{before.exact_support:.0%} to {after.exact_support:.0%}."
    )


def _complaint(recording: Recording, agreement: Agreement) -> str:
    return (
        f"{recording.poses}: the depth images and these poses do not agree. In {len(agreement.telling)} "
        f"pairs of near frames, typically {agreement.on:.0%} of one frame's points land on the other's "
        f"surface, and {agreement.in_front:.0%} where the other sees empty space. No other reading of the "
        "axes, units or intrinsics that was tried mends this. The poses and the depth may be from different "
        "recordings or on different clocks, the tracking may have failed, or the intrinsics may be wrong."
    )
