"""How long jobs will take, going by those that have run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median

from causalbench.plugin.spec import WRAPPED, parse_options
from causalbench.registry.jobs import Job, options_text
from causalbench.store.rows import Row

_Times = dict[str, dict[tuple[str, str], float]]
"""By method, and then by data set and case."""


@dataclass
class Estimate:
    seconds: float = 0.0
    own: int = 0
    """The jobs whose time comes from the results folder."""
    shipped: int = 0
    unknown: Counter[str] = field(default_factory=Counter)
    """By method."""


def estimate(jobs: Iterable[Job], own_rows: Sequence[Row], shipped_rows: Sequence[Row]) -> Estimate:
    own, shipped, found = _times(own_rows), _times(shipped_rows), Estimate()
    for job in jobs:
        method, case = _family(job.method.name, options_text(job.method)), (job.dataset.name, options_text(job.dataset))
        measured_here = method in own and (case in own[method] or case not in shipped.get(method, ()))
        if known := (own if measured_here else shipped).get(method):
            found.seconds += _on_case(known, case, [*own.values(), *shipped.values()])
            found.own, found.shipped = found.own + measured_here, found.shipped + (not measured_here)
        else:
            found.unknown[method] += 1
    return found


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
