"""Tables as Markdown, LaTeX, CSV and plain text. Whatever a name holds, it stays text in each."""

from __future__ import annotations

import csv
import io
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, Union

from tabulate import tabulate

Value = Union[str, float, None]


class Heading(NamedTuple):
    """Our own words, so they are not escaped."""

    text: str
    latex: str
    group: str = ""


class Figure(NamedTuple):
    """A cell of our own making. A plain string is someone else's text."""

    text: str
    bold: bool = False


@dataclass(frozen=True)
class Table:
    caption: str
    headings: list[Heading]
    rows: list[list[str | Figure]]
    on_bold: str = ""
    """The end of the caption, in the forms that have bold type."""

    @property
    def titles(self) -> list[str]:
        return [f"{heading.group} {heading.text}".strip() for heading in self.headings]

    @property
    def sides(self) -> list[str]:
        return ["left" if isinstance(cell, str) else "right" for cell in self.rows[0]]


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


def plain(table: Table) -> str:
    """A name stands once, above its rows, so that a long one does not widen the table."""
    rows = [[cell if isinstance(cell, str) else cell.text for cell in row] for row in table.rows]
    grid = tabulate(
        [row[1:] for row in rows], table.titles[1:], disable_numparse=True, colalign=table.sides[1:]
    )
    titles, rule, *lines = grid.splitlines()
    body = []
    for name, group in groupby(zip(rows, lines), key=lambda pair: pair[0][0]):
        body += [name, *(f"  {line}" for _, line in group)]
    return "\n".join([textwrap.fill(table.caption, 100), "", f"  {titles}", f"  {rule}", *body, ""])


def markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return _MARKDOWN_MARKS.sub(r"\\\g<0>", text)

    rows = [
        [
            escaped(cell) if isinstance(cell, str) else f"**{cell.text}**" if cell.bold else cell.text
            for cell in row
        ]
        for row in table.rows
    ]
    grid = tabulate(rows, table.titles, "pipe", disable_numparse=True, colalign=table.sides)
    return f"{escaped(table.caption + table.on_bold)}\n\n{grid}\n"


def latex(table: Table) -> str:
    """A float that needs only the booktabs and graphicx packages, and shrinks to the page if it must."""
    groups, rules, column = [], [], 1
    for group, members in groupby(heading.group for heading in table.headings):
        width = len(list(members))
        groups.append(rf"\multicolumn{{{width}}}{{c}}{{{group}}}")
        rules += [rf"\cmidrule(lr){{{column}-{column + width - 1}}}"] * bool(group)
        column += width
    lines = [
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{_latex_cell(table.caption + table.on_bold)}}}",
        r"\smallskip\setlength{\tabcolsep}{4pt}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join(side[0] for side in table.sides)}}}",
        r"\toprule",
        *([_latex_row(groups), " ".join(rules)] if rules else []),
        _latex_row([heading.latex for heading in table.headings]),
        r"\midrule",
        *(_latex_row([_latex_cell(cell) for cell in row]) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _latex_row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _latex_cell(cell: str | Figure) -> str:
    if isinstance(cell, str):
        return re.sub("-(?=-)", "-{}", cell.translate(str.maketrans(_LATEX_MARKS)))
    text = "--" if cell.text == "-" else cell.text.replace("-", "$-$")
    return rf"\textbf{{{text}}}" if cell.bold else text


def csv_text(rows: Sequence[dict[str, Value]]) -> str:
    """Numbers stay numbers. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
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
