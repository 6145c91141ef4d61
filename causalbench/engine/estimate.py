"""How long jobs will take, going by those that have run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta
from statistics import fmean, median

from causalbench.notices import counted
from causalbench.plugin.spec import WRAPPED, parse_options
from causalbench.registry.jobs import Job, options_text
from causalbench.store.rows import Row

_Times = dict[str, dict[tuple[str, str], float]]
"""By method, and then by data set and case."""


def estimate(jobs: Iterable[Job], own_rows: Sequence[Row], shipped_rows: Sequence[Row]) -> list[str]:
    """In sentences. Times from the results folder come before those of the leaderboard's machine."""
    own, shipped = _times(own_rows), _times(shipped_rows)
    seconds, sources, untimed = 0.0, Counter[str](), Counter[str]()
    for job in jobs:
        method, case = _family(job.method.name, options_text(job.method)), (job.dataset.name, options_text(job.dataset))
        measured_here = method in own and (case in own[method] or case not in shipped.get(method, ()))
        if known := (own if measured_here else shipped).get(method):
            seconds += _on_case(known, case, [*own.values(), *shipped.values()])
            sources["this folder's times" if measured_here else "the leaderboard's times"] += 1
        else:
            untimed[method] += 1
    basis = " and ".join(f"{source} for {counted(count, 'job')}" for source, count in sources.items())
    time = f"{seconds:.1f} seconds" if seconds < 60 else str(timedelta(seconds=round(seconds)))
    return [f"Estimated time: about {time} on one core, going by {basis}."] * bool(sources) + [
        f"No time estimate for {counted(count, 'job')} of {method}; run one case or seed into this folder first."
        for method, count in untimed.items()
    ]


def _family(method: str, options: str) -> str:
    """Options are passed over, but for the name of a wrapped method."""
    return f"{method} {str(parse_options(options).get(WRAPPED, '')).partition(':')[0]}".strip()


def _times(rows: Sequence[Row]) -> _Times:
    seconds: dict[str, dict[tuple[str, str], list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if row.status in ("ok", "timeout"):
            seconds[_family(row.method, row.options)][row.dataset, row.case].append(row.seconds)
    return {method: {case: fmean(values) for case, values in cases.items()} for method, cases in seconds.items()}


def _on_case(known: dict[tuple[str, str], float], case: tuple[str, str], others: Sequence[dict]) -> float:
    """A method's time on this case; else on others, scaled as other methods' times are; else on similar cases."""
    if case in known:
        return known[case]
    scaled = [
        seconds * other[case] / other[timed]
        for other in others
        for timed, seconds in known.items()
        if case in other and other.get(timed)
    ]
    return median(scaled or [seconds for timed, seconds in known.items() if timed[0] == case[0]] or known.values())
