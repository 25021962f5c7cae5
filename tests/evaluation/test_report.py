"""report.html, as a reader meets it in headless Chromium."""

import json
import math
import re
import shutil
from itertools import combinations

import pytest

from navmind.cli.main import main
from navmind.core.files import read_json, read_jsonl
from navmind.core.geometry import waypoint
from navmind.evaluation import glossary
from navmind.evaluation.report.page import write_report
from navmind.evaluation.results import Metrics, Protocol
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
    roles = ("blocked", "astray", "markup", "endless", "unasked", "missing", "bad map", "right", "bad step")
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
    goal = cast["right"].plan.goal
    near_miss = cast["right"].plan.model_copy(
        update={"goal": goal.model_copy(update={"bbox": shifted(goal.bbox, 0.75)})}
    )
    spoil("right", plan_text=plan_text(near_miss, "json"))
    spoil("endless", plan_text="\nIt begins" + " and again" * 300_000 + " and ends.", map_cut_off=True)
    spoil("unasked", plan_text=None, map_text=None, error=f"timed out {MARKUP}")
    bad_step = cast["bad step"].plan.model_dump()
    bad_step["steps"][1]["rel"] = "🧭 north"
    spoil("bad step", plan_text="🧭 Let me see.\n" * 5000 + json.dumps(bad_step) + "\nThat is all." * 5000)
    broken_map = dataset.tour(cast["bad step"].tour_id).map().model_dump()
    broken_map["landmarks"][2]["bbox"] = "nowhere"
    spoil("bad step", map_text=json.dumps(broken_map, indent=1))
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

    def go(episode=None, fragment="", folder=results, ready="#shown"):
        visited.add(url := (folder / "report.html").as_uri())
        page.goto(url + (f"#episode={episode.episode_id}" if episode else fragment))
        expect(page.locator(ready)).not_to_be_empty()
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


def rewritten(dataset, results, folder, episode, text, **changes):
    """A report of one episode, with another text and changes to its metrics."""
    write_report(
        folder / "report.html",
        dataset,
        [episode],
        {episode.episode_id: Prediction.model_construct(episode_id=episode.episode_id, plan_text=text)},
        read_jsonl(results / "episodes.jsonl", EpisodeResult),
        read_json(results / "metrics.json", Metrics).model_copy(update=changes),
    )
    return folder


def boxes(locator):
    return locator.evaluate_all(
        "all => all.map((one) => one.getBBox()).map((b) => [b.x, b.x + b.width, b.y, b.y + b.height])"
    )


def overlap(a, b):
    return a[0] < b[1] and b[0] < a[1] and a[2] < b[3] and b[2] < a[3]


def holds(a, b):
    return a[0] <= b[0] and b[1] <= a[1] and a[2] <= b[2] and b[3] <= a[3]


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

    assert counts(page.locator("#causes .apart tr:has(th)")) == {"network failure": 1}
    assert counts(page.locator("#causes tbody tr:has(th)")) == metrics["causes"]["overall"]
    assert page.locator(".stamp").all_text_contents() == ["incomplete"]
    facts = dict(zip(*(page.locator(f"#provenance {tag}").all_text_contents() for tag in ("dt", "dd"))))
    assert (facts["frames"], facts["temperature"], facts["split"]) == ("8", "0.25", "train")


def test_the_headline_is_success_beside_path_length(visit, results):
    page, overall = visit(), read_json(results / "metrics.json", Metrics).overall
    scores = [score.split()[0] for score in page.locator("#headline .score b").all_inner_texts()]
    assert scores == [f"{overall[key]:.1f}" for key in ("sr_strict", "spl_strict")]
    for words in ("Success mostly measures finding the goal", "Path length shows mapping"):
        expect(page.get_by_text(words)).to_be_in_viewport()
    assert (
        page.locator("#chart .spl_strict circle").count() == page.locator("#chart .sr_strict circle").count()
    )


def test_every_term_is_explained_with_the_limits_of_the_run(visit, dataset, results, cast, tmp_path):
    rules = Protocol(success_m=0.7, snap_m=0.9, strict_leg_m=4.5, strict_ratio=1.25, strict_slack_m=0.3)
    page = visit(folder=rewritten(dataset, results, tmp_path, cast["missing"], None, protocol=rules))
    groups = glossary.metric_groups(rules)
    terms = [glossary.SPLITS["train"], glossary.SETTINGS["MN"], *groups]
    for group in (*groups.values(), glossary.strata(), glossary.causes(rules)):
        terms += group.values()
    text = page.locator("body").inner_text()
    assert [words for term in terms for words in term if words not in text] == []
    keyed = {"train": glossary.SPLITS["train"], "MN": glossary.SETTINGS["MN"]}
    for group in keyed, *groups.values():
        assert [key for key, term in group.items() if f"{term.name} ({key})" not in text] == []
    for limit in ("within 0.7 m", "0.9 m off", "at most 4.5 m", "1.25 × the straight line + 0.3 m"):
        assert limit in text
    expect(page.locator("#cause")).to_have_text(glossary.causes(rules)["no answer"].meaning)


