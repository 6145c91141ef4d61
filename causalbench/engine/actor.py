"""The code that runs in a Ray worker process."""

import contextlib
import importlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from causalbench.engine.tasks import Task
from causalbench.engine.watch import RECORDER, Watch
from causalbench.engine.worker import ONE_THREAD, Outcome, attempt
from causalbench.plugin.catalog import Catalog, Shipment
from causalbench.plugin.component import Component
from causalbench.version import __version__

MAX_SHOWN_BYTES = 4 * 2**20
"""Ray writes all that a worker prints to its temporary folder."""


def inventory(catalog: Catalog, kinds: Iterable[type[Component]]) -> dict[str, str]:
    """What must be the same in the driver and on every worker."""
    return {"causalbench": __version__} | {_label(kind): catalog.class_fingerprint(kind).digest for kind in kinds}


def _label(kind: type[Component]) -> str:
    return f"{kind.noun} {kind.name}"


def differences(catalog: Catalog, expected: Mapping[str, str]) -> list[str]:
    here = inventory(catalog, [kind for kind in catalog.components if _label(kind) in expected])
    return [
        f"{name} is {'different' if name in here else 'missing'}"
        for name, fingerprint in expected.items()
        if here.get(name) != fingerprint
    ]


def inspect_node(shipment: Shipment, expected: Mapping[str, str]) -> list[str]:
    return differences(Catalog.received(shipment), expected)


class Actor:
    def start(self, settings: Mapping[str, str]) -> None:
        """It runs no plugin's code, so it returns as soon as the cluster has room for the actor."""
        os.environ.update(ONE_THREAD | dict(settings))
        RECORDER.most_shown = MAX_SHOWN_BYTES

    def load(self, shipment: Shipment, expected: Mapping[str, str]) -> list[str]:
        """Load the plugins, and say how they differ from the driver's."""
        self._catalog = Catalog.received(shipment)
        return differences(self._catalog, expected)

    def preload(self, modules: Sequence[str]) -> None:
        """Import now, so that no job's timeout pays for it. A failure shows again in the jobs that need the module."""
        for module in modules:
            with contextlib.suppress(Exception):
                importlib.import_module(module)

    def perform(self, task: Task, data: Any) -> Outcome:
        return attempt(replace(task, watch=task.watch or Watch(task.component.name)), data, self._catalog)
