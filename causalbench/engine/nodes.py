"""Asking each node of a cluster whether it has the driver's plugins, and whether its GPUs work."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from causalbench.engine.actor import inspect_node, inventory
from causalbench.engine.gpus import torch_fault
from causalbench.plugin.catalog import Catalog
from causalbench.plugin.component import Component

INSPECTION_SECONDS = 120.0


@dataclass(frozen=True)
class Node:
    address: str
    cpus: float
    gpus: float
    differences: list[str] | None
    """None if it did not answer in time."""


def inspect_nodes(
    catalog: Catalog, kinds: Collection[type[Component]], seconds: float = INSPECTION_SECONDS
) -> list[Node]:
    found = []
    for node, answer in _ask({"CPU", "GPU"}, seconds, inspect_node, catalog.shipment(kinds), inventory(catalog, kinds)):
        differences = [answer] if isinstance(answer, str) else answer
        resources = node["Resources"]
        found.append(Node(node["NodeManagerAddress"], resources.get("CPU", 0), resources.get("GPU", 0), differences))
    return found


def gpu_faults() -> dict[str, str]:
    """By address, for each node whose GPUs torch cannot use: why not."""
    return {
        node["NodeManagerAddress"]: fault for node, fault in _ask({"GPU"}, INSPECTION_SECONDS, torch_fault) if fault
    }


def _ask(
    resources: set[str], seconds: float, function: Callable[..., Any], *arguments: Any
) -> Iterator[tuple[Any, Any]]:
    """Each node that has one of the resources, with the function's result there, the text of its error, or None."""
    remote = ray.remote(num_cpus=0, max_retries=0, max_calls=1)(function)
    nodes = [node for node in ray.nodes() if node["Alive"] and resources & node["Resources"].keys()]
    places = [NodeAffinitySchedulingStrategy(node["NodeID"], soft=False) for node in nodes]
    calls = [remote.options(scheduling_strategy=place).remote(*arguments) for place in places]
    ready = ray.wait(calls, num_returns=len(calls), timeout=seconds)[0] if calls else []
    for node, call in zip(nodes, calls, strict=True):
        if call not in ready:
            ray.cancel(call, force=True)
            yield node, None  # Each actor is checked again as it starts.
            continue
        try:
            yield node, ray.get(call)
        except ray.exceptions.RayTaskError as error:
            yield node, last_line(error)
        except ray.exceptions.RayError:
            continue  # The node is going away.


def last_line(error: Exception) -> str:
    """A Ray error's text is a traceback that ends with the cause."""
    return str(error).strip().rpartition("\n")[2]