def test_the_marks_in_the_plot_and_the_steps_are_explained(visit, cast):
    text = " ".join(visit(cast["right"]).locator("body").inner_text().split())
    for words in (
        "Vertical lines are 95% intervals",
        "reference chain is the dataset's own plan",
        "# gives the number on the map of the landmark, or of the one that an object belongs to",
        "moved onto it, by at most 1 m",
    ):
        assert words in text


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
        "failure": ["astray", "endless", "missing", "bad step"],
    }.items():
        page.get_by_label("Outcome").select_option(outcome)
        assert listed(page) == ids(*roles)
    page.get_by_label("Cause").select_option("unparsable")
    expect(page.locator("[name=stratum] [value=long]")).to_have_text("long (2)")
    page.reload()
    expect_episode(page, *ids("endless"))
    assert listed(page) == ids("endless", "bad step")

    page.get_by_label("Path length").select_option("short")
    expect(page.locator("#episode")).to_have_text("No episode passes these filters.")
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#shown")).to_have_text("48 of 48 episodes")
    page.get_by_label("Search").fill(cast["right"].episode_id.upper())
    assert listed(page) == ids("right")

    page.locator("#causes tr", has_text="landmark not there").locator(".long a").click()
    expect_episode(page, *ids("astray"))
    assert listed(page) == ids("astray")


def test_one_choice_lists_all_that_the_headline_counts_as_failed(visit, results):
    page, long = visit(), read_json(results / "metrics.json", Metrics).long
    failed = round(long["n"] * (1 - long["sr_strict"] / 100))
    page.locator("[name=stratum]").select_option("long")
    page.get_by_label("Outcome").select_option(label=f"Fails the strict rule ({failed})")
    expect(page.locator("#shown")).to_have_text(f"{failed} of 48 episodes")
    assert page.locator("#list .badge.lenient").count() == page.locator("#list .badge.unasked").count() == 1
    chosen = listed(page)
    page.get_by_role("button", name="Clear").click()
    page.locator("#causes tfoot .long").get_by_text(str(failed)).click()
    expect(page.locator("#shown")).to_have_text(f"{failed} of 48 episodes")
    assert listed(page) == chosen


def test_back_and_forward_retrace_the_readers_choices(visit):
    page = visit()
    ids, layer, search = listed(page), page.get_by_label("Walkable floor"), page.get_by_label("Search")
    for id in (ids[1], ids[2], ids[2]):
        page.locator(f"#list [data-episode='{id}']").click()
        expect_episode(page, id)
    layer.check()
    search.press_sequentially("zzz")
    page.go_back()
    expect(search).to_have_value("")
    expect(layer).to_be_checked()
    page.go_back()
    expect(layer).not_to_be_checked()
    expect(page.locator("#route .sheet .walkable")).to_have_count(0)
    for move, id in ((page.go_back, ids[1]), (page.go_back, ids[0]), (page.go_forward, ids[1])):
        move()
        expect_episode(page, id)


def test_an_episodes_link_carries_the_filters_the_order_and_the_layers(visit):
    page = visit()
    page.locator("[name=stratum]").select_option("medium")
    page.get_by_label("Order").select_option("longest")
    ids = listed(page)
    page.locator(f"#list [data-episode='{ids[1]}']").click()
    expect_episode(page, ids[1])
    page.get_by_label("Reference chain").check()
    page.get_by_label("Walkable floor").check()
    link = page.get_by_role("link", name=ids[1]).get_attribute("href")
    assert page.url.endswith(link)

    page.goto("about:blank")
    expect_episode(visit(fragment=link), ids[1])
    assert listed(page) == ids
    expect(page.locator(".layers :checked")).to_have_count(2)
    expect(page.locator("#route .sheet .walkable")).to_have_count(1)


def test_reordering_shows_the_top_of_the_order_and_its_value(visit, dataset, cast):
    page, chosen = visit(cast["right"]), "#list [aria-selected=true]"
    shortest = min(dataset.episodes("train"), key=lambda episode: episode.geodesic_distance)
    page.get_by_label("Order").select_option("shortest")
    expect_episode(page, shortest.episode_id)
    assert page.locator("#list").evaluate("list => list.scrollTop") == 0
    expect(page.locator(f"{chosen} small")).to_have_text(f"path {shortest.geodesic_distance:.1f} m")
    page.get_by_label("Order").select_option("error")
    expect_episode(page, cast["right"].episode_id)
    expect(page.locator(f"{chosen} small")).to_have_text("error 0.75 m")


