"""The row that records how a job ended, with its metrics."""

import copy
import math
import warnings

import numpy as np

from causalbench.data.graph import Graph
from causalbench.engine.worker import Outcome
from causalbench.errors import locate
from causalbench.plugin.catalog import Catalog
from causalbench.plugin.method import unavailable
from causalbench.plugin.metric import Comparison, Metric
from causalbench.plugin.metrics import causalbench_metrics
from causalbench.registry.jobs import Job, options_text, spec_text
from causalbench.store.codec import Reference, Result
from causalbench.store.rows import Row

_BUILT_IN = frozenset(causalbench_metrics())
# A data set may ignore its seed without saying so, which shows only once its cases are loaded.
_TUNED_ON_IT = "this very case was among those tuned on, so it gets no score; name other data with --tune-on"


def make_row(
    catalog: Catalog,
    job: Job,
    position: int,
    outcome: Outcome,
    reference: Reference | None = None,
    case_key: str = "",
    job_key: str = "",
) -> Row:
    if job.choice and case_key in job.choice.seen:
        outcome = Outcome("failed", reason=_TUNED_ON_IT)
    scored = reference is not None and outcome.status == "ok"
    declined = outcome.status == "skipped" and job.dataset.kind == "series" and not unavailable(job.method)
    return Row(
        benchmark=job.benchmark,
        dataset=job.dataset.name,
        case=options_text(job.dataset),
        method=job.method.name,
        options=options_text(job.choice.entered if job.choice else job.method),
        protocol=job.protocol,
        seed=job.seed,
        status=outcome.status,
        reason=outcome.reason,
        seconds=round(outcome.seconds, 4),
        kind=job.dataset.kind,
        position=position,
        metrics=_measure(catalog, job, outcome.value, reference) if reference and scored else {},
        case_key=case_key,
        job_key=job_key if scored else "",
        environment=outcome.environment,
        transform=spec_text(*job.transforms),
        real=bool(job.dataset.real),
        details=outcome.value.details if scored else {},
        tuning=job.choice.description if job.choice else "",
        chosen=job.choice.setting if job.choice else "",
        without_edges=_measure(catalog, job, _no_edges(reference), reference) if reference and declined else {},
    )


def _no_edges(reference: Reference) -> Graph:
    nothing = np.zeros(reference.scored.shape)
    return Graph(nothing, selected=nothing)


def _measure(catalog: Catalog, job: Job, result: Result, reference: Reference) -> dict[str, float]:
    values: dict[str, float] = {}
    if (comparison := reference.compare(result)) is None:
        return values
    for name, metric in catalog.metrics.items():
        if job.dataset.kind not in metric.kinds:
            continue
        try:
            value = _value(catalog, metric, comparison)
            if value is not None and math.isfinite(value):
                values[name] = float(value)
        except (Exception, SystemExit) as error:
            warnings.warn(f"the metric {name} failed and is left empty: {locate(error)}", stacklevel=2)
    return values


def _value(catalog: Catalog, metric: type[Metric], comparison: Comparison) -> float | None:
    """A plugin's metric gets a comparison of its own, which it is free to edit. The built-in ones only read."""
    if metric in _BUILT_IN:
        return metric().measure(comparison)
    with catalog.imports_of(metric):
        return metric().measure(copy.deepcopy(comparison))
