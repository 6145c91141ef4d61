"""One method on one case, with nothing stored: what `discover`, `orient` and `check` run."""

from collections.abc import Callable
from typing import Any

from causalbench.data.case import Case
from causalbench.data.digest import digest
from causalbench.engine.disguise import disguised
from causalbench.engine.placement import Placement, open_dispatcher
from causalbench.engine.stages import RunningJob
from causalbench.engine.worker import Outcome
from causalbench.errors import InputError, MethodError
from causalbench.plugin.catalog import Catalog
from causalbench.plugin.method import Method, unavailable
from causalbench.registry.jobs import checked_seed
from causalbench.store.codec import Result
from causalbench.streams import prints_to_stderr

_COMMANDS = {"series": "discover", "pairs": "orient"}


def require_kind(method: Method, kind: str) -> None:
    if method.kind != kind:
        raise InputError(f"{method.name} is for {method.kind}, not {kind}; use it with `{_COMMANDS[method.kind]}`")


def solve(
    case: Case,
    method: Method,
    catalog: Catalog,
    *,
    seed: int = 0,
    placement: Placement | None = None,
    protocol: str = "holdout",
    prepared: Any = None,
    on_progress: Callable[[float], None] | None = None,
) -> Result:
    """The method's result, with the case's names and order.

    A series may come `prepared`, whatever the method's option `adjust` says. `on_progress` gets the
    finished share of each stage.
    """
    method = catalog.resolve(method)
    require_kind(method, case.data.kind)
    if reason := unavailable(method):
        raise InputError(f"{method.name} {reason}")
    identity = digest(checked_seed(seed))
    outcomes: list[Outcome] = []
    with (
        prints_to_stderr(),
        open_dispatcher(placement or Placement(), catalog, [method], ray_by_default=False) as (dispatcher, device_of),
    ):
        job = RunningJob(
            method,
            disguised(case, identity),
            dispatcher,
            outcomes.append,
            identity=identity,
            protocol=protocol,
            device=device_of(method),
            prepared=prepared,
        )
        while not outcomes:
            dispatcher.step()
            if on_progress:
                on_progress(job.progress)
    (outcome,) = outcomes
    if outcome.status == "skipped":
        raise InputError(f"{method.name} declines this data: {outcome.reason}")
    if outcome.status != "ok":
        raise (InputError if outcome.bad_input else MethodError)(f"{method.name} failed: {outcome.reason}")
    return outcome.value
