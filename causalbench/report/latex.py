"""Tables for LaTeX. They need the booktabs package and no other."""

import itertools
import re
from collections.abc import Collection, Iterator, Sequence

from causalbench.report.tables.table import Cell, Table, column_groups
from causalbench.text import printable

# What fits a page of the article class in \footnotesize. A larger table is printed in parts.
MAX_WIDTH, MAX_LINES = 80, 44

_Lines = Sequence[Sequence[str]]
_SPELLED = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {"±": r"$\pm$", "†": r"\dag{}", "‡": r"\ddag{}", "→": r"$\to$", "↓": r"$\downarrow$", "…": r"\dots{}"}
    | {"≤": r"$\le$", "§": r"\S{}"}
)


def escaped(text: str, latex: Collection[str] = ()) -> str:
    """The text as it reads, but for the labels in `latex`, which stay as they are."""
    labels = "|".join(map(re.escape, sorted(latex, key=len, reverse=True)))
    parts = re.split(f"({labels})", printable(text)) if latex else [printable(text)]
    return "".join(part if part in latex else part.translate(_SPELLED).replace("--", "-{}-") for part in parts)


def tables_document(
    tables: Sequence[tuple[str, Table]], remarks: Sequence[str] = (), latex: Collection[str] = ()
) -> str:
    blocks: list[str] = []
    labels: set[str] = set()
    for title, table in tables:
        label = "-".join(re.findall("[a-z0-9]+", title.lower().partition(f": {table.title.lower()}")[0])) or "table"
        for place, part in enumerate(_parts(table)):
            blocks.append(_float(title, part, "" if place else _unused(label, labels), latex))
            if len(blocks) % 12 == 0:  # LaTeX holds back only a few dozen floats before it gives up.
                blocks[-1] += "\n\\clearpage"
    return "\n\n".join([comments(remarks), *blocks]) + "\n"


def comments(remarks: Sequence[str]) -> str:
    return "\n".join(f"% {printable(line)}" for line in [r"Needs \usepackage{booktabs}.", *remarks])


def _unused(label: str, taken: set[str]) -> str:
    """A benchmark's first table has its name, and the later ones count from 2."""
    numbered = itertools.chain([label], (f"{label}-{count}" for count in itertools.count(2)))
    taken.add(free := next(one for one in numbered if one not in taken))
    return free


def _stacked(cell: Cell) -> list[str]:
    """A cell's lines. An interval or a remark goes under its number, and a deviation beside it."""
    beside, under = (cell.spread, "") if cell.spread.startswith("±") else ("", cell.spread.strip())
    return [cell.text + beside, *filter(None, (under, cell.remark))]


def _parts(table: Table) -> Iterator[Table]:
    widths = [
        3 + max(map(len, [*name.split("\n"), *(text for cell in column for text in _stacked(cell))]))
        for name, column in zip(table.header, zip(*table.lines, strict=True), strict=True)
    ]
    step = MAX_LINES // max(len(_stacked(cell)) for line in table.lines for cell in line)
    for columns in column_groups(widths, MAX_WIDTH):
        for start in range(0, len(table.lines), step):
            lines = [[line[index] for index in columns] for line in table.lines[start : start + step]]
            yield Table(table.title, [table.header[index] for index in columns], lines, table.notes)


def _float(title: str, table: Table, label: str, latex: Collection[str]) -> str:
    """A part without a label continues the one before it."""
    caption = " ".join([f"{title}.", *table.notes]) if label else f"{title}, continued."
    header = [_stack([escaped(line, latex) for line in name.split("\n")], "b") for name in table.header]
    lines = [[_cell(cell, latex) for cell in line] for line in table.lines]
    return floated(escaped(caption, latex), label, r"\footnotesize", "l" + "c" * (len(header) - 1), [header], lines)


def floated(caption: str, label: str, size: str, columns: str, header: _Lines, lines: _Lines) -> str:
    """The environment around cells and a caption that are LaTeX already."""
    head, body = ("\n".join(" & ".join(line) + r" \\" for line in some) for some in (header, lines))
    anchor = rf"\label{{tab:{label}}}" if label else ""
    return rf"""\begin{{table}}[htbp]
\centering{size}
\caption{{{caption}}}{anchor}\smallskip
\begin{{tabular}}{{{columns}}}
\toprule
{head}
\midrule
{body}
\bottomrule
\end{{tabular}}
\end{{table}}"""


def _cell(cell: Cell, latex: Collection[str]) -> str:
    lines = [escaped(text, latex if cell.value is None else ()) for text in _stacked(cell)]
    if cell.value is not None:
        lines = [re.sub(r"(?<!e)-(?=\d)", "$-$", text) for text in lines]
    return _stack([rf"\textbf{{{lines[0]}}}" if cell.best else lines[0], *lines[1:]], "t")


def _stack(lines: Sequence[str], anchor: str) -> str:
    if len(lines) == 1:
        return lines[0]
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}c@{{}}}}" + r" \\ ".join(lines) + r"\end{tabular}"
