import io

import numpy as np
import pytest
from PIL import Image

from navmind.core.records import CognitiveMap
from navmind.reporting.map_drawing import draw_landmarks, draw_map, map_points
from navmind.reporting.top_down import map_axes


def row_of(count, apart_m):
    landmarks = [
        {"id": id, "label": r"$\nope$ cabinet", "bbox": [id * apart_m, id * apart_m + 0.5, 0, 0.5]}
        for id in range(count)
    ]
    regions = [{"id": 0, "label": r"_$\nope$", "landmarks": list(range(count))}]
    return CognitiveMap(regions=regions, landmarks=landmarks, objects=[])


@pytest.mark.parametrize("size_in", [None, (4, 3)])
def test_a_map_has_one_scale_and_z_runs_down(size_in):
    axes = map_axes([(0, 0), (3, 20)], size_in)
    origin, along_x, along_z = axes.transData.transform([(0, 0), (1, 0), (0, 1)])
    assert along_x[0] - origin[0] == pytest.approx(origin[1] - along_z[1]) and along_x[0] > origin[0]
    assert all(axes.bbox.contains(*point) for point in axes.transData.transform([(0, 0), (3, 20)]))


def test_neighbouring_landmarks_are_all_named_without_overlap():
    cognitive_map = row_of(8, 0.6)
    axes = map_axes(map_points(cognitive_map))
    draw_landmarks(axes, cognitive_map)
    boxes = [text.get_window_extent() for text in axes.texts]
    assert len(boxes) == 8 and all(box.count_overlaps(boxes) == 1 for box in boxes)


@pytest.mark.parametrize(("count", "apart_m"), [(0, 0), (3, 0), (2, 9000)])
def test_empty_crowded_and_vast_maps_are_drawn_at_a_sane_size(count, apart_m):
    image = Image.open(io.BytesIO(draw_map(row_of(count, apart_m))))
    assert np.min(image.size) > 200 and np.max(image.size) < 2000
