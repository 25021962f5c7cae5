"""The rooms map, queries about landmarks, and datasets with no video."""

import numpy as np
import pytest

from navmind.cli.main import main
from navmind.core.floor import Floor
from navmind.core.geometry import advance
from navmind.core.records import DOORWAY, SPLITS, CognitiveMap, Landmark
from navmind.formats.dataset import Dataset, by_tour
from navmind.formats.parsing import UnusableAnswer, landmark_lines, parse_map, parse_plan
from navmind.formats.text_forms import filled_in, map_text, plan_text
from navmind.generation.validation import validate
from navmind.mapping.numbering import renumbered, with_ids
from navmind.mapping.rooms import rooms_map


def tours(dataset):
    groups = by_tour(episode for split in SPLITS for episode in dataset.episodes(split))
    assert groups
    return [(dataset.tour(id), episodes) for id, episodes in groups.items()]


def check_rooms_are_the_annotated_ones(tour):
    cognitive_map, objects = tour.map(), tour.objects()
    floors = [one for one in objects if one.label == "floor"]
    pairs = set()
    for landmark in cognitive_map.landmarks:
        if landmark.label != DOORWAY:
            (room,) = landmark.rooms
            pairs.add((room, next(one.room for one in objects if one.box == landmark.bbox)))
    assert len(pairs) == len(dict(pairs)) == len({true for _, true in pairs}) > 2
    doorways = [one for one in cognitive_map.landmarks if one.label == DOORWAY]
    assert len(doorways) >= len(cognitive_map.regions) - 1
    for doorway in doorways:
        through = 90 if doorway.bbox.size[0] < doorway.bbox.size[1] else 0
        sides = [advance(doorway.bbox.centre, through, way) for way in (-0.4, 0.4)]
        beside = {one.room for one in floors for side in sides if one.box.distance(side) == 0}
        assert len(set(doorway.rooms)) == 2
        assert {true for room, true in pairs if room in doorway.rooms} <= beside


def test_regions_are_the_true_rooms_and_a_doorway_names_those_beside_it(unfilmed):
    for tour, _ in tours(unfilmed):
        check_rooms_are_the_annotated_ones(tour)


@pytest.mark.parametrize("video", ["--video", "--no-video"])
def test_a_scan_gets_a_rooms_map_too(dataset, tmp_path, video):
    flags = f"--scenes {dataset.houses / 'house-0001'} --map rooms --episodes 10 {video} --simulator embedded"
    assert main(f"generate --out {tmp_path} {flags}".split()) == 0
    ((tour, _),) = tours(Dataset(tmp_path))
    check_rooms_are_the_annotated_ones(tour)
    assert not any(validate(Dataset(tmp_path)).values())


def test_a_doorway_beside_a_pillar_parts_no_rooms_and_a_tiny_lobby_is_a_room():
    outline = [
        (0, 0),
        (4, 0),
        (4, 1.5),
        (5, 1.5),
        (5, 0),
        (9, 0),
        (9, 4),
        (5, 4),
        (5, 2.5),
        (4, 2.5),
        (4, 4),
        (0, 4),
    ]
    floor = Floor(height=0, outline=outline, holes=[[(1, 1), (1.4, 1), (1.4, 1.4), (1, 1.4)]])
    boxes = [("bed", (1, 3, 3, 4)), ("sofa", (7, 9, 0, 1)), (DOORWAY, (1.1, 1.2, -0.1, 1.1))]
    boxes += [(DOORWAY, (4.0, 4.1, 1.4, 2.6)), (DOORWAY, (4.9, 5.0, 1.4, 2.6))]
    landmarks = [Landmark(id=id, label=label, bbox=box) for id, (label, box) in enumerate(boxes)]
    found, _ = renumbered(rooms_map(CognitiveMap(landmarks=landmarks), floor))
    assert [one.rooms for one in found.landmarks] == [[0], [1], [0, 2], [1, 2]]
    assert [one.label for one in found.regions] == ["bedroom", "living room", "hall"]


def test_the_mesh_gives_the_doorways_and_landmarks_that_the_camera_finds(dataset, unfilmed):
    for tour, _ in tours(unfilmed):
        ours, filmed = (one.map().landmarks for one in (tour, dataset.tour(tour.id)))
        assert len(ours) == len(filmed)
        for landmark in filmed:
            assert any(one.label == landmark.label and one.bbox.gap(landmark.bbox) < 0.15 for one in ours)


