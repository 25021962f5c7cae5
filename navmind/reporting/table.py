"""Tables as Markdown, LaTeX, CSV and plain text. Whatever a name holds, it stays text in each."""

from __future__ import annotations

import csv
import io
import re
import textwrap
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple, Union

from tabulate import tabulate

from navmind.reporting.intervals import Interval

Value = Union[str, float, None]


class Heading(NamedTuple):
    """A column's title with a LaTeX form, and perhaps a group. Titles are never escaped."""

    text: str
    latex: str
    group: str = ""

    def __str__(self) -> str:
        return f"{self.group} {self.text}".strip()


class Cell(NamedTuple):
    """A right-aligned value that is not escaped. A plain string in a row is left-aligned and escaped."""

    text: str = "-"
    interval: str = ""
    bold: bool = False

    def __str__(self) -> str:
        return f"{self.text} {self.interval}".strip()


Row = Sequence[Union[str, Cell]]


class Table(NamedTuple):
    headings: Sequence[str | Heading]
    rows: Sequence[Row]
    caption: str = ""
    note: str = ""
    """More of the caption, which plain text leaves out."""


def number(value: float | None, interval: Interval | None = None, digits: int = 1, sign: str = "") -> Cell:
    """A rounded value with its interval. A ``sign`` of "+" marks positive values too."""

    def text(value: float) -> str:
        return f"{round(value, digits) + 0.0:{sign}.{digits}f}"

    ends = f"[{text(interval.low)}, {text(interval.high)}]" if interval else ""
    return Cell() if value is None else Cell(text(value), ends)


# The last three would start a link by themselves.
_MARKDOWN_MARKS = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|@", re.IGNORECASE)
_LATEX_MARKS = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    # After the end of a row these would be its options; the others form ligatures.
    **{mark: "{" + mark + "}" for mark in "[]*`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def grid(table: Table, style: str = "simple") -> str:
    """The headings and rows alone, unescaped, in one of tabulate's styles."""
    rows, titles = [list(map(str, row)) for row in table.rows], list(map(str, table.headings))
    return tabulate(rows, titles, style, disable_numparse=True, colalign=_sides(table))


def plain(table: Table, intervals: bool = True) -> str:
    """The table for a terminal. Each name in the first column is put above its rows, to save width."""
    rows = [[c if intervals or isinstance(c, str) else Cell(c.text) for c in row[1:]] for row in table.rows]
    titles, rule, *lines = grid(Table(table.headings[1:], rows)).splitlines()
    body = []
    for name, group in groupby(zip(table.rows, lines), key=lambda pair: str(pair[0][0])):
        body += [name, *(f"  {line}" for _, line in group)]
    return "\n".join([textwrap.fill(table.caption, 100), "", f"  {titles}", f"  {rule}", *body, ""])


def markdown(table: Table) -> str:
    rows = [[_markdown_cell(cell) for cell in row] for row in table.rows]
    caption = _markdown_cell(_whole_caption(table))
    return f"{caption}\n\n{grid(Table(table.headings, rows), 'pipe')}\n"


def _markdown_cell(cell: str | Cell) -> str | Cell:
    if isinstance(cell, str):
        return _MARKDOWN_MARKS.sub(r"\\\g<0>", cell)
    return Cell(f"**{cell}**") if cell.bold else cell


def _sides(table: Table) -> list[str]:
    return ["left" if isinstance(cell, str) else "right" for cell in table.rows[0]]


def _whole_caption(table: Table) -> str:
    return f"{table.caption} {table.note}".strip()


def latex(table: Table) -> str:
    """A LaTeX float that needs only booktabs and graphicx, and shrinks to the page if it must."""
    headings = [Heading(one, one) if isinstance(one, str) else one for one in table.headings]
    groups, rules, column = [], [], 1
    for group, members in groupby(heading.group for heading in headings):
        width = len(list(members))
        groups.append(rf"\multicolumn{{{width}}}{{c}}{{{group}}}")
        if group:
            rules.append(rf"\cmidrule(lr){{{column}-{column + width - 1}}}")
        column += width
    lines = [
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{_latex_cell(_whole_caption(table))}}}",
        r"\smallskip\setlength{\tabcolsep}{4pt}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join(side[0] for side in _sides(table))}}}",
        r"\toprule",
        *([_latex_row(groups), " ".join(rules)] if rules else []),
        _latex_row([heading.latex for heading in headings]),
        r"\midrule",
        *(_latex_row([_latex_cell(cell) for cell in row]) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _latex_row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _latex_cell(cell: str | Cell) -> str:
    if isinstance(cell, str):
        return re.sub("-(?=-)", "-{}", cell.translate(str.maketrans(_LATEX_MARKS)))
    text = "--" if cell.text == "-" else str(cell).replace("-", "$-$")
    return rf"\textbf{{{text}}}" if cell.bold else text


def csv_text(rows: Sequence[dict[str, Value]]) -> str:
    """Rows as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = io.StringIO()
    # All text is quoted, or a semicolon in it would start a new cell where that is the list separator.
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(rows[0])
    for row in rows:
        writer.writerow(
            f"'{value}" if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS) else value
            for value in row.values()
        )
    return text.getvalue()
