"""The server's page, as a user meets it in headless Chromium and Firefox."""

import io
import json
import math
import re
import shutil
import threading
from contextlib import suppress
from itertools import combinations

import httpx
import numpy as np
import pytest
from PIL import Image

from tests.api.test_place_contents import flat, near, world  # noqa: F401
from tests.evaluation.test_report import BROWSERS, MARKUP, expect, playwright
from tests.serving.uploading import jobs, until
from tests.support.box_world import PAINT
from tests.support.short_tours import GIVE_UP_S, cut, routes_from, serving, tours_of

pytest.importorskip("fastapi", reason="needs the serve extra")
pytest.importorskip("python_multipart", reason="needs the serve extra")

import navmind
from navmind.api.top_view import WALL
from navmind.serving import endpoints

pytestmark = pytest.mark.slow

TOKEN = "open sesame"
# An error status, and the style that Playwright adds for a screenshot.
NO_FAULT = "Failed to load resource|style-src-elem"
PHONE = {"width": 360, "height": 700}
# That channel drives an ordinary Firefox, through WebDriver BiDi. Its downloads' panel would take the focus.
FIREFOX = {"channel": "moz-firefox", "firefox_user_prefs": {"browser.download.alwaysOpenPanel": False}}
ENGINES = {"chromium": (BROWSERS, {}), "firefox": (("firefox-esr", "firefox"), FIREFOX)}


class Boxes:
    """A planner whose map has landmarks and regions alone, as a language model's has."""

    map = {
        "regions": [
            {"id": 0, "label": "lounge", "landmarks": [0]},
            {"id": 1, "label": "bedroom", "landmarks": [1]},
        ],
        "landmarks": [
            {"id": 0, "label": "sofa", "bbox": [0, 2, 0, 1]},
            {"id": 1, "label": "bed", "bbox": [5, 7, 3, 5]},
        ],
    }

    def map_tour(self, recording):
        return self

    def plan(self, queries):
        return [[(1, 1.5), (4.5, 4)] for _ in queries]


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module", params=ENGINES)
def browser(request, downloads):
    names, options = ENGINES[request.param]
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip(f"none of {', '.join(names)} is on the PATH")
    expect.set_options(timeout=60_000)  # only a failing test waits this long
    with playwright.sync_playwright() as driver:
        browser = getattr(driver, request.param).launch(
            executable_path=program, downloads_path=downloads, **options
        )
        try:
            browser.new_page().close()
        except playwright.Error as error:
            if "unknown command" not in error.message:
                raise
            pytest.skip(f"this Playwright is too new for {program}: {error.message.splitlines()[0]}")
        yield browser


@pytest.fixture
def url():
    with serving() as url:
        yield url


@pytest.fixture
def page(browser):
    """Whatever a test does there, the page must ask nothing of any other machine, and throw nothing."""
    page = browser.new_page(viewport={"width": 1300, "height": 850})
    faults, requests = [], []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    page.close()
    assert not [fault for fault in faults if not re.search(NO_FAULT, fault)]
    assert all(re.match(r"data:|(blob:)?http://127\.0\.0\.1:", one) for one in requests)


@pytest.fixture
def homes(url, house_memory, memory):
    """Two places on the server. The first is the house."""
    return [navmind.connect(url).load(path) for path in (house_memory, memory)]


@pytest.fixture
def at_home(page, url, homes):
    page.goto(url)
    expect(page.locator("#place")).to_be_visible()
    return page


@pytest.fixture
def hold(monkeypatch):
    """Makes the next call of one of the server's functions wait. Gives its start's event, and its release."""
    released = threading.Event()

    def hold(owner, name):
        real, entered, finished = getattr(owner, name), threading.Event(), threading.Event()

        def held(*arguments):
            monkeypatch.setattr(owner, name, real)
            entered.set()
            assert released.wait(GIVE_UP_S)
            try:
                return real(*arguments)
            finally:
                finished.set()

        monkeypatch.setattr(owner, name, held)
        return entered, lambda: (released.set(), finished.wait(GIVE_UP_S))

    yield hold
    released.set()


