"""The manual names only pages, headings, files and flags that exist."""

import re

import pytest

from navmind.cli.main import main
from tests.support.paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text(page):
    return page.read_text(encoding="utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.+)", text(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', text(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@each_page
def test_source_files_exist(page):
    for name in re.findall(r"[` ](\w+/[\w/]+\.py)\b", text(page)):
        assert (ROOT / name).exists() or (ROOT / "navmind" / name).exists(), name


@each_page
def test_commands_have_their_flags(page, capsys):
    commands = r"^(?:\$ )?navmind ((?:probe |objectnav )?[\w-]+) ([^#\n]*)"
    for command, arguments in re.findall(commands, text(page).replace("\\\n", ""), re.MULTILINE):
        with pytest.raises(SystemExit):
            main([*command.split(), "--help"])
        flags = re.compile(r"--[\w-]+")
        assert set(flags.findall(arguments)) <= set(flags.findall(capsys.readouterr().out)), command
