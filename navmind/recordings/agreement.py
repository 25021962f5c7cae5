"""Refuse a recording whose depth images and poses do not show one scene. See docs/recordings.md."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from navmind.core.errors import InputError
from navmind.core.pose_checks import check_plausible
from navmind.core.recording import Recording
from navmind.recordings.agreement_fixes import Fix, fixes
from navmind.recordings.agreement_measure import LEAST_PAIRS, MOTIONS, Agreement, Geometry, Motion, Views
from navmind.recordings.depth import RecordedDepth

_PAIRS, _FIRST_PAIRS = 16, 4  # of each motion: for a verdict, and for a first look at a fix
_AGREED, _PROMISING = 0.7, 0.4  # shares of points on the surface
_GAIN = 0.25  # in that share, for a fix to be better than chance
_AS_EXACT = 0.9  # of the best fix's exactness: a simpler fix that reaches it is preferred
# Noise, people and hidden surfaces each pass one or two of these, and wrong poses all three.
_MOST_ON, _LEAST_IN_FRONT, _LEAST_OFF = 0.3, 0.1, 0.45


@dataclass(frozen=True)
class _Cure:
    fix: Fix
    before: Agreement
    after: Agreement
    """Both on the fix's pairs of the motion for which it gains most."""


def check_agreement(recording: Recording) -> None:
    """Raise `InputError` if near frames contradict each other, or agree far better when read otherwise.

    A recording with no depth or no poses passes, and so does one whose frames overlap too little to tell.
    """
    if recording.depth is None or recording.poses is None:
        return
    depth = RecordedDepth(recording)
    views, given = Views(depth.__getitem__), Geometry.of(depth.track.camera_to_world[depth.indices])
    found = [views.agreement(given, motion, _PAIRS) for motion in MOTIONS]
    if all(len(agreement.telling) >= LEAST_PAIRS and agreement.support > 1 - _GAIN for agreement in found):
        return
    if cures := [cure for fix in fixes(recording, depth, given, views) if (cure := _cure(fix, given, views))]:
        raise InputError(_advice(recording, _best(cures, views)))
    for agreement in _pooled(found), *found:
        if _contradicts(agreement):
            raise InputError(_complaint(recording, agreement))
    if not _agree(found) and (stored := recording.stored_poses()).are_yaws:
        # The frames cannot tell, but the walk may. Full poses are exempt, since their world may lie any way.
        check_plausible(stored, recording.up, recording.pose_of, recording.invert_poses, recording.qw_first)


def _pooled(agreements: Iterable[Agreement]) -> Agreement:
    return Agreement([pair for agreement in agreements for pair in agreement.counts])


def _agree(agreements: list[Agreement]) -> bool:
    pooled = _pooled(agreements)
    tested = [agreement for agreement in agreements if len(agreement.telling) >= LEAST_PAIRS / 2]
    return len(pooled.telling) >= LEAST_PAIRS and all(agreement.on >= _AGREED for agreement in tested)


def _contradicts(agreement: Agreement) -> bool:
    return (
        len(agreement.telling) >= LEAST_PAIRS
        and agreement.on < _MOST_ON
        and agreement.in_front > _LEAST_IN_FRONT
        and agreement.off > _LEAST_OFF
    )


def _cure(fix: Fix, given: Geometry, views: Views) -> _Cure | None:
    """Try a fix. It cures if the frames then agree, and did far worse on the same pairs without it."""
    unfixed = replace(given, pairs=fix.geometry.pairs)

    def gain(motion: Motion, after: Agreement, count: int) -> float:
        return after.support - views.agreement(unfixed, motion, count).support

    glance = {}
    for motion in MOTIONS:
        glance[motion] = views.agreement(fix.geometry, motion, _FIRST_PAIRS)
        if len(glance[motion].telling) > _FIRST_PAIRS / 2 and glance[motion].on < _PROMISING:
            return None
    if not any(after.support and gain(motion, after, _FIRST_PAIRS) > 0 for motion, after in glance.items()):
        return None

    after = {motion: views.agreement(fix.geometry, motion, _PAIRS) for motion in MOTIONS}
    if not _agree(list(after.values())) or (fix.rescales and len(after["moved"].telling) < LEAST_PAIRS):
        return None
    before = {
        motion: views.agreement(unfixed, motion, _PAIRS)
        for motion in MOTIONS
        if len(after[motion].telling) >= LEAST_PAIRS
    }
    gains = {motion: after[motion].support - before[motion].support for motion in before}
    best = max(gains, key=gains.__getitem__, default=None)
    if best is None or gains[best] < _GAIN:
        return None
    return _Cure(fix, before[best], after[best])


def _best(cures: list[_Cure], views: Views) -> list[_Cure]:
    """The simplest cure among the most exact, with any that the frames cannot tell from it."""
    # Nearer frames agree more exactly, so all are judged on the same pairs.
    pairs = max(cures, key=lambda cure: cure.after.exactly_on).fix.geometry.pairs

    def exactness(cure: _Cure) -> float:
        geometry = replace(cure.fix.geometry, pairs=pairs)
        found = [views.agreement(geometry, motion, _PAIRS) for motion in MOTIONS]
        return sum(pair.exactly_on for pair in _pooled(found).counts)

    scores = [exactness(cure) for cure in cures]
    most = max(scores) or 1
    ranked = [
        ((len(cure.fix.changes), cure.fix.fitted, -round(score / most, 3)), cure)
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
        f"other's surface then rises from {before.support:.0%} to {after.support:.0%}."
    )


def _complaint(recording: Recording, agreement: Agreement) -> str:
    return (
        f"{recording.poses}: the depth images and these poses do not agree. In {len(agreement.telling)} "
        f"pairs of near frames, typically {agreement.on:.0%} of one frame's points land on the other's "
        f"surface, and {agreement.in_front:.0%} where the other sees empty space. No other reading of the "
        "axes, units or intrinsics that was tried mends this. The poses and the depth may be from different "
        "recordings or on different clocks, the tracking may have failed, or the intrinsics may be wrong."
    )
