"""The keys under which cases and jobs are stored."""

from dataclasses import replace

from causalbench.data.case import Case
from causalbench.data.digest import digest
from causalbench.data.stored import Record
from causalbench.engine.worker import Outcome
from causalbench.plugin.catalog import Catalog
from causalbench.plugin.component import Component
from causalbench.plugin.dataset import Dataset, GivenCase
from causalbench.plugin.method import with_used
from causalbench.registry.jobs import SeededCase
from causalbench.store import codec
from causalbench.store.codec import Reference
from causalbench.store.folder import Store
from causalbench.version import __version__


def case_identity(dataset: Dataset, seed: int) -> str:
    """What random streams derive from. It holds nothing of the data or the truth.

    Defaults are left out, so that spelling one out, or adding an option to a data set, changes no result.
    """
    options = {} if isinstance(dataset, GivenCase) else dataset.options.model_dump(mode="json", exclude_defaults=True)
    return digest(dataset.name, options, seed)


class Cache:
    def __init__(self, store: Store, catalog: Catalog) -> None:
        self._store, self._catalog = store, catalog

    def _code_key(self, component: Component) -> str:
        parts = [
            (self._catalog.fingerprint(one).digest, one.name, one.options.model_dump(mode="json"))
            for one in with_used(component)
        ]
        return digest(__version__, parts)

    def _source_key(self, case: SeededCase) -> str:
        seed = case.seed if case.dataset.seeded or case.transforms else None
        return digest(self._code_key(case.dataset), seed, *map(self._code_key, case.transforms))

    def known_case(self, case: SeededCase) -> tuple[str, Reference] | None:
        """The key and reference of the case that the data set is sure to give."""
        source = self._store.get("sources", self._source_key(case)) if case.dataset.reproducible else None
        reference = source and self._store.reference(source.header["case"])
        return (source.header["case"], reference) if source and reference else None

    def stored_case(self, case_key: str, reference: Reference) -> Case | None:
        record = self._store.get("data", case_key)
        return codec.decode_case(record, reference) if record else None

    def keep_case(self, source: SeededCase, case: Case) -> str:
        key = codec.case_key(case)
        self._store.put("cases", key, Reference.of(case).to_record())
        if source.dataset.reproducible:
            if source.transforms or not source.dataset.quick_to_load:
                self._store.put("data", key, case.data.to_record())
            self._store.put("sources", self._source_key(source), Record({"case": key}))
        return key

    def work_key(self, method: Component, case_key: str, identity: str, device: str) -> str:
        """It leaves out the protocol, so that protocols share their units."""
        return digest(case_key, identity, self._code_key(method), device)

    def finished(self, job_key: str) -> Outcome | None:
        if (record := self._store.get("jobs", job_key)) is None:
            return None
        header = record.header
        return Outcome("ok", codec.decode_result(record), seconds=header["seconds"], environment=header["environment"])

    def keep_result(self, job_key: str, outcome: Outcome) -> None:
        record = outcome.value.to_record()
        facts = {"seconds": outcome.seconds, "environment": outcome.environment}
        self._store.put("jobs", job_key, replace(record, header=record.header | facts))