def submit(page, form, **fields):
    for name, value in fields.items():
        page.fill(f"#{form} [name={name}]", value)
    page.click(f"#{form} .primary")


def add(page, paths, **fields):
    expect(page.locator("#adding")).to_be_visible()
    page.evaluate("adding.open = settings.open = true")
    page.set_input_files("#files", paths)
    expect(page.locator("#gathered")).to_be_visible()
    submit(page, "upload", **fields)


def zip_of(folder, to):
    return shutil.make_archive(to / folder.name, "zip", folder)


def press(page, words):
    page.locator(f"#jobs button:text-is('{words}'):visible").click()


def settle(page):
    """A round trip to the server, after which an answer that was sent before it has had its effect."""
    page.evaluate(
        "fetch('v1/info').then((answer) => answer.text()).then(() => new Promise(requestAnimationFrame))"
    )


def read_if_there(path):
    """A browser renames a download when it is whole."""
    with suppress(FileNotFoundError):
        return path.read_bytes()


def centre(locator):
    locator.wait_for()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def shape(page, kind, title):
    return page.locator(f"#map > .{kind}", has_text=re.compile(f"^{title}"))


def shown_name(page):
    return page.locator("#places option:checked")


def colliding(page, selector):
    boxes = page.eval_on_selector_all(
        selector, "(all) => all.map((one) => one.getBBox()).map((b) => [b.x, b.y, b.width, b.height])"
    )
    assert len(boxes) > 3
    return [
        (a, b)
        for a, b in combinations(boxes, 2)
        if all(a[i] < b[i] + b[i + 2] and b[i] < a[i] + a[i + 2] for i in (0, 1))
    ]


@pytest.mark.parametrize("up", ["y", "z"])
def test_upload_watch_and_ask(page, url, dataset, tmp_path, up):
    tour = tours_of(dataset)[0]
    video, poses = cut(tour, tmp_path, z_up=up == "z")
    page.goto(url)
    expect(page.locator("#not-kept")).to_be_visible()
    page.evaluate("settings.open = true")
    page.select_option("[name=up]", up)
    add(page, [video, poses, *(zip_of(tmp_path / name, tmp_path) for name in ("depth", "labels"))])
    expect(page.locator("#place")).to_be_visible()
    expect(shown_name(page)).to_contain_text("Tour of")

    [place] = navmind.connect(url).places()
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
        centre(page.locator(part).last) for part in (".camera circle", ".camera path", ".stop circle")
    )
    assert math.dist(here, centre(page.locator(".stop.start circle"))) < 2
    x, v = routes[goal].waypoints[-1]
    for (right, down), (dx, dz), within_deg in (
        (end, (x - pose.x, (v if up == "y" else -v) - pose.z), 5),
        (ahead, (math.sin(math.radians(pose.yaw)), math.cos(math.radians(pose.yaw))), 20),
    ):
        turn = math.atan2(right - here[0], down - here[1]) - math.atan2(dx, dz)
        assert math.cos(turn) > math.cos(math.radians(within_deg))

    page.uncheck("[name=here]")
    start = next(words for words in routes if words != goal)
    submit(page, "ask", start=start)
    route = place.route(start, goal)
    expect(page.locator("#steps li")).to_have_text(route.instructions)
    expect(page.locator("#reading")).to_have_text(route.reading)
    expect(page.locator(".stop")).to_have_count(len(route.steps) + 1)
    submit(page, "ask", goal=MARKUP)
    expect(page.locator("#refusal")).to_contain_text("<img src=x.png")
    expect(page.locator(".stop")).to_have_count(0)


