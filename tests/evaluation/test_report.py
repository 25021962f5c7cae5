"""report.html, as a reader meets it in headless Chromium."""

import json
import math
import re
import shutil

import pytest

from navmind.cli.main import main
from navmind.core.files import read_json, read_jsonl
from navmind.core.geometry import waypoint
from navmind.evaluation.report.page import write_report
from navmind.evaluation.results import Metrics
from navmind.formats.predictions import Prediction
from navmind.formats.text_forms import map_text, plan_text
from navmind.navigation.metrics import EpisodeResult

pytestmark = pytest.mark.slow

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
MARKUP = "</script><!--<script>document.title='run'</script><img src=x.png onerror=\"document.title='run'\">"


def shifted(box, dx):
    return box._replace(xmin=box.xmin + dx, xmax=box.xmax + dx)


def evaluate(dataset, folder, lines, *flags):
    (folder / "answers.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    places = ["--data", dataset.root, "--predictions", folder / "answers.jsonl", "--out", folder]
    assert main(["evaluate", "--split", "train", *map(str, places), *flags]) == 0
    return folder


@pytest.fixture(scope="module")
def cast(dataset):
    """Long episodes, by what their answers get wrong. All other answers are the true ones."""
    roles = ("blocked", "astray", "markup", "endless", "unasked", "missing", "bad map", "right")
    long = [episode for episode in dataset.episodes("train") if episode.difficulty == "long"]
    assert len(long) >= len(roles)
    return dict(zip(roles, long))


@pytest.fixture(scope="module")
def results(dataset, cast, tmp_path_factory):
    lines = {
        episode.episode_id: {
            "episode_id": episode.episode_id,
            "plan_text": plan_text(episode.plan, "json"),
            "map_text": map_text(dataset.tour(episode.tour_id).map(), "json"),
            "source": MARKUP,
            "provenance": {"model": MARKUP, "frames": 8, "settings": {"temperature": 0.25}},
        }
        for episode in dataset.episodes("train")
    }

    def spoil(role, steps=None, **fields):
        if steps:
            fields["plan_text"] = plan_text(cast[role].plan.model_copy(update={"steps": steps}), "json")
        lines[cast[role].episode_id].update(fields)

    spoil("blocked", cast["blocked"].plan.steps[-1:])
    first, second, *rest = cast["astray"].plan.steps
    spoil("astray", [first, second.model_copy(update={"bbox": shifted(second.bbox, 5000)}), *rest])

    true_map = dataset.tour(cast["markup"].tour_id).map()
    first, second, *rest = true_map.landmarks
    landmarks = [
        first.model_copy(update={"label": MARKUP}),
        second.model_copy(update={"bbox": shifted(second.bbox, 40)}),
    ]
    spoil(
        "markup",
        [step.model_copy(update={"sem": MARKUP}) for step in cast["markup"].plan.steps],
        map_text=map_text(true_map.model_copy(update={"landmarks": [*landmarks, *rest]}), "json"),
    )
    spoil("endless", plan_text="\nIt begins" + " and again" * 300_000 + " and ends.")
    spoil("unasked", plan_text=None, map_text=None, error=f"timed out {MARKUP}")
    spoil("bad map", map_text="I cannot tell.")
    del lines[cast["missing"].episode_id]
    return evaluate(dataset, tmp_path_factory.mktemp("results"), lines.values())


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if program is None:
        pytest.skip(f"no Chromium on the PATH, under any of the names {', '.join(BROWSERS)}")
    expect.set_options(timeout=30_000)  # only a failing test waits this long
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, results):
    """Opens a report. Whatever a test does there, the page must ask for nothing and complain of nothing."""
    page = browser.new_page(viewport={"width": 1400, "height": 900}, offline=True)
    complaints, requests, visited = [], set(), set()
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: requests.add(request.url.partition("#")[0]))

    def go(episode=None, fragment="", folder=results):
        visited.add(url := (folder / "report.html").as_uri())
        page.goto(url + (f"#episode={episode.episode_id}" if episode else fragment))
        expect(page.locator("#shown")).not_to_be_empty()
        if episode:
            expect_episode(page, episode.episode_id)
        return page

    yield go
    page.close()
    assert not complaints
    assert {url for url in requests if not url.startswith("data:")} == visited


