"""``serve --store``: places that outlast the server."""

import errno
import json
import os
import re
import signal
import subprocess
import sys
import threading

import httpx
import pytest

pytest.importorskip("fastapi", reason="needs the serve extra")
pytest.importorskip("python_multipart", reason="needs the serve extra")

import navmind
from navmind import InputError
from navmind.cli.main import main
from tests.serving.uploading import contents, jobs, outcome, post, until
from tests.support.paths import ROOT
from tests.support.short_tours import routes_from, serving

pytestmark = pytest.mark.slow


class Stuck:
    """A detector that never answers."""

    def categories(self, wanted):
        return ["sofa"]

    def detect(self, rgb, frame, categories):
        threading.Event().wait()


def everything(url):
    """All that the server gives of each place, in order."""
    places = httpx.get(f"{url}/v1/places").json()
    parts = ("map", "layout", "memory", "video")
    return [
        (one, [httpx.get(f"{url}/v1/places/{one['id']}/{part}").content for part in parts]) for one in places
    ]


def test_a_server_killed_in_the_middle_of_a_mapping_loses_no_place(
    files, memory, start, routes, tmp_path, capsys
):
    store = tmp_path / "store"
    with serving(store=store) as url:
        assert httpx.get(f"{url}/v1/info").json()["keeps_places"]
        navmind.connect(url).watch(*files).rename("Home")
    command = ["serve", "--planner", "world2mind", "--port", "0", "--store", str(store)]
    arguments = [sys.executable, "-m", "navmind", *command, "--masks-from", f"{__name__}:Stuck"]
    with subprocess.Popen(arguments, cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
            planner = navmind.connect(url)
            deleted, renamed = planner.load(memory), planner.load(memory)
            deleted.delete()
            renamed.rename("图 <b>/..")
            before = everything(url)
            job = post(url, contents(files[0].parent)).json()["id"]
            until(lambda: jobs(url)[job]["stage"] == "Mapping")
            assert main(command) == 2 and "another command is writing it" in capsys.readouterr().err
            assert list(store.rglob("poses.csv"))
        finally:
            server.kill()
    assert server.returncode == -signal.SIGKILL

    with subprocess.Popen(arguments, cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
            places = navmind.connect(url).places()
            assert [place.name for place in places] == ["Home", "图 <b>/.."]
            assert everything(url) == before and routes_from(places[0], start) == routes
            assert json.loads(before[0][1][1])["video_poses"] and b"ftyp" in before[0][1][3]
            assert not httpx.get(f"{url}/v1/info").json()["unloaded"] and not list(store.rglob("poses.csv"))
        finally:
            server.kill()


def test_places_that_cannot_be_loaded_are_reported_and_left_alone(files, memory, tmp_path, caplog):
    with serving(store=tmp_path) as url:
        planner = navmind.connect(url)
        cut, foreign, nameless, sound = (planner.load(memory).id for _ in range(4))
        silent = planner.watch(*files).id
    (tmp_path / cut / "memory.json").write_bytes(memory.read_bytes()[:999])
    (tmp_path / foreign / "memory.json").write_text(
        json.dumps(json.loads(memory.read_text()) | {"planner": "X"})
    )
    (tmp_path / nameless / "place.json").unlink()
    (tmp_path / silent / "preview.mp4").unlink()
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)

    with serving(store=tmp_path) as url:
        assert [place.id for place in navmind.connect(url).places()] == [sound]
        unloaded = httpx.get(f"{url}/v1/info").json()["unloaded"]
        causes = {
            nameless: "place.json",
            cut: "Invalid JSON",
            foreign: "another planner",
            silent: "preview.mp4",
        }
        assert len(unloaded) == len(causes)
        for told, (id, cause) in zip(unloaded, causes.items()):
            assert told.startswith(id) and cause in told and told in caplog.text
            assert httpx.delete(f"{url}/v1/places/{id}").status_code == 404
    assert contents(tmp_path) == before


def test_a_write_that_fails_or_is_refused_changes_nothing(memory, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with serving(store=tmp_path) as url:
        place = navmind.connect(url).load(memory)
        before = contents(tmp_path)
        for name in " ", "x" * 101:
            with pytest.raises(InputError, match="name: String should have"):
                place.rename(name)
        monkeypatch.setattr(os, "fsync", full)
        assert "disk is full" in outcome(url, {"home.json": memory.read_bytes()})["error"]
        with pytest.raises(InputError, match="disk is full"):
            place.rename("Home")
        assert [one.name for one in navmind.connect(url).places()] == [place.name]
    assert contents(tmp_path) == before


def test_a_file_is_no_store(memory, capsys):
    assert main(["serve", "--planner", "world2mind", "--port", "0", "--store", str(memory)]) == 2
    assert "a file stands where a folder is needed" in capsys.readouterr().err