def test_the_focus_is_never_lost(visit, cast):
    page = visit()
    page.locator("#causes tr", has_text="unparsable").locator(".overall a").press("Enter")
    expect(page.locator("#list")).to_be_focused()
    page.keyboard.press("ArrowDown")
    expect_episode(page, cast["bad step"].episode_id)
    page.get_by_label("Whole floor").press("k")
    expect_episode(page, cast["endless"].episode_id)
    expect(page.get_by_label("Whole floor")).to_be_focused()
    page.locator("#link").press("j")
    expect(page.get_by_role("link", name=cast["bad step"].episode_id)).to_be_focused()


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
    ranked = sorted(lengths, key=lambda id: -lengths[id])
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
    # Each pin is tied to its point, from which it may have stepped aside.
    assert close(points(".tie", "points")[::2][: len(waypoints) + 1], [episode.start_pose.point, *waypoints])
    assert close(points(".shortest", "points"), [(x, z) for x, _, z in episode.shortest_path])
    ends = [tie.get_attribute("points").split()[1] for tie in sheet.locator(".tie").all()]
    discs = sheet.locator(".pin circle").all()
    assert [f"{c.get_attribute('cx')},{c.get_attribute('cy')}" for c in discs] == ends[: len(waypoints) + 1]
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


def test_waypoints_at_one_spot_all_show(visit, cast):
    page = visit(cast["right"])
    page.get_by_label("Reference chain").check()
    discs = boxes(page.locator("#route .sheet .pin"))
    assert len(discs) == 1 + 2 * len(cast["right"].plan.steps)
    assert min(math.dist(a[::2], b[::2]) for a, b in combinations(discs, 2)) >= discs[0][1] - discs[0][0]


@pytest.mark.parametrize("width", [1400, 360])
def test_names_cover_no_other_landmark_name_or_pin(visit, cast, width):
    page = visit(cast["right"])
    page.set_viewport_size({"width": width, "height": 900})
    page.get_by_label("True landmarks").check()  # which draws them anew
    for figure in ("#true-map", "#route"):
        sheet = page.locator(f"{figure} .sheet")
        landmarks, texts = sheet.locator("rect.landmark"), sheet.locator("svg > text")
        places = dict(zip((title.split()[0] for title in landmarks.all_text_contents()), boxes(landmarks)))
        names = dict(zip((text.split()[0] for text in texts.all_text_contents()), boxes(texts)))
        named = places.keys() & names.keys()
        assert len(named) > 0.9 * len(places) if figure == "#true-map" else named
        for id in named:
            assert not [
                box for box in places.values() if overlap(names[id], box) and not holds(box, places[id])
            ]
        for name in names.values():
            assert [
                box for box in [*names.values(), *boxes(sheet.locator(".pin"))] if overlap(name, box)
            ] == [name]


def test_a_landmark_beyond_the_picture_is_not_named_within_it(visit):
    page, beyond = visit(fragment="#order=shortest&layers=landmarks"), 0
    for id in listed(page)[:6]:
        page.locator(f"#list [data-episode='{id}']").click()
        expect_episode(page, id)
        sheet = page.locator("#route .sheet svg")
        frame = sheet.evaluate("({viewBox: {baseVal: view}}) => [0, view.width, 0, view.height]")
        landmarks = sheet.locator("rect.landmark")
        places = zip(landmarks.all_text_contents(), boxes(landmarks))
        hidden = {title.split()[0] for title, box in places if not overlap(box, frame)}
        assert not hidden & {text.split()[0] for text in sheet.locator(".name").all_text_contents()}
        beyond += len(hidden)
    assert beyond


def test_the_key_explains_the_waypoints_that_are_drawn(visit, cast):
    looks = """all => all.map(getComputedStyle).map(
        (style) => style.strokeDasharray === "none" ? `${style.fill} ${style.stroke}` : "dashed")"""
    for role, kinds in (("astray", 5), ("right", 3)):
        page = visit(cast[role])
        page.get_by_label("Reference chain").check()
        drawn = set(page.locator("#route .sheet .pin circle").evaluate_all(looks))
        assert set(page.locator("#route .key .pin circle:visible").evaluate_all(looks)) == drawn
        assert len(drawn) == kinds


def test_a_leg_has_the_lengths_that_its_reason_gives(visit, cast):
    page = visit(cast["blocked"])
    on_foot, *straight = re.findall(r"[\d.]+ m", page.locator("#verdict").inner_text())
    cells = page.locator(".steps tr.fault td").all_inner_texts()
    assert cells[-1] == on_foot and straight in ([], [cells[-2]])