def expect_episode(page, episode_id):
    expect(page.locator("#episode")).to_have_attribute("data-episode", episode_id)


def listed(page):
    return page.locator("#list [role=option]").evaluate_all("rows => rows.map((row) => row.dataset.episode)")


def test_the_figures_are_those_of_metrics_json(visit, results):
    page, metrics = visit(), json.loads((results / "metrics.json").read_text())
    for stratum in ("overall", "long"):
        for key in ("sr_strict", "spl_strict", "sr_p", "spl", "landmark_f1"):
            low, high = metrics["intervals"][stratum][key]
            cell = page.locator(f"#scores tr.{stratum} td.{key}")
            assert cell.inner_text().split() == [f"{metrics[stratum][key]:.1f}", f"{low:.1f}–{high:.1f}"]
    assert metrics["long"]["sr_strict"] < metrics["long"]["sr_p"] < 100
    expect(page.get_by_text(metrics["interval_note"])).to_be_visible()

    plotted = page.locator("#chart .sr_strict title").all_text_contents()
    rates = [f"{length_bin['rates']['sr_strict']:.1f}" for length_bin in metrics["by_length"]]
    assert [title.split(": ")[1].split()[0] for title in plotted] == rates

    def counts(rows):
        return {
            row.locator("th").inner_text(): int(row.locator(".overall").inner_text()) for row in rows.all()
        }

    assert counts(page.locator("#causes .apart tr")) == {"network failure": 1}
    assert counts(page.locator("#causes tbody tr")) == metrics["causes"]["overall"]
    assert page.locator(".stamp").all_text_contents() == ["incomplete"]
    facts = dict(zip(*(page.locator(f"#provenance {tag}").all_text_contents() for tag in ("dt", "dd"))))
    assert (facts["frames"], facts["temperature"], facts["split"]) == ("8", "0.25", "train")


def test_a_sample_of_one_is_stamped_and_has_no_intervals(visit, dataset, tmp_path):
    lines = [
        {"episode_id": episode.episode_id, "plan_text": plan_text(episode.plan, "compact"), "gt_map": True}
        for episode in dataset.episodes("train")
    ]
    page = visit(folder=evaluate(dataset, tmp_path, lines, "--limit", "1"))
    assert page.locator(".stamp").all_text_contents() == ["partial"]
    expect(page.locator("#scores td small")).to_have_count(0)
    expect(page.locator("#predicted-map")).to_contain_text("given the true map")
    expect(page.locator("#verdict")).to_have_text("Success")


def test_a_plan_with_no_start_is_shown_without_one(visit, dataset, cast, tmp_path):
    episode = cast["right"]
    line = {"episode_id": episode.episode_id, "plan_text": episode.plan.model_dump_json(exclude={"start"})}
    page = visit(episode, folder=evaluate(dataset, tmp_path, [line]))
    expect(page.locator("h4").first).to_have_text(f"Predicted plan ? → {episode.plan.goal.label}")


