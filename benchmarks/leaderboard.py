"""Measure the leaderboard's missing rows, ship them, and write docs/leaderboard.md and the README's figures.

A method is measured on a benchmark if the package lacks some of those rows, or if --redo names it. Other shipped rows
stay. Jobs run in this process and are timed by its processor time, so other work on the machine hardly counts.
"""

import argparse
import re
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

from causalbench.engine import worker
from causalbench.engine.placement import Placement
from causalbench.engine.run import Run
from causalbench.plugin.catalog import Catalog
from causalbench.registry.benchmarks import load_benchmarks
from causalbench.registry.jobs import Job, Plan, Request, case_texts, options_text
from causalbench.registry.plan import make_plan
from causalbench.report.board import Board
from causalbench.report.contents import Contents
from causalbench.report.labels import Variant, grouped
from causalbench.report.markdown import leaderboard_document
from causalbench.report.results import Results
from causalbench.report.view import Pick, View
from causalbench.report.write import read_results
from causalbench.store.folder import Store
from causalbench.store.rows import Row
from causalbench.store.shipped import LEADERBOARD, Shipped, ship

ROOT = Path(__file__).parents[1]
PAGE, README = ROOT / "docs" / "leaderboard.md", ROOT / "README.md"
GENERATED = re.compile(
    r"(?<=<!-- Written by benchmarks/leaderboard.py -->\n).*?(?=<!-- End of what it writes -->)", re.S
)
DEFAULT, PAIR_DEFAULT = "ciln-plus", "mosaic-plus"
OURS = (DEFAULT, PAIR_DEFAULT)
KEPT_ASIDE = (
    "chicago_mortality",
    "covid_italy",
    "indoor_outdoor_temperature",
    "office_occupancy",
    "quadrotor_flight",
    "soi_recruitment",
    "solar_wind",
)
"""The recordings that were not watched while the default was designed."""


def planned(catalog: Catalog, benchmarks: Sequence[str] = ()) -> Plan:
    return make_plan(Request(benchmarks or [LEADERBOARD]), load_benchmarks(catalog), catalog)


def job_name(job: Job) -> tuple[object, ...]:
    place = *case_texts(job.dataset, job.transforms), job.seed
    return job.benchmark, job.method.name, options_text(job.method), job.protocol, place


def row_name(row: Row) -> tuple[object, ...]:
    return row.benchmark, row.method, row.options, row.protocol, row.place


def measure(plan: Plan, folder: Path, redo: Sequence[str]) -> list[Row]:
    shipped, rows = set(map(row_name, Shipped().rows())), []
    missing = [job for job in plan.jobs if job.method.name in redo or job_name(job) not in shipped]
    for benchmark, jobs in grouped(missing, lambda job: job.benchmark).items():
        methods = list(dict.fromkeys(job.method.name for job in jobs))
        print(f"{time.process_time():4.0f} s so far. {benchmark}: {', '.join(methods)}", flush=True)
        with patch.object(worker, "clock", time.process_time):
            rows += Run(Request([benchmark], methods=methods), folder, Placement(0, None, "cpu")).finish()
    return rows


def ship_rows(plan: Plan, store: Store, rows: Sequence[Row]) -> None:
    """These rows, and those shipped before that the registry still lists."""
    places = {job_name(job): place for place, job in enumerate(plan.jobs)}
    results, shipped = Results([(store, rows)]), Shipped()
    results.join(shipped, [row for row in shipped.rows() if row_name(row) in places], like_for_like=False)
    kept = sorted((row for row in results.rows if row_name(row) in places), key=lambda row: places[row_name(row)])
    ship(plan.benchmarks, [(row, results.reference(row), results.result(row)) for row in kept])
    unfinished = [f"{row.benchmark}: {row.label}: {row.reason}" for row in kept if row.failed]
    print(*results.notes, *unfinished, f"Shipped {len(kept):,} of {len(places):,} rows.", sep="\n")


def documents(catalog: Catalog) -> dict[Path, str]:
    """The page and the README, each with its generated part made from the shipped rows."""
    contents = Contents(read_results([], with_shipped=True), View(against=Pick(DEFAULT)))
    tables = leaderboard_document(contents, "").removeprefix("# Leaderboard\n\n")
    tables = re.sub(r"<details>.*?</details>\n\n", "", tables, flags=re.S)
    parts = {PAGE: f"{tables}\n{_not_run(contents, catalog)}", README: _headlines(contents)}
    return {
        path: GENERATED.sub(lambda _, part=part: f"\n{part}\n", path.read_text(encoding="utf-8"))
        for path, part in parts.items()
    }