def test_a_folder_is_dropped_or_chosen(page, url, browser, files, local):
    if browser.browser_type.name != "chromium":
        pytest.skip("Playwright can give a folder only to Chromium")
    page.goto(url)
    x, y = centre(page.locator("#zone"))
    dragged = {"items": [], "files": [str(files[0].parent)], "dragOperationsMask": 1}
    browser_side = page.context.new_cdp_session(page)
    for step in "dragEnter", "dragOver", "drop":
        browser_side.send("Input.dispatchDragEvent", {"type": step, "x": x, "y": y, "data": dragged})
    count = sum(path.is_file() for path in files[0].parent.rglob("*"))
    expect(page.locator("#chosen")).to_contain_text(f"walk/ ({count} files")
    page.click("#clear")
    expect(page.locator("#gathered")).to_be_hidden()
    page.set_input_files("#folder", files[0].parent)
    expect(page.locator("#chosen")).to_contain_text(f"walk/ ({count} files")
    submit(page, "upload")
    expect(shown_name(page)).to_have_text("walk")
    assert navmind.connect(url).places()[0].map == local.map


def test_what_is_missing_or_wrong_is_told_in_the_pages_words_and_the_files_are_kept(
    page, url, files, tmp_path
):
    video, poses = files
    page.goto(url)
    add(page, [video], name="Home", time_offset="7.5")
    failure = page.locator("#jobs .failed span")
    expect(failure).to_contain_text(re.compile("poses.*intrinsics", re.DOTALL))
    press(page, "Change and try again")
    expect(page.locator("#chosen")).to_contain_text("video.mp4")
    expect(page.locator("[name=time_offset]")).to_have_value("7.5")

    layers = [zip_of(video.with_name(name), tmp_path) for name in ("depth", "labels")]
    add(page, [poses, *layers], time_offset="", depth_units="1")
    expect(failure).to_contain_text("“Depth units in a metre” sets it")
    assert "--" not in failure.inner_text()
    press(page, "Change and try again")
    expect(page.locator("#map-it")).to_be_focused()
    submit(page, "upload", depth_units="")
    expect(shown_name(page)).to_have_text("Home")

    advice = "They do if you give --pose-of opengl and give --invert-poses and give --depth-units 5000."
    assert page.evaluate("async (text) => (await import('/page/upload.js')).inPageWords(text)", advice) == (
        "They do if you set “A pose is of” to “a camera, −z forward” and tick “The poses are world to "
        "camera” and set “Depth units in a metre” to 5000."
    )


def test_a_job_outlasts_a_reload_and_leaves_the_place_on_show(at_home, url, homes, files, pause, tmp_path):
    page = at_home
    add(page, [zip_of(files[0].parent, tmp_path)])
    expect(page.locator("#jobs span")).to_have_text("Mapping")
    page.reload()
    expect(page.locator("#jobs li")).to_contain_text("walk")
    expect(page.locator("#jobs progress")).to_have_attribute("value", re.compile(r"0\.\d"))
    submit(page, "ask", start="the sofa", goal="the bed")
    expect(page.locator("#steps li").first).to_be_visible()
    pause.released.set()
    expect(page.locator("#places option")).to_have_count(3)
    expect(shown_name(page)).to_have_text(homes[0].name)
    expect(page.locator("#steps li").first).to_be_visible()
    expect(page.locator("#plan")).to_be_focused()
    press(page, "Open")
    expect(page.locator("#tour")).to_be_visible()
    expect(shown_name(page)).to_have_text("walk")
    expect(page.locator("#places")).to_be_focused()


def test_cancel_stops_a_job(page, url, files, pause, tmp_path):
    page.goto(url)
    add(page, [zip_of(files[0].parent, tmp_path)])
    expect(page.locator("#jobs span")).to_have_text("Mapping")
    assert pause.reached.wait(GIVE_UP_S)
    expect(page.locator("#jobs button:text-is('Cancel')")).to_be_focused()
    press(page, "Cancel")
    expect(page.locator("#jobs li")).to_have_count(0)
    expect(page.locator("#add")).to_be_focused()
    until(lambda: not jobs(url))