def test_filters_combine_and_survive_a_reload(visit, cast):
    page = visit()

    def ids(*roles):
        return [cast[role].episode_id for role in roles]

    for outcome, roles in {
        "lenient": ["blocked"],
        "unasked": ["unasked"],
        "failure": ["astray", "endless", "missing"],
    }.items():
        page.get_by_label("Outcome").select_option(outcome)
        assert listed(page) == ids(*roles)
    page.get_by_label("Cause").select_option("unparsable")
    expect(page.locator("[name=stratum] [value=long]")).to_have_text("long (1)")
    page.reload()
    expect_episode(page, *ids("endless"))
    assert listed(page) == ids("endless")

    page.get_by_label("Stratum").select_option("short")
    expect(page.locator("#episode")).to_have_text("No episode passes these filters.")
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#shown")).to_have_text("48 of 48 episodes")
    page.get_by_label("Search").fill(cast["right"].episode_id.upper())
    assert listed(page) == ids("right")

    page.locator("#causes tr", has_text="landmark not there").locator(".long a").click()
    expect_episode(page, *ids("astray"))
    assert listed(page) == ids("astray")


def test_a_link_leads_to_its_episode_whatever_the_filters(visit, cast):
    page = visit(fragment=f"#stratum=short&cause=nonsense&episode={cast['right'].episode_id}")
    expect(page.get_by_role("heading", name=cast["right"].query)).to_be_in_viewport()
    expect(page.locator("#list [aria-selected=true]")).to_be_in_viewport()
    expect(visit(fragment="#episode=other").locator("#episode")).to_have_text(
        "This report has no episode other."
    )


def test_the_keyboard_reaches_every_episode_though_few_rows_exist(visit, dataset):
    page = visit(fragment="#order=longest")
    lengths = {episode.episode_id: episode.geodesic_distance for episode in dataset.episodes("train")}
    ranked = sorted(lengths, key=lambda id: -round(lengths[id], 2))
    assert ranked[-1] not in listed(page)
    page.get_by_role("button", name="Clear").focus()
    page.keyboard.press("Tab")
    for key, rank in (("ArrowDown", 1), ("j", 2), ("End", -1), ("ArrowDown", -1), ("k", -2), ("Home", 0)):
        page.keyboard.press(key)
        expect_episode(page, ranked[rank])
        assert ranked[rank] in listed(page) and page.url.endswith(ranked[rank])
    page.keyboard.type("/jk")
    expect(page.get_by_label("Search")).to_have_value("jk")


def test_the_route_lies_where_it_should_on_the_floor_plan(visit, dataset, cast):
    episode = cast["right"]
    page, view = visit(episode), dataset.tour(episode.tour_id).floor().view
    sheet = page.locator("#route .sheet")
    x, y, width, height = (
        float(sheet.locator("image").get_attribute(n)) for n in ("x", "y", "width", "height")
    )

    def points(selector, attribute):
        """Back to the world, by way of the pixels of floorplan.png."""
        text = " ".join(element.get_attribute(attribute) for element in sheet.locator(selector).all())
        numbers = [float(number) for number in re.findall(r"-?[\d.]+", text)]
        pixels = zip(numbers[::2], numbers[1::2])
        return view.to_world(
            [((u - x) / width * view.width, (v - y) / height * view.height) for u, v in pixels]
        )

    def close(drawn, true, within_m=0.02):
        return len(drawn) == len(true) and max(map(math.dist, drawn, true)) < within_m

    waypoints = [waypoint(step.bbox, step.rel) for step in episode.plan.steps]
    assert close(points(".pin.predicted", "transform"), waypoints)
    assert close(points(".shortest", "points"), [(x, z) for x, _, z in episode.shortest_path])
    assert close(points(".pin.start", "transform"), [episode.start_pose.point])
    stops = [points(f".walked[data-step='{n}']", "points")[-1] for n in range(1, len(waypoints) + 1)]
    floor = dataset.tour(episode.tour_id).floor()
    assert close(stops, [floor.nearest(point) for point in waypoints], within_m=0.21)

    decoded = """async (element) => {
        const picture = Object.assign(new Image(), {src: element.getAttribute("href")});
        await picture.decode();
        return picture.width / picture.height;
    }"""
    assert sheet.locator("image").evaluate(decoded) == pytest.approx(view.width / view.height, rel=0.01)
    expect(sheet.locator(".pin.true")).to_have_count(0)
    page.get_by_label("Reference chain").check()
    expect(sheet.locator(".pin.true")).to_have_count(len(waypoints))


