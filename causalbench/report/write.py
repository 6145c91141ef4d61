"""Writing reports. Heavy imports wait, so that an unchanged page costs almost nothing."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from causalbench.data.digest import digest
from causalbench.errors import InputError, unknown
from causalbench.notices import flag, notice
from causalbench.report import unlisted
from causalbench.report.labels import grouped
from causalbench.report.output_folder import OutputFolder
from causalbench.report.results import Results
from causalbench.report.view import WHOLE, View
from causalbench.store.folder import Store
from causalbench.store.records import replacing
from causalbench.store.shipped import LEADERBOARD, Shipped
from causalbench.version import __version__

if TYPE_CHECKING:
    from causalbench.report.contents import Contents

PAGE, STANDINGS = "report.html", "leaderboard.md"
MARKDOWN, LATEX, PAPER = "tables.md", "tables.tex", "paper.tex"
FIGURES = "figures"

# The last line of each file, which tells ours from a file of the user's with the same name.
_SIGNATURE = "Written by causalbench report"


def require_room_for_page(store: Store) -> None:
    """Fail before a run, rather than after it."""
    _read_own(store.folder / PAGE)


def write_page(store: Store) -> Path:
    """Bring the page in the store's folder up to date."""
    path = store.folder / PAGE
    results = Results([(store, store.rows())])
    for note in results.notes:
        notice(f"{PAGE}: {note}")
    earlier, fingerprint = _read_own(path), _fingerprint(results)
    if not earlier.endswith(_last_line(path, fingerprint)):
        from causalbench.report.contents import Contents
        from causalbench.report.page import page

        _write(path, page(Contents(results), earlier), fingerprint)
    return path


def read_results(folders: Sequence[str | Path], benchmarks: Sequence[str] = (), with_shipped: bool = False) -> Results:
    """The merged folders, or the named benchmarks in them.

    Unless some are named, the shipped rows are those of the benchmarks that the folders have too, or else all.
    """
    results, shipped = Results([(store, store.rows()) for store in map(Store.existing, folders)]), Shipped()
    own = {row.benchmark for row in results.rows}
    if with_shipped:
        wanted = set(benchmarks) or own.intersection(shipped.benchmarks())
        if own and (wanted or own).isdisjoint(shipped.benchmarks()):
            notice(f"your results have no benchmark of the {LEADERBOARD}; `causalbench run {LEADERBOARD}` runs them")
        results.join(shipped, [row for row in shipped.rows() if row.benchmark in wanted or not wanted])
    if not (present := grouped(results.rows, lambda row: row.benchmark)):
        raise InputError(f"found no jobs in {', '.join(map(str, folders))}; `causalbench run --out` adds them")
    for name in benchmarks:
        if name not in present:
            raise unknown("benchmark", name, present)
    results.rows = [row for name in dict.fromkeys(benchmarks) or present for row in present[name]]
    return results


def write_report(results: Results, out: Path, preface: str = "", view: View = WHOLE) -> "tuple[Contents, list[Path]]":
    """Write every format. Returns what the files hold, and their paths."""
    view.require_in(results.rows)
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file; a report needs a folder")
    earlier = {name: _read_own(out / name) for name in (PAGE, STANDINGS, MARKDOWN, LATEX, PAPER)}
    for note in results.notes:
        notice(note)

    from causalbench.report import latex, markdown
    from causalbench.report.contents import Contents
    from causalbench.report.page import page
    from causalbench.report.paper import PaperTable

    contents = Contents(results, view)
    figures = contents.figure_files()
    texts = {
        PAGE: page(contents),
        STANDINGS: markdown.leaderboard_document(contents, preface),
        MARKDOWN: markdown.tables_document(contents),
        LATEX: latex.tables_document(contents.tables(), contents.notes, view.latex),
        PAPER: PaperTable(contents.intervals, view).document(contents.notes),
    }
    if figures:
        folder = out / FIGURES
        OutputFolder(folder, "report", lambda: unlisted.of_report(folder) if earlier[MARKDOWN] else []).write(figures)
    for name, text in texts.items():
        _write(out / name, text, _fingerprint(results, view) if name == PAGE else "")
    return contents, [path for name in (*texts, FIGURES) if (path := out / name).exists()]


def _fingerprint(results: Results, view: View = WHOLE) -> str:
    infos = sorted(map(repr, results.benchmarks.values()))
    return digest(__version__, infos, repr([view, results.notes, results.rows]))


def _last_line(path: Path, fingerprint: str) -> str:
    line = f"{_SIGNATURE} {fingerprint}".strip()
    return f"% {line}\n" if path.suffix == ".tex" else f"<!-- {line} -->\n"


def _read_own(path: Path) -> str:
    """The text of a file that is about to be replaced, or nothing if there is none."""
    text = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    if text and _SIGNATURE not in text[-200:]:
        raise InputError(f"{path} is not from a report and would be lost; move it, or choose another {flag('out')}")
    return text


def _write(path: Path, text: str, fingerprint: str = "") -> None:
    with replacing(path) as temporary:
        temporary.write_text(f"{text}\n{_last_line(path, fingerprint)}", encoding="utf-8")
