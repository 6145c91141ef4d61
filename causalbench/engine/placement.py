"""Where work runs: the user's choice, checked, and the dispatcher that it leads to."""

import contextlib
import importlib.util
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral

from causalbench.engine.dispatcher import Dispatcher
from causalbench.engine.executor import Executor, InProcess, usable_cores
from causalbench.engine.gpus import local_gpus
from causalbench.errors import InputError, unknown
from causalbench.notices import flag
from causalbench.plugin.catalog import Catalog
from causalbench.plugin.component import Component
from causalbench.plugin.method import Method, gpu_share_of, with_used
from causalbench.store.folder import Store

DEVICES = ("auto", "cpu", "cuda")
MAX_WORKERS = 4096


@dataclass(frozen=True)
class Placement:
    workers: int | None = None
    address: str | None = None
    device: str = "auto"

    def __post_init__(self) -> None:
        if self.device not in DEVICES:
            raise unknown("device", str(self.device), DEVICES)
        if self.workers is not None and not (isinstance(self.workers, Integral) and 0 <= self.workers <= MAX_WORKERS):
            raise InputError(f"{flag('workers')} takes a whole number from 0 to {MAX_WORKERS}, not {self.workers!r}")
        if self.workers == 0 and self.address:
            raise InputError(
                f"{flag('workers', 0)} stays in this process and {flag('address')} joins a cluster; give only one"
            )


@contextlib.contextmanager
def open_dispatcher(
    placement: Placement,
    catalog: Catalog,
    components: Sequence[Component],
    *,
    ray_by_default: bool,
    store: Store | None = None,
    timeout: float | None = None,
) -> Iterator[tuple[Dispatcher, Callable[[Method], str]]]:
    """A dispatcher, and the device that each method gets there: "cpu", "cuda", or "auto" for a GPU if it gains.

    A cluster that the caller named or has joined is checked at once; a private one starts with the first task.
    """
    able = [one for one in components if gpu_share_of(one) > 0]
    wants_gpu = placement.device == "cuda" or (placement.device == "auto" and bool(able))
    has_ray = importlib.util.find_spec("ray") is not None
    asked_for_ray = placement.workers != 0 and bool(ray_by_default or placement.workers or placement.address)
    if asked_for_ray and not has_ray:
        raise InputError(f"workers need Ray, which is not installed; pip install ray, or use {flag('workers', 0)}")
    already_joined = "ray" in sys.modules and sys.modules["ray"].is_initialized()
    with contextlib.ExitStack() as cleanup:

        def start_pool() -> Executor:
            from causalbench.engine.cluster import private_cluster

            shipment, home = catalog.shipment(catalog.classes_behind(components)), None
            if not (already_joined or placement.address):
                home = cleanup.enter_context(private_cluster(placement.workers or usable_cores(), gpus))
            from causalbench.engine.pool import Pool

            pool = Pool(catalog, shipment, components, placement.workers, home, timeout)
            return cleanup.enter_context(contextlib.closing(pool))

        if asked_for_ray and (placement.address or already_joined):
            from causalbench.engine.cluster import joined_cluster

            gpus = cleanup.enter_context(joined_cluster(placement.address))
            gets_gpu = _on_cluster_gpus(placement, catalog, able, gpus) if wants_gpu else lambda _: False
            dispatcher = Dispatcher(start_pool(), store)
        else:
            gpus, fault = local_gpus() if wants_gpu else (0, None)
            if fault:
                _do_without(placement, f"torch cannot use the GPU here ({fault})")
            elif placement.device == "cuda" and not gpus:
                raise InputError(
                    f"{flag('device', 'cuda')} needs a GPU and torch finds none here; use {flag('device', 'cpu')}"
                )
            gets_gpu, needs_gpu = (lambda _: gpus > 0), bool(gpus and able)
            may_move = placement.workers != 0 and has_ray and (not already_joined or _joined_can_serve(needs_gpu))
            moves = may_move and (asked_for_ray or catalog.can_ship())
            dispatcher = Dispatcher(InProcess(catalog), store, start_pool if moves else None, at_once=asked_for_ray)
        yield dispatcher, lambda method: placement.device if gpu_share_of(method) and gets_gpu(method) else "cpu"


def _joined_can_serve(needs_gpu: bool) -> bool:
    """Whether work that began in this process can move to the cluster that the caller has joined."""
    ray = sys.modules["ray"]
    return not ray.util.client.ray.is_connected() and (not needs_gpu or "GPU" in ray.cluster_resources())


def _on_cluster_gpus(
    placement: Placement, catalog: Catalog, able: list[Component], gpus: int
) -> Callable[[Component], bool]:
    """Tells which methods get a GPU. Ray counts any maker's, and methods that do not import torch take its word."""
    from causalbench.engine.nodes import gpu_faults

    if not gpus:
        if placement.device == "auto":
            return lambda _: False
        if not placement.workers:
            raise InputError(
                f"{flag('device', 'cuda')} needs a GPU and the cluster has none; use {flag('device', 'cpu')}, "
                f"or add {flag('workers')} N to ask an autoscaler for some"
            )
        warnings.warn("the cluster has no GPU yet; GPU work waits for an autoscaler to add one", stacklevel=2)

    def without_torch(component: Component) -> bool:
        return all("torch" not in catalog.fingerprint(one).libraries for one in with_used(component))

    if not all(map(without_torch, able)) and (faults := gpu_faults()):
        address, fault = next(iter(faults.items()))
        _do_without(placement, f"torch cannot use the GPU of the node {address} ({fault})")
        return without_torch
    return lambda _: True


def _do_without(placement: Placement, problem: str) -> None:
    fix = f"install a torch that supports it, or use {flag('device', 'cpu')}"
    if placement.device == "cuda":
        raise InputError(f"{flag('device', 'cuda')} needs a GPU and {problem}; {fix}")
    warnings.warn(f"{problem}, so work runs on the CPU; {fix}", stacklevel=2)