def test_the_step_at_fault_is_marked_even_far_outside_the_house(visit, cast):
    page = visit(cast["astray"])
    expect(page.locator("#verdict")).to_contain_text("step 2 is off the floor")
    expect(page.locator(".steps tr.fault")).to_have_attribute("data-step", "2")
    pin = page.locator("#route .sheet .pin.fault.beyond")
    expect(pin).to_be_in_viewport()
    page.locator(".steps tr.fault").focus()
    expect(pin).to_have_class(re.compile(r"\blit\b"))
    expect(page.locator("#route .sheet .unwalked")).to_have_count(len(cast["astray"].plan.steps) - 2)


def test_the_maps_show_what_was_missed_or_why_there_is_none(visit, dataset, cast):
    page = visit(cast["markup"])
    first, second, *rest = dataset.tour(cast["markup"].tour_id).map().landmarks
    for side in ("true", "predicted"):
        expect(page.locator(f"#{side}-map rect.landmark")).to_have_count(2 + len(rest))
        wrong = page.locator(f"#{side}-map rect.unmatched").all_text_contents()
        assert [int(title.split()[0]) for title in wrong] == [first.id, second.id]
    expect(visit(cast["right"]).locator("#episode .sheet .unmatched")).to_have_count(0)
    expect(visit(cast["bad map"]).locator("#predicted-map")).to_contain_text("Unusable map")
    expect(page.locator("#map-text")).to_have_text("I cannot tell.")
    expect(visit(cast["missing"]).locator("#predicted-map")).to_contain_text("no map")


def test_a_models_text_stays_text(visit, results, cast):
    page = visit(cast["markup"])
    lines = map(json.loads, (results / "answers.jsonl").read_text().splitlines())
    line = next(line for line in lines if line["episode_id"] == cast["markup"].episode_id)
    assert page.locator("#plan-text").text_content() == line["plan_text"]
    assert page.locator("#map-text").text_content() == line["map_text"]
    assert page.locator("h1").text_content() == MARKUP
    page.locator("#predicted-map summary").click()
    for place in (".steps >> nth=0", "#predicted-map .outline", "#predicted-map svg", "#provenance"):
        expect(page.locator(place)).to_contain_text(MARKUP[:60])
    expect(page.locator("img")).to_have_count(0)
    expect(visit(cast["unasked"]).locator("#verdict")).to_contain_text(MARKUP)
    assert page.title().startswith("NavMind") and page.locator("img").count() == 0


def test_a_lone_surrogate_survives(visit, dataset, results, cast, tmp_path):
    episode, text = cast["endless"], "\n\ud83d \x00 \u2028 é"
    write_report(
        tmp_path / "report.html",
        dataset,
        [episode],
        {episode.episode_id: Prediction.model_construct(episode_id=episode.episode_id, plan_text=text)},
        read_jsonl(results / "episodes.jsonl", EpisodeResult),
        read_json(results / "metrics.json", Metrics).model_copy(update={"source": text}),
    )
    shown = visit(episode, folder=tmp_path).locator("#plan-text")
    assert shown.evaluate("pre => [...pre.textContent].map((c) => c.codePointAt(0))") == list(map(ord, text))


def test_of_megabytes_the_two_ends_are_kept(visit, cast):
    shown = visit(cast["endless"]).locator("#plan-text")
    text = shown.text_content()
    assert (
        text.startswith("\nIt begins and again") and text.endswith("again and ends.") and len(text) < 41_000
    )
    expect(shown.locator("mark")).to_contain_text("2,960,020 characters left out")


def test_a_narrow_window_needs_no_sideways_scrolling(visit, cast):
    page = visit(cast["markup"])
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator("#route .sheet svg")).to_have_attribute("viewBox", re.compile(r"^0 0 [23]\d\d "))
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
