"""Sending files as the page does, and waiting for their job."""

import io
import time
import zipfile

import httpx

from tests.support.short_tours import GIVE_UP_S


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(archive := io.BytesIO(), "w", method) as writer:
        for name, data in members.items():
            writer.writestr(name, data)
    return archive.getvalue()


def contents(folder, prefix=""):
    """The files under a folder, by their paths."""
    files = filter(lambda path: path.is_file(), sorted(folder.rglob("*")))
    return {prefix + path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def post(url, members, **settings):
    files = [("files", member) for member in members.items()]
    return httpx.post(f"{url}/v1/jobs", files=files, data=settings, timeout=GIVE_UP_S)


def jobs(url):
    return {job["id"]: job for job in httpx.get(f"{url}/v1/jobs", timeout=GIVE_UP_S).json()}


def until(condition):
    deadline = time.monotonic() + GIVE_UP_S
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def ended(url, id):
    return until(lambda: (job := jobs(url)[id])["state"] in ("done", "failed") and job)


def outcome(url, members, **settings):
    return ended(url, post(url, members, **settings).raise_for_status().json()["id"])
