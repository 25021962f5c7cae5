"""The server's page, as a user meets it in headless Chromium."""

import io
import json
import math
import shutil

import numpy as np
import pytest
from PIL import Image

from tests.api.test_place_contents import flat, near, world  # noqa: F401
from tests.evaluation.test_report import MARKUP, browser, expect  # noqa: F401
from tests.support.box_world import PAINT
from tests.support.short_tours import cut, routes_from, serving, tours_of

pytest.importorskip("fastapi", reason="needs the serve extra")
pytest.importorskip("python_multipart", reason="needs the serve extra")

import navmind

pytestmark = pytest.mark.slow

TOKEN = "open sesame"


@pytest.fixture
def url():
    with serving(token=TOKEN) as url:
        yield url


@pytest.fixture
def page(browser, url):  # noqa: F811
    """Whatever a test does there, the page must ask nothing of any other server, and throw nothing."""
    page = browser.new_page(viewport={"width": 1300, "height": 850})
    faults, requests = [], []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: "status of 4" in message.text or faults.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(url)
    yield page
    page.close()
    assert not faults and all(request.removeprefix("blob:").startswith(url) for request in requests)


def submit(page, form, **fields):
    for name, value in fields.items():
        page.fill(f"#{form} [name={name}]", value)
    page.click(f"#{form} button")


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@pytest.mark.parametrize("up", ["y", "z"])
def test_upload_watch_and_ask(page, url, dataset, tmp_path, up):
    tour = tours_of(dataset)[0]
    video, poses = cut(tour, tmp_path, z_up=up == "z")
    submit(page, "login", token="wrong")
    expect(page.locator("#fault")).to_contain_text("token")
    submit(page, "login", token=TOKEN)
    page.set_input_files("#tour [name=video]", poses)
    submit(page, "tour")
    expect(page.locator("#upload-fault")).to_contain_text("not a whole video")
    zips = {name: shutil.make_archive(tmp_path / name, "zip", tmp_path, name) for name in ("depth", "labels")}
    for name, path in {"video": video, "poses": poses, **zips}.items():
        page.set_input_files(f"#tour [name={name}]", path)
    page.select_option("#tour [name=up]", up)
    submit(page, "tour", time_offset="7.5")
    expect(page.locator("#upload-fault")).to_contain_text("its frames from 7.50")
    submit(page, "tour", time_offset="")
    expect(page.locator("#place")).to_be_visible()

    [place] = navmind.connect(url, token=TOKEN).places()
    expect(page.locator(".landmark")).to_have_count(len(place.map.landmarks))
    # The film plays, and the camera follows it. Frame 30 is shown from 7.5 s.
    before = page.locator(".camera").get_attribute("transform")
    page.evaluate("async () => { await video.play(); video.pause(); video.currentTime = 7.6; }")
    pose, camera = tour.poses()[30], page.locator(".camera")
    expect(camera).not_to_have_attribute("transform", before)
    own = pose if up == "y" else navmind.Pose(x=pose.x, y=-pose.z, z=pose.y, yaw=pose.yaw - 90)
    routes = routes_from(place, own)
    goal = max(routes, key=lambda goal: math.dist(routes[goal].origin, routes[goal].waypoints[-1]))

    page.check("[name=here]")
    submit(page, "ask", goal=goal)
    expect(page.locator("#steps li")).to_have_text(routes[goal].instructions)
    # On the screen +X runs right and NavMind's +Z down, in either frame.
    here, ahead, end = (
        centre(page.locator(part).last) for part in (".camera circle", ".camera path", ".stop")
    )
    assert math.dist(here, centre(page.locator(".stop.start"))) < 2
    x, v = routes[goal].waypoints[-1]
    for (right, down), (dx, dz), within_deg in (
        (end, (x - pose.x, (v if up == "y" else -v) - pose.z), 2),
        (ahead, (math.sin(math.radians(pose.yaw)), math.cos(math.radians(pose.yaw))), 20),
    ):
        turn = math.atan2(right - here[0], down - here[1]) - math.atan2(dx, dz)
        assert math.cos(turn) > math.cos(math.radians(within_deg))

    page.uncheck("[name=here]")
    start = next(words for words in routes if words != goal)
    submit(page, "ask", start=start)
    route = place.route(start, goal)
    expect(page.locator("#steps li")).to_have_text(route.instructions)
    expect(page.locator(".stop")).to_have_count(len(route.steps) + 1)
    submit(page, "ask", goal=MARKUP)
    expect(page.locator("#refusal")).to_contain_text("<img src=x.png")
    expect(page.locator(".stop")).to_have_count(0)


def test_a_memory_is_loaded_saved_and_deleted_and_its_labels_stay_text(page, dataset, tmp_path):
    memory = tmp_path / "<i>home.json"
    navmind.load_planner("world2mind").watch(*cut(tours_of(dataset)[0], tmp_path)).save(memory)
    fields = json.loads(memory.read_text())
    for instance in fields["scene"]["instances"]:
        instance["label"] = f"<img src=x> {instance['label']}"
    memory.write_text(json.dumps(fields))

    submit(page, "login", token=TOKEN)
    page.set_input_files("#memory input", memory)
    submit(page, "memory")
    expect(page.locator("#no-video")).to_be_visible()
    expect(page.locator("#places")).to_have_text("<i>home.json")
    expect(page.locator(".name").first).to_contain_text("<img src=x>")
    assert not page.locator("img, i").count()
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    with page.expect_download() as download:
        page.click("#export")
    assert json.loads(download.value.path().read_text()) == fields
    page.on("dialog", lambda dialog: dialog.accept())
    page.click("#delete")
    expect(page.locator("#chooser")).to_be_hidden()
    expect(page.locator("#tour")).to_be_visible()


def test_the_top_view_lies_under_its_outlines_and_is_never_mirrored(page, url, world, tmp_path):  # noqa: F811
    world.place.save(tmp_path / "home.json")
    navmind.connect(url, token=TOKEN).load(tmp_path / "home.json")
    submit(page, "login", token=TOKEN)
    expect(page.locator("#map image")).to_be_visible()
    page.wait_for_load_state("networkidle")
    shown = np.asarray(Image.open(io.BytesIO(page.screenshot())))
    sofa, bed, dresser = (
        np.array(centre(page.locator(".landmark", has_text=label))) for label in ("sofa", "bed", "dresser")
    )
    for label, outline in ("sofa", sofa), ("bed", bed):
        assert math.dist(np.argwhere(near(shown, PAINT[label])).mean(axis=0)[::-1], outline) < 20
    # From the sofa towards the bed, the dresser lies to the left.
    (right, down), (dresser_right, dresser_down) = bed - sofa, dresser - sofa
    assert right * dresser_down - down * dresser_right < 0
