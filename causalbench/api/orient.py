"""`causalbench.orient`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from causalbench.api.arguments import as_readable, as_texts, naming_keywords
from causalbench.data.case import Case
from causalbench.data.pairs import Directions, Pairs
from causalbench.data.series import Series
from causalbench.errors import InputError
from causalbench.notices import counted, flag, listed, notice
from causalbench.plugin.method import PairLearner
from causalbench.toolkit.pairs.outliers import without_outliers
from causalbench.toolkit.prepare.columns import signatures
from causalbench.userdata.screening.pairs import SAME_COLUMN, describe_coarseness, follows_time, why_undecidable

if TYPE_CHECKING:
    from causalbench.engine.placement import Placement
    from causalbench.userdata.readers.table import Dialect

DEFAULT_METHOD = "mosaic-plus"
LEAST_PROBABILITY = 0.6
"""A direction that the method finds less likely than this is undecided."""


@dataclass(frozen=True)
class Verdict:
    """What became of one pair. The score and the probability are for first -> second; a declined pair has neither."""

    source: str
    columns: Sequence[str] = ()
    score: float | None = None
    probability: float | None = None
    reason: str | None = None
    """Why the pair was declined, or why its direction is undecided though it has a score."""
    common_cause: float | None = None

    @property
    def caveat(self) -> str | None:
        """What to keep in mind about a direction, unless there is a reason to give none."""
        fits_as_well = not self.reason and (self.common_cause or 0) >= 0.5
        return "a common cause fits as well as either direction" if fits_as_well else None


@naming_keywords
def orient(
    pairs: Any,
    method: Any = DEFAULT_METHOD,
    *,
    columns: Sequence[str] | None = None,
    labelled: Any = None,
    seed: int = 0,
    header: int | None = None,
    decimal: str | None = None,
    missing: str | Sequence[str] = (),
    keep: float | Sequence[float | str] = (),
    sheet: str | None = None,
    workers: int | None = None,
    address: str | None = None,
    device: str = "auto",
    plugins: str | Path | Sequence[str | Path] = (),
) -> Directions:
    """Find which column of each pair is the cause, as `causalbench orient` does; each keyword is the flag of that name.

    `pairs` is an (n, 2) array, a data frame or a path, or a list of them. `labelled` is a folder or a list of pairs
    whose first column is the cause, for methods that learn. A pair that cannot be used scores 0, with a warning, and
    one whose data shows no direction, or whose probability is near a half, keeps its score, with a warning; `details`
    has the reasons under the pairs' names. `method` is a SPEC, or a class or an instance.
    """
    from causalbench.engine.placement import Placement
    from causalbench.userdata.readers.table import Dialect

    dialect = Dialect(header, decimal, missing=as_texts(missing), sheet=sheet, keep=as_texts(keep))
    pairs = as_readable(pairs, None, None)
    verdicts = judge(pairs, method, columns, labelled, seed, dialect, Placement(workers, address, device), plugins)
    reasons = {verdict.source: verdict.reason for verdict in verdicts if verdict.reason}
    for verdict in verdicts:
        if verdict.reason:
            notice(verdict.reason if verdict.score is None else f"{verdict.source} is undecided: {verdict.reason}")
        elif verdict.caveat:
            notice(f"{verdict.source}: {verdict.caveat}")
    return Directions(
        [verdict.score or 0.0 for verdict in verdicts],
        probabilities=_chances([verdict.probability for verdict in verdicts]),
        common_cause=_chances([verdict.common_cause for verdict in verdicts]),
        names=[verdict.source for verdict in verdicts],
        details=reasons,
    )


def judge(
    pairs: Any,
    method: Any,
    columns: Sequence[str] | None,
    labelled: Any,
    seed: int,
    dialect: "Dialect",
    placement: "Placement",
    plugins: str | Path | Sequence[str | Path],
    on_progress: Callable[[float], None] | None = None,
) -> list[Verdict]:
    """A verdict for each pair, in order. It is an error if none can be used."""
    from causalbench.engine.solve import require_kind, solve
    from causalbench.plugin.catalog import load_catalog
    from causalbench.userdata.readers.pairs import name_sources, read_labelled, read_pair

    catalog = load_catalog(as_texts(plugins))
    chosen = catalog.resolve(method)
    require_kind(chosen, "pairs")
    if labelled is not None and not isinstance(chosen, PairLearner):
        raise InputError(
            f"{chosen.name} does not learn from labelled pairs; leave out {flag('labelled')}, "
            f"or change {flag('method')}"
        )
    wanted = None if columns is None else as_texts(columns)
    if wanted is not None and (len(wanted) != 2 or wanted[0] == wanted[1]):
        raise InputError(
            f"{flag('columns')} takes two different names, such as {flag('columns', ['altitude', 'temperature'])}"
        )

    verdicts: dict[str, Verdict] = {}
    samples, signs, in_time = {}, {}, []
    for source, item in name_sources(pairs, "pair").items():
        try:
            pair = read_pair(item, source, wanted, dialect)
            if not isinstance(chosen, PairLearner) and (reason := chosen.decline(Pairs([pair.sample]))):
                raise InputError(f"{chosen.name} declines {source}: {reason}")
        except InputError as error:
            verdicts[source] = Verdict(source, reason=str(error))
            continue
        sample = without_outliers(pair.sample)
        if outliers := len(pair.sample) - len(sample):
            notice(f"{source}: left out {counted(outliers, 'row')} with an outlier in one column alone")
        standard = Series(sample).standardized().trajectories[0]
        reason = why_undecidable(standard)
        verdicts[source] = Verdict(source, pair.names, 0.0, reason=reason)
        if reason != SAME_COLUMN:
            # In an order of their own, so that no method can favour the first column.
            first, second = signatures(standard.T)
            samples[source], signs[source] = sample, 1 if first <= second else -1
            in_time += [source] * follows_time(standard)
    if all(verdict.score is None for verdict in verdicts.values()):
        reason, *others = (verdict.reason for verdict in verdicts.values())
        raise InputError(f"no pair can be used. The first: {reason}" if others else reason)
    if in_time:
        notice(
            f"in {listed(in_time)} each row depends on the one before, as in a time series. `orient` ignores their "
            "order; if it is that of time, `discover` can use it, which is stronger evidence"
        )

    if samples:
        examples = [] if labelled is None else read_labelled(labelled, dialect)
        turns = np.array([*signs.values(), *[1] * len(examples)])
        turned, asked = Pairs([*samples.values(), *examples]).swapped(turns), np.arange(len(turns)) < len(samples)
        # The truth of the asked pairs is a placeholder: the holdout protocol shows a method only the other labels.
        case = Case(turned, np.ones(len(turns)) if examples else None, scored=asked)
        found = solve(case, chosen, catalog, seed=seed, placement=placement, on_progress=on_progress)
        assert isinstance(found, Directions)
        found = found.swapped(turns)
        for position, (source, sample) in enumerate(samples.items()):
            score, chance, common_cause = (
                None if values is None else float(values[position])
                for values in (found.scores, found.probabilities, found.common_cause)
            )
            verdict = replace(verdicts[source], score=score, probability=chance, common_cause=common_cause)
            verdicts[source] = replace(verdict, reason=verdict.reason or _too_close(verdict, sample))
    return list(verdicts.values())


def _too_close(verdict: Verdict, sample: np.ndarray) -> str | None:
    """That the probability is near a half, and what may explain it."""
    chance = verdict.probability
    if chance is None or (larger := max(chance, 1 - chance)) >= LEAST_PROBABILITY:
        return None
    remarks = [
        f"the likelier direction has a probability of only {min(larger, LEAST_PROBABILITY - 0.01):.2f}",
        describe_coarseness(sample, verdict.columns) or "the scatter is about as simple to explain either way",
        verdict.caveat,
    ]
    return "; ".join(filter(None, remarks))


def _chances(values: Sequence[float | None]) -> list[float] | None:
    """A half for a pair that has none, or None if no pair has."""
    return None if all(value is None for value in values) else [0.5 if value is None else value for value in values]
