"""The base classes of methods."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, TypeVar

import numpy as np

from causalbench.data.graph import Graph
from causalbench.data.pairs import Directions, Pairs
from causalbench.data.series import Series
from causalbench.errors import InputError
from causalbench.plugin.component import AdjustOptions, Component

if TYPE_CHECKING:
    from causalbench.toolkit.prepare.prepared import Prepared

Data = TypeVar("Data", Series, Pairs)
Result = TypeVar("Result", Graph, Directions)

MAX_STAGES = 100
ENDLESS = f"split gave {MAX_STAGES} stages; it must return no units once `stages` is complete"


@dataclass(frozen=True)
class Context:
    """What the harness gives each call: its own random generator, and "cpu" or "cuda"."""

    rng: np.random.Generator
    device: str = "cpu"
    gpu: bool = False
    """Whether the job has a GPU for the units that ask for one. `split` may size them by it."""
    prepared: "Prepared | None" = None
    """For a method that `takes_terms`: the series' scales and nuisance terms. It is shared, so do not change it."""

    def run(self, method: "Method[Data, Result]", data: Data, /) -> Result:
        """Another method's whole job, with all its stages and units, within this call. `Method.used` gives one."""
        if isinstance(method, PairLearner):
            raise InputError(f"{method.name} learns from labels, so no other method can run it")
        if isinstance(data, Series) and needs_preparing(method, kinds := adjustment_of(method)):
            from causalbench.toolkit.prepare.pipeline import prepare

            prepared: Any = prepare(data, kinds)
            return prepared.noted_in(self._run_stages(method, series_for(method, prepared), prepared))
        return self._run_stages(method, data, None)

    def _run_stages(self, method: "Method[Any, Any]", data: Any, prepared: "Prepared | None") -> Any:
        device = self.device if gpu_share_of(method) else "cpu"

        def fresh() -> Context:
            return Context(self.rng.spawn(1)[0], device, gpu=device == "cuda", prepared=prepared)

        if reason := refusal(method, data):
            raise InputError(f"{method.name} declines this data: {reason}")
        stages: list[list[Part]] = []
        while units := list(method.split(copy.deepcopy(data), stages, fresh())):
            if len(stages) == MAX_STAGES:
                raise InputError(ENDLESS)
            outputs = [method.work(copy.deepcopy(data), unit, fresh()) for unit in units]
            arrays = [{name: np.array(value) for name, value in one.items()} for one in outputs]
            stages.append([Part(unit.inputs, one) for unit, one in zip(units, arrays, strict=True)])
        own = copy.deepcopy(data)
        return method.combine(own, stages, fresh()) if stages else method.run(own, fresh())


@dataclass(frozen=True)
class Unit:
    """A piece of a job that can run on any worker."""

    inputs: Mapping[str, Any] = field(default_factory=dict)
    """What `work` needs to know: JSON values and NumPy arrays."""
    trains_on: Sequence[Sequence[int]] = ()
    """For a `PairLearner`: for each model that the unit trains, the pairs whose labels that model reads."""
    labels: np.ndarray | None = None
    """Set by the harness from `trains_on`, (models, pairs): 1 if the first column is the cause, -1 if the second is,
    0 if hidden from that model."""
    gpu: bool = False
    """For a method that declares `gpu_by_unit`: whether this unit runs on a GPU, if the job has one."""


@dataclass(frozen=True)
class Part:
    """A finished unit: its `inputs` and `trains_on`, and the arrays that `work` returned."""

    inputs: Mapping[str, Any]
    outputs: Mapping[str, np.ndarray]
    trains_on: Sequence[Sequence[int]] = ()


@dataclass(frozen=True)
class Fold:
    """The indices of the pairs to predict, and the labels allowed for it: 1, -1, or 0 where hidden."""

    asked: np.ndarray
    labels: np.ndarray
    forget: frozenset[str] = frozenset()
    """For a learner that `refits`: the digests of those `seen_pairs` that this fold must not use."""


