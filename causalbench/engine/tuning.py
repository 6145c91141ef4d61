"""Searching each method's options jointly, on its development jobs, and handing the winner the test jobs."""

import contextlib
import itertools
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

from causalbench.errors import InputError
from causalbench.registry.jobs import Choice, Job, spec_text
from causalbench.registry.searches import Search
from causalbench.registry.spaces import Candidate, Range
from causalbench.store.rows import Row

DIGITS = 12
"""Totals that agree to this many decimals differ by rounding alone, and are a tie."""
RANDOM_SETTINGS = 4
"""Until this many have a score, there is too little to learn from."""
MAX_REPEATS = 5
"""After the sampler has proposed this many settings that were tried already, the next is drawn at random."""
MAX_PROPOSALS = 2000
"""For one new setting. A space in which that many are all tried or invalid is taken to be used up."""
_MISSING_CASE = 1e9
"""What a case without a score costs. The sampler reads only the order of its settings."""


class Tuner:
    """One search, by Optuna's tree-structured Parzen estimator over all the options at once.

    A proposal depends only on the scores before it. So the number of workers changes nothing, and a larger budget
    begins with the jobs of a smaller one.
    """

    def __init__(self, search: Search) -> None:
        self.search = search
        self.rows: dict[Candidate, Sequence[Row]] = {}
        self._proposals = itertools.islice(self._propose(), search.budget)
        self.candidate: Candidate | None = next(self._proposals)
        """The one that waits for its rows. None when the search is over."""

    def jobs(self) -> list[Job]:
        return self.search.trial_jobs(self.candidate.method) if self.candidate else []

    @property
    def later_jobs(self) -> int:
        """At most this many follow those of `jobs`."""
        settings = min(self.search.budget, self.search.space.size + 1) - len(self.rows) - 1
        return int(settings) * len(self.search.cases) if self.candidate else 0

    def tell(self, rows: Sequence[Row]) -> None:
        assert self.candidate
        self.rows[self.candidate] = rows
        with _quiet_optuna():
            self.candidate = next(self._proposals, None)

    def tuned_jobs(self) -> dict[Job, Job]:
        """Each test job with the winner in place of its method. The first wins a tie."""
        search, winner = self.search, max(self.rows, key=self._merit)
        description = search.description
        if not self._merit(winner)[0]:
            description = f"as given, since no setting had a score for the {description}"
            warnings.warn(
                f"{spec_text(winner.method)} runs as given, since no setting has a value of {search.metric} "
                "on the development cases; tuning.csv has their jobs",
                stacklevel=2,
            )
        seen = frozenset(row.case_key for rows in self.rows.values() for row in rows if row.case_key)
        choice = Choice(search.space.method, winner.setting, description, seen)
        return {job: replace(job, method=winner.method, choice=choice) for job in search.jobs}

    def _merit(self, candidate: Candidate) -> tuple[int, float]:
        """First the number of cases with a score, so that missing a hard one is no gain."""
        metric = self.search.metric
        values = [row.metrics[metric] for row in self.rows[candidate] if metric in row.metrics]
        return len(values), round(self.search.sign * sum(values), DIGITS)

    def _score(self, candidate: Candidate) -> float:
        scored, total = self._merit(candidate)
        return total - _MISSING_CASE * (len(self.search.cases) - scored)

    def _propose(self) -> Iterator[Candidate]:
        """The method as it was given, and then different settings until none is left."""
        space = self.search.space
        yield (as_given := space.candidate({}))

        import optuna

        learning = optuna.samplers.TPESampler(n_startup_trials=RANDOM_SETTINGS, seed=0, multivariate=True)
        drawing = optuna.samplers.RandomSampler(seed=0)
        study = optuna.create_study(direction="maximize")
        distributions = {option: _distribution(values) for option, values in space.options.items()}
        point = {option: _position(values, space.given[option]) for option, values in space.options.items()}
        scores, visited = {as_given.setting: self._score(as_given)}, set[tuple[Any, ...]]()
        if None not in point.values():
            study.add_trial(
                optuna.trial.create_trial(params=point, distributions=distributions, value=scores[as_given.setting])
            )
        repeats = 0
        while len(visited) < space.size and repeats < MAX_PROPOSALS:
            study.sampler = learning if repeats < MAX_REPEATS else drawing
            trial = study.ask(distributions)
            visited.add(tuple(trial.params.values()))
            candidate = None
            with contextlib.suppress(InputError):  # Values that are valid alone need not be valid together.
                candidate = space.candidate(
                    {name: _value(space.options[name], at) for name, at in trial.params.items()}
                )
            if candidate is None or candidate.setting in scores:
                study.tell(trial, state=optuna.trial.TrialState.FAIL)
                repeats += 1
                continue
            yield candidate
            scores[candidate.setting], repeats = self._score(candidate), 0
            study.tell(trial, scores[candidate.setting])


def _distribution(values: list[Any] | Range) -> Any:
    """A list is searched by position. In a list of numbers, neighbours are taken to score alike."""
    from optuna import distributions

    if isinstance(values, Range):
        kind: Any = distributions.IntDistribution if values.whole else distributions.FloatDistribution
        return kind(values.low, values.high, log=values.log)
    if len(values) > 2 and all(isinstance(value, Real) for value in values):
        return distributions.IntDistribution(0, len(values) - 1)
    return distributions.CategoricalDistribution(range(len(values)))


def _position(values: list[Any] | Range, value: Any) -> Any:
    """None for a value outside the space."""
    if isinstance(values, Range):
        return value if isinstance(value, int | float) and values.low <= value <= values.high else None
    return values.index(value) if value in values else None


def _value(values: list[Any] | Range, position: Any) -> Any:
    if isinstance(values, Range):
        return position if values.whole else min(max(float(f"{position:.3g}"), values.low), values.high)
    return values[position]


@contextlib.contextmanager
def _quiet_optuna() -> Iterator[None]:
    """It logs each study that is made, and its older releases call the joint sampler experimental."""
    import optuna

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)