def test_the_fault_in_an_answer_is_told_plainly_and_marked(visit, cast):
    page = visit(cast["bad step"])
    expect(page.locator("#verdict")).to_contain_text("step 2 has")
    mark = page.locator("#plan-text mark")
    assert json.loads(mark.text_content())["rel"] == "🧭 north"
    page.get_by_role("button", name="Show line 5,001").click()
    expect(mark).to_be_in_viewport()
    expect(page.locator("#plan-text .gap")).to_have_count(2)

    expect(page.locator("#map-text mark")).to_contain_text("nowhere")
    expect(visit(cast["right"]).locator("mark")).to_have_count(0)


def test_the_maps_show_what_was_missed_or_why_there_is_none(visit, dataset, cast):
    page = visit(cast["markup"])
    first, second, *rest = dataset.tour(cast["markup"].tour_id).map().landmarks
    for side in ("true", "predicted"):
        expect(page.locator(f"#{side}-map rect.landmark")).to_have_count(2 + len(rest))
        wrong = page.locator(f"#{side}-map rect.unmatched").all_text_contents()
        assert [int(title.split()[0]) for title in wrong] == [first.id, second.id]
    expect(page.get_by_text("nothing of that label")).to_be_visible()
    expect(visit(cast["right"]).locator("#episode .sheet .unmatched")).to_have_count(0)
    expect(page.get_by_text("nothing of that label")).to_be_hidden()
    expect(visit(cast["bad map"]).locator("#predicted-map")).to_contain_text("Unusable map")
    expect(page.locator("#map-text")).to_have_text("I cannot tell.")
    expect(visit(cast["endless"]).locator("#predicted-map")).to_contain_text("Unusable map: cut off")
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
    rewritten(dataset, results, tmp_path, episode, text, source=text)
    shown = visit(episode, folder=tmp_path).locator("#plan-text")
    assert shown.evaluate("pre => [...pre.textContent].map((c) => c.codePointAt(0))") == list(map(ord, text))


def test_of_megabytes_the_two_ends_are_kept(visit, cast):
    shown = visit(cast["endless"]).locator("#plan-text")
    text = shown.text_content()
    assert (
        text.startswith("\nIt begins and again") and text.endswith("again and ends.") and len(text) < 41_000
    )
    expect(shown.locator(".gap")).to_contain_text("2,960,020 characters left out")


# The elements whose words have less than WCAG's contrast of 4.5 with their ground, and the page's luminance.
FAINT_WORDS = """() => {
  const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3)
    .reduce((sum, value, i) => sum + [0.2126, 0.7152, 0.0722][i] * ((value / 255 + 0.055) / 1.055) ** 2.4, 0);
  const ground = (one) => {
    if (one.matches(".pin text")) return getComputedStyle(one.previousElementSibling).fill;
    const colour = getComputedStyle(one).backgroundColor;
    return colour.startsWith("rgba") ? ground(one.parentElement) : colour;
  };
  const hasWords = (one) => [...one.childNodes].some((node) => node.data?.trim()) && one.checkVisibility();
  const faint = [...document.querySelectorAll("body *")].filter(hasWords).filter((one) => {
    const ink = getComputedStyle(one)[one instanceof SVGElement ? "fill" : "color"];
    const [a, b] = [ink, ground(one)].map((colour) => luminance(colour) + 0.05);
    return Math.max(a / b, b / a) < 4.5;
  });
  return [faint.map((one) => one.outerHTML.slice(0, 100)), luminance(ground(document.body))];
}"""


def assert_readable_in_both_themes(page):
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        faint, luminance = page.evaluate(FAINT_WORDS)
        assert not faint and (luminance < 0.05 if scheme == "dark" else luminance > 0.8)


def test_the_report_is_readable_in_both_themes(visit, cast):
    for role in ("astray", "markup", "bad step"):
        assert_readable_in_both_themes(visit(cast[role]))


def test_a_probes_report_is_readable_in_both_themes(visit, tmp_path):
    items, answers = str(tmp_path / "items"), str(tmp_path / "answers.jsonl")
    for command in (
        ["generate", "largest-circle", "--out", items, "--sizes", "5", "--count", "1"],
        ["run", "--items", items, "--baseline", "largest-overall", "--limit", "1", "--out", answers],
        ["report", "--items", items, "--answers", answers, "--out", str(tmp_path)],
    ):
        assert main(["probe", *command]) == 0
    page = visit(folder=tmp_path, ready=".results >> nth=0")
    page.locator(".sample summary").first.click()
    assert_readable_in_both_themes(page)


def test_a_narrow_window_needs_no_sideways_scrolling(visit, cast):
    page = visit(cast["markup"])
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator("#route .sheet svg")).to_have_attribute("viewBox", re.compile(r"^0 0 [23]\d\d "))
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