class Method(Component, Generic[Data, Result]):
    """A method defines `run`, or, to use many workers, `split`, `work` and `combine`.

    Each call may happen in another process, on a new instance, so nothing is carried on `self`.
    """

    noun = "method"
    gpu_share: ClassVar[float] = 0.0
    """The part of one GPU that a call needs; 0 if the method runs on the CPU only."""
    gpu_by_unit: ClassVar[bool] = False
    """Whether only the units that say `gpu=True` take that part. Otherwise every call does."""
    gpu_gains_from: ClassVar[float] = 0
    """`--device auto` gives the method a GPU only for data with at least this many columns, or pairs."""
    search_space: ClassVar[Mapping[str, Sequence[Any] | Mapping[str, Any]]] = {}
    """What tuning may try for each option: a list of values, or a range like `{"low": 0.1, "high": 9, "log": True}`."""
    _used: Mapping[str, "Method[Any, Any]"] = {}

    def uses(self) -> Sequence[str]:
        """The SPECs of other methods that this one runs. Their code and options become part of its cache key."""
        return ()

    def used(self, spec: str, /) -> "Method[Any, Any]":
        """The method for one of those SPECs: give it to `context.run`, or pass calls on to it."""
        if spec not in self._used:
            raise InputError(f"{self.name} has no method {spec!r}; list it in `uses`, and run through causalbench")
        return self._used[spec]

    def decline(self, data: Data, /) -> str | None:
        """The reason why the method cannot take this data, or None. A declined job is `skipped`."""
        return None

    def run(self, data: Data, context: Context, /) -> Result:
        """Do the whole job. Called when `split` gives no units at all."""
        raise NotImplementedError(f"{type(self).__name__} must define run, or else split, work and combine")

    def split(self, data: Data, stages: Sequence[Sequence[Part]], context: Context, /) -> Sequence[Unit]:
        """The units of the next stage, given the finished stages. Called until it gives none."""
        return ()

    def work(self, data: Data, unit: Unit, context: Context, /) -> Mapping[str, Any]:
        """Do one unit, and return named numbers or numeric arrays."""
        raise NotImplementedError(f"{type(self).__name__} defines split, so it must define work")

    def combine(self, data: Data, stages: Sequence[Sequence[Part]], context: Context, /) -> Result:
        """Make the result from every stage's parts, which are in the order that `split` gave."""
        raise NotImplementedError(f"{type(self).__name__} defines split, so it must define combine")


class SeriesMethod(Method[Series, Graph]):
    """Finds a graph in a time series. By convention the option `lags` is how far back it looks."""

    kind = "series"
    grouped: ClassVar[bool] = False
    """Whether a variable may be several columns."""
    p_values: ClassVar[bool] = False
    """Whether its graphs carry p-values."""
    effects: ClassVar[Literal["linear", "curved"] | None] = None
    """Whether `discover` adds slopes and curves to its graphs, from a regression that is a plain autoregression
    ("linear") or nonlinear ("curved"). The graph must carry `lags`, `p_values` and `details["lags"]`."""
    account: ClassVar[str] = ""
    """Its model and test, for the paragraph of `graph.methods()`. By default the first line of its docstring."""
    takes_terms: ClassVar[bool] = False
    """Whether it fits the nuisance itself, from `context.prepared`. It then gets the series as it was recorded."""


class PairMethod(Method[Pairs, Directions]):
    """Finds the direction of each pair without labelled examples."""

    kind = "pairs"

    def seen_pairs(self) -> Mapping[str, str]:
        """The real pairs that shipped weights learned from: each one's `toolkit.pairs.digest.pair_digest`, and a name
        for its source. A benchmark skips a case that holds one of them, unless the method is a learner that `refits`.
        """
        return {}


class PairLearner(PairMethod):
    """Learns from labelled pairs. It defines `predict` in place of `run` and `combine`.

    Models that several folds can share are trained in units, which name their labels in `trains_on` and give every
    output one row a model. A stage that reads labels is the last.
    """

    refits: ClassVar[bool] = False
    """Whether `predict` refits without `fold.forget`. No unit may then use what was learned from `seen_pairs`."""

    def predict(self, pairs: Pairs, fold: Fold, stages: Sequence[Sequence[Part]], context: Context, /) -> Directions:
        """Scores for `fold.asked`, in that order. The parts hold only models that read none of the hidden labels."""
        raise NotImplementedError(f"{type(self).__name__} must define predict")


def with_used(component: Component) -> list[Any]:
    """The component, and every method that it uses, directly or not."""
    return [component, *(one for used in getattr(component, "_used", {}).values() for one in with_used(used))]


def unavailable(component: Component) -> str | None:
    """Why the component, or a method that it uses, cannot run here."""
    return next(filter(None, (one.unavailable() for one in with_used(component))), None)


def gains_from_gpu(method: "Method[Any, Any]", data: Series | Pairs) -> bool:
    size = data.n_columns if isinstance(data, Series) else len(data)
    return any(one.gpu_share and size >= one.gpu_gains_from for one in with_used(method))


def gpu_share_of(component: Component) -> float:
    return float(max(getattr(one, "gpu_share", 0) for one in with_used(component)))


def adjustment_of(method: Method) -> Any:
    """The value of its option `adjust`, if that is the harness's."""
    adjusts = isinstance(method, SeriesMethod) and isinstance(method.options, AdjustOptions)
    return method.options.adjust if adjusts else "none"


def needs_preparing(method: Method, kinds: Any) -> bool:
    return kinds != "none" or getattr(method, "takes_terms", False)


def series_for(method: Method, prepared: "Prepared") -> Series:
    return prepared.series if getattr(method, "takes_terms", False) else prepared.adjusted


def refusal(method: Method, data: Any) -> str | None:
    """Why the method cannot take the data, by what it declares or in its own words."""
    if isinstance(method, SeriesMethod) and not method.grouped and max(data.widths) > 1:
        return "it takes only variables of one column each"
    return method.decline(data)
