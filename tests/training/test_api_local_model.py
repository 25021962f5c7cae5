"""The Python API with a local model."""

from concurrent.futures import ThreadPoolExecutor

import pytest

pytest.importorskip("transformers", reason="needs the train extra")


import navmind
from navmind.formats.dataset import by_tour
from navmind.formats.parsing import parse_map, parse_plan
from navmind.models import decoding
from navmind.planners import local_model
from navmind.planners.base import Query
from tests.training.test_vlm_planner import started

pytestmark = pytest.mark.slow


@pytest.fixture
def tours(few):
    return [few.tour(tour_id) for tour_id in by_tour(few.episodes("train"))]


def counted(monkeypatch, name):
    calls, real = [], getattr(local_model, name)
    monkeypatch.setattr(local_model, name, lambda *arguments: calls.append(1) or real(*arguments))
    return calls


def test_a_run_answers_as_in_predict_and_reads_its_tour_once(memorised, few, tours, monkeypatch, tmp_path):
    tour, episode = tours[0], few.episodes("train")[0]
    ends = episode.start_description, episode.goal_description
    mapped = started(memorised, few).map_tour(tour.recording)
    (answer,) = mapped.plan([Query(episode.query)])
    reads, maps = counted(monkeypatch, "prefill"), counted(monkeypatch, "complete_together")

    planner = navmind.load_planner(model=memorised)
    place = planner.watch(tour.video, tour.folder / "poses.csv")
    route = place.route(*ends)
    assert place.map == parse_map(mapped.map_text) and place.route(*ends) == route
    assert [(s.bbox, s.rel) for s in route.steps] == [(s.bbox, s.rel) for s in parse_plan(answer.text).steps]
    assert (len(reads), len(maps)) == (1, 1)

    place.save(tmp_path / "home.json")
    assert planner.load(tmp_path / "home.json").route(*ends) == route
    assert (len(reads), len(maps)) == (2, 1)


def test_threads_a_full_cache_and_an_interruption_change_no_answer(foreign, few, tours, monkeypatch):
    planner = started(foreign, few, frames=2, map_tokens=4, plan_tokens=6, cached_tours=1)
    asked = [(index, query) for query in ("To the bed.", "Find me a sofa") for index in (0, 1)]
    expected = [next(planner.map_tour(tours[index].recording).plan([Query(q)])).text for index, q in asked]
    assert len(set(expected)) > 1
    mapped = [planner.map_tour(tour.recording) for tour in tours]

    def ask(job):
        return next(mapped[job[0]].plan([Query(job[1])])).text

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, asked * 2)) == expected * 2
    assert len(mapped[0]._chat._model._caches) == 1

    ask(asked[0])
    real = decoding.read

    def interrupted(*arguments, **inputs):
        real(*arguments, **inputs)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(decoding, "read", interrupted)
        ask(asked[0])
    assert ask(asked[0]) == expected[0]
