"""Tables in GitHub's Markdown, and a leaderboard that is fit to publish as it is."""

import re
from collections.abc import Collection, Iterable, Mapping

from causalbench.report.contents import Contents
from causalbench.report.provenance import environment, setup
from causalbench.report.section import Section
from causalbench.report.tables.notes import GENERAL, SECONDS
from causalbench.report.tables.table import Cell, Table
from causalbench.report.tables.unfinished import unfinished_table
from causalbench.text import printable

MAX_REASONS = 8
MAX_STRENGTH_LINES = 20

_MARKUP = re.compile(r"[\\`*<>|&$~]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(:]|^[#+=-](?!\d)|^\d+\b(?=[.)] )")
_FOLDERS = re.compile(r"""(?<![^\s"'(\[=])(?:[A-Za-z]:\\|~?/)(?:[^\s/\\]+[/\\])+""")


def without_folders(text: str) -> str:
    """An absolute path means nothing to a reader elsewhere, and may hold the user's name."""
    return _FOLDERS.sub("…/", text)


def escaped(text: str) -> str:
    plain = without_folders(printable(text.replace("\n", " "))).strip()
    return _MARKUP.sub(lambda found: found[0] + "\\" if found[0].isdigit() else "\\" + found[0], plain)


def table_text(table: Table) -> str:
    lines = [map(escaped, table.header), ["---"] * len(table.header), *(map(_cell, line) for line in table.lines)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(cell: Cell) -> str:
    text = f"**{escaped(cell.text)}**" if cell.best else escaped(cell.text)
    return f"{text}{cell.spread} {escaped(cell.remark)}".strip()


def _notes(tables: Iterable[Table], known: Collection[str] = ()) -> str:
    return escaped(" ".join(dict.fromkeys(note for table in tables for note in table.notes if note not in known)))


def _facts(facts: Mapping[str, str]) -> str:
    return "\n".join(f"- {name}: {escaped(text)}" for name, text in facts.items())


def _document(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def tables_document(contents: Contents) -> str:
    parts = [(f"## {escaped(title)}", table_text(table), _notes([table])) for title, table in contents.tables()]
    return _document(["# Tables", *map(escaped, contents.notes), *(block for part in parts for block in part)])


def leaderboard_document(contents: Contents, preface: str) -> str:
    """The summaries, then each benchmark's table with its cases folded away. The `preface` is the user's Markdown."""
    sections = contents.sections
    tables = [table for one in sections if one.board.has_truth for table in (one.leaderboard, *one.details) if table]
    key = [note for note in GENERAL if any(note in table.notes for table in tables)]
    blocks = ["# Leaderboard", preface, *map(escaped, contents.notes)]
    for table in contents.summaries:
        blocks += [f"## {escaped(table.title)}", table_text(table), _notes([table])]
    for section in sections:
        blocks += _section(section, key)
    blocks += [
        "Reading the tables:",
        "\n".join(f"- {escaped(note)}" for note in [*key, SECONDS]),
        "Written by `causalbench report` from stored results. Options that are not named have their defaults.",
        _facts(environment([row for section in sections for row in section.board.rows])),
    ]
    return _document(blocks)


def _section(section: Section, key: Collection[str]) -> list[str]:
    board = section.board
    blocks = [f"## {escaped(board.title)}", escaped(board.info.description), _facts(setup(board))]
    if section.leaderboard:
        blocks += [table_text(section.leaderboard), _notes([section.leaderboard], key)]
    if not board.has_truth and sum(len(table.lines) for table in section.details) > MAX_STRENGTH_LINES:
        blocks.append("No ground truth, so no scores. The page that `causalbench report` writes has the strengths.")
    elif section.details:
        by_case = "by case" + ", beside the published figures" * any(map(board.published, board.metrics))
        parts = [by_case] * (len(board.cases) > 1) + ["chosen options"] * any(row.tuning for row in board.rows)
        summary = "; ".join(parts).capitalize()
        blocks.append(f"<details><summary>{summary if board.has_truth else 'Strengths (no ground truth)'}</summary>")
        blocks += [block for table in section.details for block in (escaped(table.title), table_text(table))]
        blocks += [_notes(section.details, key), "</details>"]
    if unfinished := unfinished_table(board, MAX_REASONS):
        blocks += [f"{unfinished.title}:", table_text(unfinished), _notes([unfinished])]
    return blocks
