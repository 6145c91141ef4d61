"""The page: one HTML file that holds its own styles, script and images."""

import base64
import hashlib
import re
from collections.abc import Iterator

from markupsafe import Markup

from causalbench.data.digest import digest
from causalbench.report.contents import Contents
from causalbench.report.figures.cases import CaseMaps, case_maps, thumbnail
from causalbench.report.provenance import environment, setup
from causalbench.report.section import MAX_ILLUSTRATED, Section
from causalbench.report.tables.notes import SECONDS
from causalbench.report.tables.unfinished import unfinished_table
from causalbench.report.templating import TEMPLATES
from causalbench.version import __version__

MAX_REASONS = 50
MAX_MAP_BYTES = 600_000
"""For each section. Base64 adds a third, and a map's markup about 500 bytes."""

# Users' text is escaped, so it cannot pass for one of these marks.
_SECTION = re.compile(r"<!--section (\w+)-->.*?<!--/section-->", re.DOTALL)


def page(contents: Contents, earlier: str = "") -> str:
    """A section that the `earlier` page holds for the same rows is not drawn again."""
    kept = {found[1]: found[0] for found in _SECTION.finditer(earlier)}
    sections = contents.sections
    keys = [_key(section) for section in sections]
    boards = [section.board for section in sections]
    rows = [row for board in boards for row in board.rows]
    script = TEMPLATES.get_template("sort.js").render()
    return TEMPLATES.get_template("page.html").render(
        boards=boards,
        sections=[Markup(kept.get(key) or _section(one, key)) for one, key in zip(sections, keys, strict=True)],
        key=SECONDS,
        notes=contents.notes,
        summaries=contents.summaries,
        overviews=contents.overviews,
        jobs=len(rows),
        finished=sum(row.status == "ok" for row in rows),
        facts=environment(rows),
        version=__version__,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _key(section: Section) -> str:
    board = section.board
    return digest(__version__, board.title, section.illustrated, repr([board.info, board.view, board.rows]))


def _section(section: Section, key: str) -> str:
    maps = list(_maps(section))
    return TEMPLATES.get_template("section.html").render(
        key=key,
        section=section,
        board=section.board,
        facts=setup(section.board),
        unfinished=unfinished_table(section.board, MAX_REASONS),
        maps=list(filter(None, maps)),
        more_maps=None in maps,
        max_illustrated=MAX_ILLUSTRATED,
    )


def _maps(section: Section) -> Iterator[tuple[CaseMaps, list[tuple[str, bytes]]] | None]:
    """Each case with its titled images. A None at the end means that the other cases did not fit."""
    size = 0
    for case in section.board.cases if section.illustrated else ():
        if maps := case_maps(section.results, section.board, case):
            images = [] if maps.truth is None else [("truth", thumbnail(maps.truth))]
            images += [(panel.title, thumbnail(panel.scores)) for panel in maps.panels]
            size += sum(len(image) + 500 for _, image in images)
            if size > MAX_MAP_BYTES:
                yield None
                return
            yield maps, images
