"""Which episodes share a pack, and the order in which training meets the packs."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import count

from navmind.core.records import Episode
from navmind.core.seeds import stream
from navmind.formats.dataset import by_tour


def group(episodes: Sequence[Episode], most: int) -> list[list[Episode]]:
    """Each tour's episodes in the fewest groups of at most ``most``, as equal in size as they can be."""
    groups = []
    for members in by_tour(episodes).values():
        parts = math.ceil(len(members) / most)
        groups += [members[part::parts] for part in range(parts)]
    return groups


def endless_groups(episodes: Sequence[Episode], most: int, seed: int) -> Iterator[list[Episode]]:
    """Epoch after epoch, regrouped each time. The seed alone decides it, so a resumed run meets the same."""
    for epoch in count():
        random = stream("packs", seed, epoch)
        groups = group([episodes[index] for index in random.permutation(len(episodes))], most)
        yield from (groups[index] for index in random.permutation(len(groups)))
