"""The things a worker can be asked to do. All of a plugin's work happens here."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from causalbench.data.case import Case
from causalbench.data.digest import digest
from causalbench.data.pairs import Directions, Pairs
from causalbench.data.series import Series
from causalbench.engine import returns
from causalbench.engine.folds import Supervision, permitted
from causalbench.engine.seeds import Purpose, stream
from causalbench.engine.seen import unfair, with_forgetting
from causalbench.engine.watch import Watch
from causalbench.errors import InputError
from causalbench.plugin.catalog import Handle
from causalbench.plugin.dataset import Dataset
from causalbench.plugin.method import ENDLESS, MAX_STAGES, Context, Method, PairLearner, Part, Unit, refusal, series_for
from causalbench.plugin.transform import Transform
from causalbench.store.codec import Result


class Declined(Exception):
    """The method's reason for not taking the data."""


@dataclass(frozen=True)
class _Task:
    component: Handle
    watch: Watch | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Load(_Task):
    """Make a case."""

    seed: int
    files: Mapping[str, bytes]

    def perform(self, build: Callable[[], Dataset], data: None) -> Case:
        dataset = build()
        return returns.checked_case(dataset.load(self.seed, self.files), dataset.kind, "load")


@dataclass(frozen=True)
class Alter(_Task):
    """Apply a transform to a case."""

    identity: str
    position: int
    """Its place in the chain, so that a transform that is applied twice draws afresh."""

    def perform(self, build: Callable[[], Transform], case: Case) -> Case:
        rng = stream(digest(self.identity, self.component.name), Purpose.TRANSFORM, self.position)
        return returns.checked_case(build().apply(copy.deepcopy(case), rng), Transform.kind, "apply")


@dataclass(frozen=True)
class Prepare(_Task):
    """Find the scales and the nuisance of a series, before its method sees it."""

    kinds: Any
    names: Sequence[str]
    """For the sentences that say what was done. The method gets none."""

    def perform(self, build: Callable[[], Method], series: Series) -> Any:
        from causalbench.toolkit.prepare.pipeline import prepare

        return prepare(series.replace(names=self.names), self.kinds).without_names()


@dataclass(frozen=True)
class _MethodTask(_Task):
    identity: str
    device: str
    gpu: bool = False
    """Whether the job has a GPU, even if this task does not."""
    labelled: np.ndarray | None = None
    prepared: bool = False
    """Whether the data are what `Prepare` gave."""

    def _context(self, data: Any, purpose: Purpose, *position: int) -> Context:
        return Context(
            stream(self.identity, purpose, *position), self.device, self.gpu, data if self.prepared else None
        )

    def _own_copy(self, data: Any, method: Method) -> Any:
        """Shared data arrives read-only, and a method may well edit its input."""
        own: Any = copy.deepcopy(series_for(method, data) if self.prepared else data)
        if self.labelled is not None:
            own.labelled = self.labelled.copy()
        return own


@dataclass(frozen=True, kw_only=True)
class Work(_MethodTask):
    """Do one unit."""

    stage: int
    index: int
    unit: Unit

    def perform(self, build: Callable[[], Method], data: Any) -> dict[str, np.ndarray]:
        method, context = build(), self._context(data, Purpose.WORK, self.stage, self.index)
        outputs = method.work(self._own_copy(data, method), copy.deepcopy(self.unit), context)
        return returns.checked_outputs(outputs, self.unit)


@dataclass(frozen=True, kw_only=True)
class Advance(_MethodTask):
    """Give the units of a job's next stage or, if there are none, its result."""

    stages: Sequence[Sequence[Part]]
    supervision: Supervision | None
    benchmark: bool = False
    """Whether the result will be scored."""

    def perform(self, build: Callable[[], Method], data: Any) -> list[Unit] | Result:
        method, stages = build(), copy.deepcopy(self.stages)
        own = self._own_copy(data, method)
        if not stages and (reason := refusal(method, own)):
            raise Declined(reason)
        if not stages and self.benchmark and isinstance(data, Pairs) and (reason := unfair(method, data)):
            raise Declined(reason)
        read_labels = any(part.trains_on for stage in stages for part in stage)
        context = self._context(data, Purpose.SPLIT, len(stages))
        if not read_labels and (units := list(method.split(own, stages, context))):
            if len(stages) == MAX_STAGES:
                raise InputError(ENDLESS)
            return [returns.checked_unit(unit, self.labelled) for unit in units]
        if self.supervision:
            return self._predict(build, data, self.supervision)
        context = self._context(data, Purpose.CONCLUDE)
        result = method.combine(own, stages, context) if stages else method.run(own, context)
        result = returns.checked_result(result, method.kind, len((data.series if self.prepared else data).names))
        return data.noted_in(result) if self.prepared else result

    def _predict(self, build: Callable[[], Any], pairs: Pairs, supervision: Supervision) -> Directions:
        scores = np.zeros(len(pairs))
        chances = {name: np.full(len(pairs), 0.5) for name in ("probabilities", "common_cause")}
        answers = []
        folds = with_forgetting(supervision.folds(pairs.groups), supervision.protocol, build(), pairs)
        for number, fold in enumerate(folds):
            asked, stages = fold.asked.copy(), [permitted(stage, fold) for stage in self.stages]
            # A new instance and new data for each fold, so that no fold's labels linger into the next.
            fresh: PairLearner = build()
            context = self._context(pairs, Purpose.CONCLUDE, number)
            answer = fresh.predict(self._own_copy(pairs, fresh), fold, stages, context)
            answers.append(answer := returns.checked_result(answer, pairs.kind, len(asked)))
            scores[asked] = answer.scores
            chances = {name: values for name, values in chances.items() if getattr(answer, name) is not None}
            for name, values in chances.items():
                values[asked] = getattr(answer, name)
        return Directions(scores, details=_mean_details(answers)).replace(**chances)


def _mean_details(answers: Sequence[Directions]) -> dict[str, float | str]:
    """Numbers are averaged over the folds that give them; anything else comes from the first."""
    details: dict[str, Any] = {}
    for name in dict.fromkeys(name for answer in answers for name in answer.details):
        values: list[Any] = [answer.details[name] for answer in answers if name in answer.details]
        numeric = len(values) > 1 and all(isinstance(value, int | float) for value in values)
        details[name] = sum(values) / len(values) if numeric else values[0]
    return details


Task = Load | Alter | Prepare | Work | Advance