def test_a_memory_is_dropped_renamed_saved_and_deleted_and_its_words_stay_text(
    page, house_memory, downloads, tmp_path
):
    fields = json.loads(house_memory.read_text())
    for instance in fields["scene"]["instances"]:
        instance["label"] = f"<img src=x> {instance['label']}"
    (tmp_path / "<i>broken").mkdir()
    (tmp_path / "<i>broken" / "memory.json").touch()
    with serving(store=tmp_path) as url:
        page.goto(url)
        expect(page.locator("#causes")).to_contain_text("<i>broken/place.json")
        expect(page.locator("#not-kept")).to_be_hidden()
        page.evaluate(
            """(text) => {
                const dataTransfer = new DataTransfer();
                dataTransfer.items.add(new File([text], "<i>home.place.json"));
                zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
            }""",
            json.dumps(fields),
        )
        expect(page.locator("#chosen")).to_contain_text("<i>home")
        submit(page, "upload")
        expect(shown_name(page)).to_have_text("<i>home")
        expect(page.locator(".name.of-object").first).to_contain_text("<img src=x>")
        expect(page.locator("#tour")).to_be_hidden()

        page.once("dialog", lambda dialog: dialog.accept(MARKUP))
        page.click("#rename")
        expect(shown_name(page)).to_have_text(MARKUP)
        expect(page.locator("#rename")).to_be_focused()
        [place] = navmind.connect(url).places()
        assert place.name == MARKUP and not page.locator("img, i").count()
        page.set_viewport_size(PHONE)
        settle(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

        saved, earlier = httpx.get(f"{url}/v1/places/{place.id}/memory").content, set(downloads.iterdir())
        page.click("#export")
        until(lambda: settle(page) or saved in map(read_if_there, set(downloads.iterdir()) - earlier))
        page.once("dialog", lambda dialog: dialog.accept())
        page.click("#delete")
        expect(page.locator("#chooser")).to_be_hidden()
        expect(page.locator("#add")).to_be_focused()
        expect(page.locator("#zone")).to_be_visible()


def test_the_top_view_lies_under_its_outlines_and_is_never_mirrored(page, url, world, tmp_path):  # noqa: F811
    world.place.save(tmp_path / "home.json")
    navmind.connect(url).load(tmp_path / "home.json")
    page.goto(url)
    expect(page.locator("#map .ground")).to_be_visible()
    page.evaluate(
        "document.querySelectorAll('.room').forEach((room) => room.remove())"
    )  # for the true colours
    settle(page)
    shown = np.asarray(Image.open(io.BytesIO(page.screenshot())))
    sofa, bed, dresser = (
        np.array(centre(shape(page, "object", label))) for label in ("sofa", "bed", "dresser")
    )
    for label, outline in ("sofa", sofa), ("bed", bed):
        assert math.dist(np.argwhere(near(shown, PAINT[label])).mean(axis=0)[::-1], outline) < 20
    # From the sofa towards the bed, the dresser lies to the left.
    (right, down), (dresser_right, dresser_down) = bed - sofa, dresser - sofa
    assert right * dresser_down - down * dresser_right < 0


def test_the_map_has_walls_and_rooms_in_the_colours_of_its_key(at_home, house):
    page = at_home
    expect(page.locator("#rooms button")).to_contain_text([room.label for room in house.rooms])
    fills = page.eval_on_selector_all(".room", "(all) => all.map((one) => getComputedStyle(one).fill)")
    keys = page.eval_on_selector_all(
        "#rooms button", "(all) => all.map((one) => getComputedStyle(one, '::before').backgroundColor)"
    )
    assert fills == keys and len(set(fills)) == len(house.rooms) > 1
    settle(page)
    shown = np.asarray(Image.open(io.BytesIO(page.locator("#map").screenshot())))
    assert near(shown, WALL, 2).mean() > 0.01
    for fill in fills:
        assert near(shown, list(map(int, re.findall(r"\d+", fill))), 45).mean() > 0.05


def test_on_a_phone_names_keep_their_size_and_cover_nothing(at_home, house):
    page = at_home
    assert not colliding(page, "#map .name")
    page.set_viewport_size(PHONE)
    submit(page, "ask", start="the stool", goal="the sofa")
    expect(page.locator(".letter")).to_have_count(4)
    assert not colliding(page, "#map :is(.name, .pin text)")
    expect(page.locator(".name.of-room")).to_have_count(len(house.rooms))
    assert min(name.bounding_box()["height"] for name in page.locator(".name").all()) >= 10
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_clicks_on_the_map_choose_the_start_and_then_the_goal(at_home, house):
    page, sofa = at_home, next(thing for thing in house.objects if thing.label == "sofa")
    page.mouse.click(*centre(shape(page, "object", "sofa")))
    expect(page.locator("[name=start]")).to_have_value(f"#{sofa.id}")
    room = house.rooms[-1]
    page.mouse.click(*centre(page.locator(".name.of-room").last))
    expect(page.locator("[name=goal]")).to_have_value(f"room #{room.id}")
    expect(page.locator("#steps li")).to_have_text(
        house.route(f"#{sofa.id}", f"room #{room.id}").instructions
    )

    page.check("[name=end][value=start]")
    page.locator("#rooms button").first.click()
    expect(page.locator("#steps li")).to_have_text(
        house.route(f"room #{house.rooms[0].id}", f"room #{room.id}").instructions
    )


def test_candidates_have_images_light_up_on_the_map_and_plan(at_home, house):
    page = at_home
    with pytest.raises(navmind.NoRoute) as refusal:
        house.route("the armchair", "the bed")
    second = refusal.value.candidates[1]
    submit(page, "ask", start="the armchair", goal="the bed")
    expect(page.locator("#refusal")).to_have_text("'the armchair' fits 2 things. Choose one of these.")
    expect(page.locator("#candidates img")).to_have_count(2)
    expect(page.locator("#candidates img").last).to_have_js_property("naturalWidth", 128)
    button = page.locator("#candidates button").last
    expect(button).to_contain_text(second.description)
    button.hover()
    own = centre(shape(page, "object", f"armchair #{second.object}$"))
    assert math.dist(centre(page.locator(".candidate.lit")), own) < 3
    page.evaluate("dispatchEvent(new Event('resize'))")  # as a phone does when it scrolls
    expect(page.locator(".candidate.lit")).to_have_count(1)
    button.click()
    expect(page.locator("#steps li")).to_have_text(house.route(second.words, "the bed").instructions)
    expect(page.locator("#plan")).to_be_focused()
    expect(page.locator(".candidate, #candidates button")).to_have_count(0)
    expect(page.locator("#refusal")).to_be_empty()


def test_with_no_colours_a_candidate_shows_its_piece_of_the_map(page, url, house_memory, tmp_path):
    (tmp_path / "old.json").write_text(json.dumps(json.loads(house_memory.read_text()) | {"cloud": None}))
    navmind.connect(url).load(tmp_path / "old.json")
    page.goto(url)
    submit(page, "ask", start="the armchair", goal="the bed")
    expect(page.locator("#candidates svg .ground")).to_have_count(2)


def test_every_suggestion_and_every_thing_to_click_gives_a_route(at_home, homes):
    page = at_home
    suggestions = page.eval_on_selector_all("#suggestions option", "(all) => all.map((one) => one.value)")
    assert len(suggestions) > 5
    for words in suggestions:
        submit(page, "ask", start="the book" if words == "the sofa" else "the sofa", goal=words)
        expect(page.locator("#steps li").first).to_be_visible()
    for title in page.locator(".object").all_text_contents():
        assert homes[0].route("the sofa" if "sofa" not in title else "the bed", title.split()[-1]).steps


def test_a_map_with_no_rooms_shows_its_landmarks_by_region(page, files):
    with serving(planner_name=f"{__name__}:Boxes") as url:
        navmind.connect(url).watch(*files)
        page.goto(url)
        expect(page.locator("#rooms span")).to_have_text(["lounge", "bedroom"])
        for label in "sofa", "bed":
            page.mouse.click(*centre(shape(page, "landmark", label)))
        expect(page.locator("[name=goal]")).to_have_value("the bed")
        expect(page.locator("#steps li")).to_have_count(1)


def test_a_link_to_a_deleted_place_opens_no_other(page, url, homes):
    homes[1].delete()
    page.goto(f"{url}/#{homes[1].id}")
    for _ in "as the page loads", "and once it is open":
        expect(page.locator("#fault")).to_contain_text("not on the server")
        expect(page.locator("#place")).to_be_hidden()
        expect(page.locator("#delete")).to_be_hidden()
        page.select_option("#places", homes[0].id)
        expect(page.locator("#place")).to_be_visible()
        expect(page.locator("#fault")).to_be_empty()
        page.evaluate("(id) => (location.hash = id)", homes[1].id)


@pytest.mark.parametrize("goal", ["the bed", "the unicorn"], ids=["route", "refusal"])
def test_a_late_answer_does_not_show_under_the_next_place(at_home, homes, hold, goal):
    page, (entered, finish) = at_home, hold(navmind.Place, "route")
    submit(page, "ask", start="the sofa", goal=goal)
    assert entered.wait(GIVE_UP_S)
    page.select_option("#places", homes[1].id)
    expect(page.locator("#place")).to_be_visible()
    finish()
    settle(page)
    for part in "#steps", "#refusal", "#reading":
        expect(page.locator(part)).to_be_empty()


def test_an_old_error_goes_with_the_next_action(at_home):
    page = at_home
    submit(page, "ask", start="the sofa", goal="the unicorn")
    expect(page.locator("#refusal")).to_contain_text("unicorn")
    expect(page.locator("#plan")).to_be_focused()
    page.click("#add")
    submit(page, "upload")
    expect(page.locator("#upload-fault")).to_contain_text("files first")
    expect(page.locator("#refusal")).to_be_empty()
    page.fill("[name=goal]", "the bed")
    expect(page.locator("#upload-fault")).to_be_empty()


def test_delete_while_a_place_loads_deletes_that_place(at_home, url, homes, hold):
    page, (entered, finish) = at_home, hold(endpoints, "make_layout")
    page.select_option("#places", homes[1].id)
    assert entered.wait(GIVE_UP_S)
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#delete")
    expect(page.locator("#places")).to_be_focused()
    finish()
    settle(page)
    assert [place.id for place in navmind.connect(url).places()] == [homes[0].id]
    expect(page.locator("#fault")).to_be_empty()
    expect(page.locator("#place")).to_be_hidden()
    expect(page.locator("#loading")).to_be_hidden()


def test_a_token_is_asked_for_checked_and_kept_over_a_reload(page, house_memory):
    with serving(token=TOKEN) as url:
        page.goto(url)
        for token, cause in ("open’sesame", "this one has ’"), ("wrong", "token is missing or wrong"):
            submit(page, "login", token=token)
            expect(page.locator("#fault")).to_contain_text(cause)
        submit(page, "login", token=TOKEN)
        expect(page.locator("#add")).to_be_focused()
        add(page, [house_memory])
        expect(page.locator("#place")).to_be_visible()
        page.reload()
        expect(page.locator("#place")).to_be_visible()
        expect(page.locator("#login")).to_be_hidden()
    submit(page, "ask", start="the sofa", goal="the bed")
    expect(page.locator("#refusal")).to_have_text("The server does not answer.")
