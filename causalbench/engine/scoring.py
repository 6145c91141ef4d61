"""The row that records how a job ended, with its metrics."""

from causalbench.engine.loader import CaseJobs
from causalbench.engine.worker import Outcome
from causalbench.notices import flag
from causalbench.plugin.catalog import Catalog
from causalbench.plugin.dataset import GivenCase
from causalbench.plugin.method import unavailable
from causalbench.registry.jobs import Job, options_text, spec_text
from causalbench.store.rows import Row


def make_row(catalog: Catalog, job: Job, position: int, outcome: Outcome, case: CaseJobs, job_key: str) -> Row:
    if job.choice and case.key in job.choice.seen:
        # A data set may ignore its seed without saying so, which shows only once its cases are loaded.
        reason = f"this very case was among those tuned on, so it gets no score; name other data with {flag('tune-on')}"
        outcome = Outcome("failed", reason=reason)
    scored, kind, reference = outcome.status == "ok", job.dataset.kind, case.reference
    declined = outcome.status == "skipped" and kind == "series" and not unavailable(job.method)
    metrics = catalog.measure(kind, reference.compare(outcome.value)) if reference and scored else {}
    entered = job.choice.entered if job.choice else job.method
    codes = catalog.codes(entered, *job.transforms) | (_data_codes(catalog, job, case.recorded_key) if case.key else {})
    return Row(
        benchmark=job.benchmark,
        dataset=job.dataset.name,
        case=options_text(job.dataset),
        method=job.method.name,
        options=options_text(entered),
        protocol=job.protocol,
        seed=job.seed,
        status=outcome.status,
        reason=outcome.reason,
        seconds=round(outcome.seconds, 4),
        kind=kind,
        position=position,
        metrics=metrics,
        case_key=case.key,
        job_key=job_key if scored else "",
        environment=outcome.environment,
        transform=spec_text(*job.transforms),
        real=bool(job.dataset.real),
        details=outcome.value.details if scored else {},
        tuning=job.choice.description if job.choice else "",
        chosen=job.choice.setting if job.choice else "",
        without_edges=catalog.measure(kind, reference.compare_nothing()) if reference and declined else {},
        codes=codes | catalog.metric_codes(metrics),
    )


def _data_codes(catalog: Catalog, job: Job, recorded_key: str) -> dict[str, str]:
    """The user's own files go by their content, and a given case has that in its name."""
    if isinstance(job.dataset, GivenCase):
        return {}
    if job.dataset.reproducible or not job.dataset.reads_local_files:
        return catalog.codes(job.dataset)
    return {f"data set {spec_text(job.dataset)}" + f", seed {job.seed}" * job.dataset.seeded: recorded_key}