def test_nothing_is_filmed_and_every_chain_succeeds_when_it_is_walked(unfilmed):
    assert not [path for path in unfilmed.root.rglob("*") if path.suffix in (".mp4", ".glb")]
    assert validate(unfilmed) == {"schema": [], "descriptions": [], "chains": [], "leaks": []}


def test_a_query_names_two_landmarks_by_their_labels_alone(unfilmed):
    for tour, episodes in tours(unfilmed):
        landmarks = tour.map().landmarks
        for episode in episodes:
            words = [f"the {landmarks[id].label}" for id in episode.landmark_pair]
            assert [episode.start_description, episode.goal_description] == words


def test_the_defaults_keep_a_datasets_settings_and_a_change_is_refused(dataset, unfilmed, capsys):
    assert not {"video", "map", "queries"} & dataset.manifest.settings.keys()
    assert 'rooms":' not in (tours(dataset)[0][0].folder / "map.json").read_text()
    assert main(f"generate --out {unfilmed.root} --houses 3 --no-video --queries landmarks".split()) == 2
    assert "other settings (map)" in capsys.readouterr().err


@pytest.mark.parametrize(
    "command",
    [
        "predict --planner world2mind",
        "predict --planner map-search --map-from world2mind",
        "predict --model NAME --base-url http://127.0.0.1:9/v1",
        "export --format ms-swift",
        "guidance",
    ],
)
def test_what_needs_video_says_that_there_is_none(unfilmed, tmp_path, capsys, command):
    assert main(f"{command} --data {unfilmed.root} --split train --out {tmp_path}/out".split()) == 2
    assert "generated with --no-video" in capsys.readouterr().err


@pytest.mark.parametrize("form", ["json", "compact"])
def test_a_rooms_map_survives_its_text(unfilmed, form):
    for tour, _ in tours(unfilmed):
        read, true = parse_map(map_text(tour.map(), form)), tour.map()
        assert read.regions == true.regions
        assert [(one.label, one.rooms) for one in read.landmarks] == [
            (o.label, o.rooms) for o in true.landmarks
        ]


def test_a_short_plan_fills_in_to_the_compact_one(dataset, unfilmed):
    for tour, episodes in tours(dataset) + tours(unfilmed):
        landmarks = tour.map().landmarks
        for episode in episodes:
            short = plan_text(episode.plan, "short", landmarks)
            assert filled_in(short, landmarks) == plan_text(episode.plan, "compact")
    steps = "".join(f"{step.lm} {step.rel}\n" for step in episode.plan.steps)
    start, goal = (f"{landmarks[id].label} #{id}" for id in episode.landmark_pair)
    assert short == f"start {start}\ngoal {goal}\n{steps}end"
    with pytest.raises(UnusableAnswer, match="unreadable line '999 90'"):
        parse_plan(filled_in("start bed #0\ngoal sofa #1\n999 90\n1 90\nend", landmarks))


def test_a_map_that_is_cut_off_or_has_a_bad_line_still_gives_its_landmarks(unfilmed):
    text = map_text(tours(unfilmed)[0][0].map(), "compact")
    for broken in text[:-30], text.replace("objects\n", "objects\n3 cup 90\n"):
        assert landmark_lines(broken) == parse_map(text).landmarks


def test_new_numbers_change_nothing_else(dataset, unfilmed):
    def meaning(cognitive_map):
        boxes = {one.id: one.bbox for one in cognitive_map.landmarks}
        joined = {
            r.id: frozenset(o.bbox for o in cognitive_map.landmarks if r.id in o.rooms)
            for r in cognitive_map.regions
        }
        return (
            {
                (one.label, one.bbox, frozenset(joined[room] for room in one.rooms))
                for one in cognitive_map.landmarks
            },
            sorted((one.label, boxes[one.landmark], one.dir) for one in cognitive_map.objects),
            sorted(id for region in cognitive_map.regions for id in region.landmarks),
        )

    for tour, episodes in tours(dataset)[:1] + tours(unfilmed):
        shuffled, ids = renumbered(tour.map(), np.random.default_rng(0))
        assert shuffled.landmarks != tour.map().landmarks and meaning(shuffled) == meaning(tour.map())
        for before, after in zip(episodes[0].plan.steps, with_ids(episodes[0].plan, ids).steps):
            assert (
                before.lm is None or shuffled.landmarks[after.lm].bbox == tour.map().landmarks[before.lm].bbox
            )
