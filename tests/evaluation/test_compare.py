"""``navmind compare``, on results whose figures can be worked out by hand."""

import csv
import html
import json
import re
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from navmind.cli.main import main
from navmind.core.files import write_json, write_jsonl
from navmind.evaluation.results import Metrics, Protocol
from navmind.navigation.metrics import EpisodeResult, summarise

HOSTILE = (
    '=HYPERLINK("http://a.example";1) | <img src=x> [a](b) **c** _d_ $e^{2}$ \\input{f} 5% #&~ -- `g` &lt;'
)


def result(folder, wins, scenes=12, **changes):
    """Each scene has a short and a long episode. The short succeed; the long, in ``wins`` scenes."""
    episodes = [
        EpisodeResult(
            **{"episode_id": f"{scene}-{stratum}", "scene_id": str(scene), "tour_id": str(scene)},
            **{"difficulty": stratum, "geodesic_distance": length_m, "ne": 6 / (1 + wins)},
            sr_strict=100 * (stratum == "short" or scene < wins),
        )
        for scene in range(scenes)
        for stratum, length_m in (("short", 4), ("long", 14))
    ]
    fields = {
        "dataset_id": "abc123",
        "split": "test_seen",
        "source": folder.name,
        "gt_map": False,
        "missing": 0,
    }
    fields |= {"simulator": "embedded", "simulator_version": "1", "partial": False}
    write_jsonl(folder / "episodes.jsonl", episodes)
    write_json(folder / "metrics.json", Metrics(**summarise(episodes), **fields | changes))
    return folder


def compare(*arguments):
    return main(["compare", *map(str, arguments)])


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def rendered(path):
    page = (
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(path.read_text(encoding="utf-8"))
    )
    rows = [re.findall(r"<td[^>]*>(.*?)</td>", row) for row in page.split("<tr>")]
    return page, [row for row in rows if row]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    runs = [
        result(folder / "weak", 2),
        result(folder / "strong", 11, source=HOSTILE.replace(" | ", "\n|\t")),
        result(folder / "oracle", 3, gt_map=True, incomplete=True, network_failures=2),
    ]
    assert compare(*runs, "--out", folder / "out") == 0
    return folder / "out"


def test_the_table_has_the_papers_layout_and_ranks_each_setting_apart(out):
    weak, strong, oracle = rows_of(out / "table.csv")
    assert [(row["setting"], row["rank"]) for row in (weak, strong, oracle)] == [
        ("MN", "2"),
        ("MN", "1"),
        ("MN with GT-map", "1"),
    ]
    assert list(weak)[3:7] == ["overall_ne", "overall_sr_t", "overall_sr_p", "overall_spl"]
    assert (weak["overall_sr_strict"], weak["long_sr_strict"], weak["medium_ne"]) == (
        "58.3333",
        "16.6667",
        "",
    )
    assert float(weak["overall_sr_strict_low"]) < 58 < 59 < float(weak["overall_sr_strict_high"])

    page, rows = rendered(out / "table.md")
    assert page.count("<table>") == 3 and "oracle: Incomplete: 2 of 24 episodes" in page
    assert [rows[0][2], rows[1][2], rows[0][6], rows[1][6]] == [
        "2.00",
        "<strong>0.50</strong>",
        "58.3",
        "<strong>95.8</strong>",
    ]


def test_differences_are_from_the_first_result(out):
    found = {
        (row["model"][:2], row["stratum"], row["metric"]): row for row in rows_of(out / "differences.csv")
    }
    clear, unclear = found["'=", "long", "sr_strict"], found["or", "long", "sr_strict"]
    assert (clear["baseline"], clear["n"], clear["difference"]) == ("weak", "12", "75.0") and float(
        clear["low"]
    ) > 0
    assert float(unclear["low"]) < 0 < float(unclear["difference"])
    assert found["'=", "overall", "ne"]["difference"] == "-1.5"  # a number, so it gets no apostrophe
    _, rows = rendered(out / "differences.md")
    assert rows[3][6].startswith("<strong>+75.0 [") and rows[7][6].startswith("+8.3 [")


def test_a_name_stays_text_in_markdown_and_csv(out):
    assert rows_of(out / "table.csv")[1]["model"] == "'" + HOSTILE
    for name in ("table.md", "differences.md"):
        page, rows = rendered(out / name)
        assert HOSTILE in [html.unescape(row[0]) for row in rows] and not re.search(
            "<(img|a|em|code)\\b", page
        )