def _not_run(contents: Contents, catalog: Catalog) -> str:
    lines = ["## Left out for cost", "", "| Benchmark | Methods without rows |", "| --- | --- |"]
    for board in contents.intervals:
        absent = {name for name, kind in catalog.methods.items() if kind.kind == board.kind}
        absent -= {row.method for row in board.rows}
        lines.append(f"| {board.title} | {', '.join(f'`{name}`' for name in sorted(absent))} |")
    return "\n".join(lines) + "\n"


def _headlines(contents: Contents) -> str:
    boards = {board.title: board for board in contents.intervals}
    real, river = boards["real-world"], boards["danube-1985"]
    aside = [case for case in real.cases if case.options.removeprefix("recording=") in KEPT_ASIDE]
    shown = [*_named(real, DEFAULT), _best_rival(real, "auroc"), _best_rival(real, "f1"), *_named(real, "granger")]
    parts = [
        ("[Twenty real recordings](docs/leaderboard.md#real-world)", real, list(real.cases), shown),
        ("The seven of them that were kept aside", real, aside, shown),
        (
            "[The Danube](docs/leaderboard.md#danube-1985), 31 gauges",
            river,
            list(river.cases),
            [*_named(river, DEFAULT), _best_rival(river, "auroc"), _best_rival(river, "f1")],
        ),
    ]
    lines = ["| Data | Method | AUROC | False discovery rate | Power | F1 |", "|---|---|---|---|---|---|"]
    for title, board, cases, methods in parts:
        for place, method in enumerate(dict.fromkeys(methods)):
            cells = [_mean(board, method, metric, cases) for metric in ("auroc", "fdr", "power", "f1")]
            lines.append(f"| {' | '.join([title * (not place), f'`{board.methods[method]}`', *cells])} |")
    lines += ["", "Beside `granger`, the rivals shown are the leaderboard's best by AUROC and by F1."]
    pairs = [boards.get(name) for name in ("mosaic-tuebingen", "pairs-simulated")]
    if all(board and PAIR_DEFAULT in board.entrants for board in pairs):
        lines += ["", _pairs(contents, *pairs)]
    return "\n".join(lines) + "\n"


def _pairs(contents: Contents, real: Board, simulated: Board) -> str:
    metric = real.metrics[0]

    def share(board: Board, method: Variant) -> str:
        return f"{board.sample(method, board.metrics[0]).mean:.0%}"

    rival = _best_rival(real, metric, among=simulated.entrants).name
    (ours, theirs), (ours_simulated, theirs_simulated) = (
        [share(board, board.entrants[name]) for name in (PAIR_DEFAULT, rival)] for board in (real, simulated)
    )
    low, high = contents.intervals[real].of(real.entrants[PAIR_DEFAULT], metric)
    poster = next(figure for figure in real.published(metric) if figure.method == "mosaic")
    return (
        f"For [pairs](docs/pairs.md), the default of `orient` is right on {ours} of the real Tübingen pairs (weighted "
        f"by source; 95%\ninterval {100 * low:.0f} to {100 * high:.0f}) and on {ours_simulated} of simulated ones. "
        f"The best rival on Tübingen, `{rival}`, gets {theirs} and {theirs_simulated}. Our\nimplementation of Causal "
        f"Mosaic gets {share(real, real.beside(poster)[0])}, where its poster reports {poster.value:.1%}."
    )


def _named(board: Board, name: str) -> list[Variant]:
    return [method for entrant, method in board.entrants.items() if entrant == name]


def _best_rival(board: Board, metric: str, among: Sequence[str] = ()) -> Variant:
    means = board.signed_means(metric)
    rivals = [method for method in means if method.name not in OURS and (method.name in among or not among)]
    return max(rivals, key=means.__getitem__)


def _mean(board: Board, method: Variant, metric: str, cases: Sequence[Variant]) -> str:
    if not board.has(method, metric):
        return "n/a"
    return f"{fmean(board.sample(method, metric, case).mean for case in cases):.{3 if metric == 'auroc' else 2}f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, nargs="?", default="results", help="a results folder, whose finished jobs are reused"
    )
    parser.add_argument("--redo", nargs="*", default=[], metavar="METHOD", help="measure these methods again")
    parser.add_argument("--only", nargs="*", default=[], metavar="BENCHMARK", help="measure on these alone")
    parser.add_argument("--tiny", action="store_true", help="only check that the script measures, and ship nothing")
    arguments, catalog = parser.parse_args(), Catalog()
    if arguments.tiny:
        plan = make_plan(Request(["ciln-synthetic-20"], methods=["random"]), load_benchmarks(catalog), catalog)
        print(f"Measured {len(measure(plan, arguments.folder, ['random']))} rows.")
        return
    rows = measure(planned(catalog, arguments.only), arguments.folder, arguments.redo)
    ship_rows(planned(catalog), Store(arguments.folder), rows)
    for path, text in documents(catalog).items():
        path.write_text(text, encoding="utf-8")
    print(f"{time.process_time():4.0f} s in all.")


if __name__ == "__main__":
    main()
