"""Which figures a benchmark gets, and what goes into each."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from causalbench.plugin.metrics import Bins
from causalbench.report import curves
from causalbench.report.board import SECONDS, Board, Sample, value_of
from causalbench.report.figures.lines import Line, Plot, line_figure
from causalbench.report.figures.reliability import Pool, reliability_figure
from causalbench.report.figures.style import MAX_LINES, Drawing
from causalbench.report.intervals import Intervals, mean_interval, seed_interval
from causalbench.report.labels import Variant, by_name, grouped, short_labels
from causalbench.report.results import Results
from causalbench.report.strengths import Found, Strengths
from causalbench.report.sweeps import Panels, Sweep, case_sweeps, find_sweeps
from causalbench.report.tables.notes import ELSEWHERE, ELSEWHERE_MARK, MISSING_MARK

MAX_PANELS = 24
MAX_TRANSFORM_METRICS = 4
MAX_BANDS = 6
MAX_TRACED = 50
"""Jobs read for one method's curves. More would take longer and look the same."""
_NO_INTERVAL = math.nan, math.nan
_FASTEST = 1e-4


def score_drawings(results: Results, board: Board, intervals: Intervals) -> Iterator[Drawing]:
    if not board.metrics:
        return
    metric = board.metrics[0]
    scored = [method for method in board.ranking() if board.sample(method, metric).flat]
    shown = [method for method in board.methods if method in scored[:MAX_LINES]]
    cut = f" The best {MAX_LINES} methods are shown." * (len(scored) > MAX_LINES)
    gaps = "Points with missing jobs are left out."
    for option, of_transform, panels in case_sweeps(board.cases):
        # A flaw may cost accuracy, or only add false edges.
        for one in board.metrics[: MAX_TRANSFORM_METRICS if of_transform else 1]:
            name = f"{one}-by-transform-{option}" if of_transform else f"by-{option}"
            x = f"each transform's {option}, as the mean over data sets" if of_transform else option
            text = f"{one} against {x}, with 95% bands over seeds for up to {MAX_BANDS} methods. {gaps}{cut}"
            yield from _drawn(name, text, _against_cases(board, shown, one, option, panels))
    for option, sweep in find_sweeps(board.methods).items():
        text = f"{metric} against the methods' {option}, with 95% bands over {intervals.units}. {gaps}"
        yield from _drawn(f"by-method-{option}", text, [_against_method(board, intervals, option, sweep)])
    if not all(board.sample(method, metric).complete for method in shown):
        cut += f" {MISSING_MARK} Jobs are missing."
    if len(shown) > 1:
        text = f"{metric}, with its 95% interval if it has one, against the mean time of a job.{cut}"
        text += f" {ELSEWHERE}" * any(map(board.timed_elsewhere, shown))
        yield from _drawn("time", text, [_against_time(board, intervals, shown)])
    seeds = max(1, MAX_TRACED // len(board.cases))
    fewer = any(len(board.finished(method, case)) > seeds for method in shown for case in board.cases)
    text = "Each curve is the mean of a method's jobs" + f", up to {seeds} for each case" * fewer + f".{cut}"
    yield from _drawn("curves", text, _curves(results, board, shown, seeds))
    yield from _reliability_drawings(results, board, shown)


def _reliability_drawings(results: Results, board: Board, methods: Sequence[Variant]) -> Iterator[Drawing]:
    """One for each data set. A single case has too few edges to fill the bins."""
    datasets = by_name(board.cases)
    for name, cases in datasets.items():
        pools = []
        for number, method in enumerate(methods):
            rows = [row for case in cases for row in board.finished(method, case) if "calibration_error" in row.metrics]
            if found := list(filter(None, map(Bins.of, filter(None, map(results.comparison, rows))))):
                pools.append(Pool(_label(board, method), number, Bins(*np.sum(found, axis=0))))
        if pools:
            text = (
                f"Reliability on {name}: the scored edges of all its cases and seeds, in ten bins of probability. "
                "Honest probabilities lie on the diagonal. In the legend is the calibration error of this pool."
            )
            yield Drawing("reliability" + f"-{name}" * (len(datasets) > 1), text, reliability_figure(name, pools))


def strength_drawings(board: Board, found: Found) -> Iterator[Drawing]:
    text = "Strength against {}, with 95% bands for the mean over restarts and seeds, where there are several."
    for option, sweep in find_sweeps(board.methods).items():
        plots = [
            _strengths(case.spec, option, label, [(x, found.get((one, case))) for x, one in sweep[rest]])
            for case in board.cases
            for rest, label in short_labels(sweep).items()
        ]
        yield from _drawn(f"by-method-{option}", text.format(option), plots, len(sweep) if len(sweep) > 1 else 3)
    for option, of_transform, panels in case_sweeps(board.cases):
        plots = []
        for title, points in panels.items():
            cases = [(x, case) for x, some in points for case in some]
            bases = grouped(cases, lambda one: f" on {one[1]._replace(transform='').spec}")
            for base, own in (bases if of_transform else {"": cases}).items():
                for method, label in board.methods.items():
                    strengths = [(x, found.get((method, case))) for x, case in own]
                    plots.append(_strengths(title + base, option, label, strengths))
        yield from _drawn(f"by{'-transform' * of_transform}-{option}", text.format(option), plots)


def _against_cases(board: Board, methods: Sequence[Variant], metric: str, option: str, panels: Panels) -> list[Plot]:
    def line(number: int, method: Variant, swept: Sequence[tuple[float, list[Variant]]]) -> Line:
        points = np.array([(x, *_over_cases(board, method, metric, cases)) for x, cases in swept])
        if len(methods) > MAX_BANDS:
            points[:, 2:] = np.nan
        figures = (one for one in board.published(metric) if method in board.beside(one))
        theirs = {Variant(one.dataset, one.case): one.value for one in figures}
        published = [(x, theirs[case]) for x, (case, *_) in swept if case in theirs]
        return Line(board.methods[method], number, points, published)

    return [
        Plot(title, option, board.heading(metric), [line(*one, swept) for one in enumerate(methods)])
        for title, swept in panels.items()
    ]


def _over_cases(board: Board, method: Variant, metric: str, cases: Sequence[Variant]) -> tuple[float, ...]:
    """The mean over the cases, and its interval over seeds if they all have the same ones."""
    samples = [board.sample(method, metric, case) for case in cases]
    if not all(sample.complete for sample in samples):
        return math.nan, *_NO_INTERVAL
    mean = Sample([sample.flat for sample in samples], 0).mean
    values = [(row.seed, value_of(row, metric)) for case in cases for row in board.jobs(method, case)]
    by_seed = grouped(((seed, value) for seed, value in values if value is not None), lambda one: one[0]).values()
    if any(len(found) != sum(bool(sample.flat) for sample in samples) for found in by_seed):
        return mean, *_NO_INTERVAL
    return mean, *seed_interval([float(np.mean([value for _, value in found])) for found in by_seed], metric)


def _drawn(name: str, caption: str, plots: Sequence[Plot], columns: int = 3) -> Iterator[Drawing]:
    for plot in plots:
        plot.lines[:] = [line for line in plot.lines if np.isfinite(line.points[:, 1]).any()][:MAX_LINES]
    if plots := [plot for plot in plots if plot.lines]:
        cut = f" The first {MAX_PANELS} of {len(plots)} panels are shown." * (len(plots) > MAX_PANELS)
        yield Drawing(name, caption + cut, line_figure(plots[:MAX_PANELS], columns))


def _against_method(board: Board, intervals: Intervals, option: str, sweep: Sweep) -> Plot:
    metric = board.metrics[0]

    def point(x: float, method: Variant) -> tuple[float, ...]:
        sample = board.sample(method, metric)
        return x, sample.mean if sample.complete else math.nan, *(intervals.of(method, metric) or _NO_INTERVAL)

    lines = [
        Line(label, number, np.array([point(*one) for one in sweep[rest]]))
        for number, (rest, label) in enumerate(short_labels(sweep).items())
    ]
    return Plot(board.title, option, board.heading(metric), lines)


def _label(board: Board, method: Variant) -> str:
    return board.methods[method] + f" {MISSING_MARK}" * (not board.sample(method, board.metrics[0]).complete)


def _against_time(board: Board, intervals: Intervals, methods: Sequence[Variant]) -> Plot:
    metric = board.metrics[0]
    lines = []
    for number, method in enumerate(methods):
        seconds = max(board.sample(method, SECONDS).mean, _FASTEST)
        point = seconds, board.sample(method, metric).mean, *(intervals.of(method, metric) or _NO_INTERVAL)
        label = _label(board, method) + f" {ELSEWHERE_MARK}" * board.timed_elsewhere(method)
        lines.append(Line(label, number, np.array([point])))
    return Plot(board.title, "seconds a job", board.heading(metric), lines, "points")


def _curves(results: Results, board: Board, methods: Sequence[Variant], seeds: int) -> list[Plot]:
    plots = [
        (Plot(one.title, one.x_label, one.y_label, [], "curve", one.chance), one.trace) for one in board.shown.curves
    ]
    for number, method in enumerate(methods):
        jobs = [board.finished(method, case)[:seeds] for case in board.cases]
        cases = [list(filter(None, map(results.comparison, rows))) for rows in jobs]
        for plot, trace in plots:
            traced = [[curve for curve in map(trace, case) if curve is not None] for case in cases]
            if means := [np.mean(case, axis=0) for case in traced if case]:
                blank = np.full((len(curves.GRID), 2), np.nan)
                points = np.column_stack([curves.GRID, np.mean(means, axis=0), blank])
                plot.lines.append(Line(_label(board, method), number, points))
    return [plot for plot, _ in plots]


def _strengths(title: str, option: str, method: str, swept: Sequence[tuple[float, Strengths | None]]) -> Plot:
    edges: dict[str, list[tuple[float, ...]]] = {}
    for x, found in swept:
        if found and found.whole:
            for name, mean, runs in zip(found.names, found.mean, found.runs.T, strict=True):
                edges.setdefault(name, []).append((x, mean, *(np.array(mean_interval(runs)) + mean - runs.mean())))
    lines = [Line(name, number, np.array(points)) for number, (name, points) in enumerate(edges.items())]
    return Plot(title, option, f"{method} strength", lines)