def test_a_name_stays_text_in_latex(out):
    row = next(line for line in (out / "table.tex").read_text().splitlines() if "HYPERLINK" in line)
    name, *figures = row.split(" & ")
    assert len(figures) == 1 + 4 * 6
    left = re.sub(r"\\text[a-z]+\{\}|\\[&%$#_{}]|\{[][*`]?\}", "", name)
    assert "inputf" in left and not set(left) & set("\\{}$&%#_^~<>|[]*`")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles(out):
    head = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (out / "paper.tex").write_text(head + r"\input{table}\input{differences}\end{document}")
    subprocess.run(["pdflatex", "-interaction=batchmode", "-halt-on-error", "paper.tex"], cwd=out, check=True)


def test_the_plot_comes_as_png_and_pdf(out):
    assert (out / "success_by_length.png").read_bytes().startswith(b"\x89PNG")
    assert (out / "success_by_length.pdf").read_bytes().startswith(b"%PDF")


def test_names_a_baseline_and_columns_can_be_chosen(tmp_path, capsys):
    runs = result(tmp_path / "a", 2), result(tmp_path / "b", 11, simulator="habitat") / "metrics.json"
    assert compare("--results", *runs, "--names", "A", "B", "--baseline", "B", "--columns", "sr_strict") == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "differences from B" in printed and "long -75.0 [" in printed and "SR_t" not in printed
    assert "Simulators differ: embedded 1, habitat 1" in printed


def test_spl_strict_stands_beside_the_headline(tmp_path, capsys):
    assert compare(result(tmp_path / "a", 2), result(tmp_path / "b", 11)) == 0
    assert len(re.findall(r"SR_strict↑ +SPL_strict↑", capsys.readouterr().out)) == 2


def test_a_result_from_before_a_metric_existed_is_compared_without_it(tmp_path):
    old = result(tmp_path / "old", 2)
    stored = json.loads((old / "metrics.json").read_text())
    for stratum in ("overall", "short", "medium", "long"):
        del stored[stratum]["landmark_precision"]
    (old / "metrics.json").write_text(json.dumps(stored))
    columns = "--columns", "sr_strict", "landmark_precision"
    assert compare(old, result(tmp_path / "new", 3), *columns, "--out", tmp_path / "out") == 0
    row = rows_of(tmp_path / "out" / "table.csv")[0]
    assert (row["overall_sr_strict"], row["overall_landmark_precision"]) == ("58.3333", "")


def test_no_differences_are_left_from_an_earlier_comparison(tmp_path):
    first, second, out = result(tmp_path / "a", 3), result(tmp_path / "b", 6), tmp_path / "out"
    assert compare(first, second, "--out", out) == 0 and len(list(out.glob("differences.*"))) == 3
    assert compare(first, "--out", out) == 0 and not list(out.glob("differences.*"))


def test_one_result_in_one_scene_gives_a_table_without_intervals(tmp_path, capsys):
    assert compare(result(tmp_path / "a", 0, scenes=1)) == 0
    printed = capsys.readouterr().out
    assert "No intervals" in printed and "50.0" in printed and "[" not in printed


@pytest.mark.parametrize(
    ("changes", "flags", "message"),
    [
        ({"dataset_id": "fff000"}, [], "its dataset is fff000, not abc123"),
        ({"split": "val"}, [], "its split is val, not test_seen"),
        ({"scenes": 5}, [], "different samples, of 10 and 24 episodes"),
        ({"protocol": Protocol(strict_leg_m=8)}, [], "different protocols"),
        ({"format_version": 99}, [], "version 99 is newer"),
        ({}, ["--names", "x"], "1 names for 2 results"),
        ({}, ["--names", "x", "x"], "2 results are named 'x'"),
        ({}, ["--baseline", "secnd"], "Did you mean second?"),
        ({}, ["--columns", "sr"], "sr_strict"),
        ({}, ["nowhere"], "nowhere is not a result"),
    ],
)
def test_what_cannot_be_paired_is_refused(tmp_path, capsys, changes, flags, message):
    runs = result(tmp_path / "first", 2), result(tmp_path / "second", 3, **changes)
    assert compare(*runs, *flags, "--out", tmp_path / "out") == 2
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_a_result_whose_files_disagree_is_refused(tmp_path, capsys):
    shutil.copy(result(tmp_path / "b", 3) / "episodes.jsonl", result(tmp_path / "a", 2))
    assert compare(tmp_path / "a") == 2
    assert "does not add up" in capsys.readouterr().err
