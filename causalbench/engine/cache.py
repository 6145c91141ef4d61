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
from causalbench.registry.jobs import Chain, Job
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
        self._code_keys: dict[int, tuple[str, Component]] = {}
        """By a component's id, which stays its own while it is held here."""

    def _code_key(self, component: Component) -> str:
        if id(component) not in self._code_keys:
            self._code_keys[id(component)] = self._digest_code(component), component
        return self._code_keys[id(component)][0]

    def _digest_code(self, component: Component) -> str:
        parts = [
            (self._catalog.fingerprint(one).digest, one.name, one.options.model_dump(mode="json"))
            for one in with_used(component)
        ]
        return digest(__version__, parts)

    def _source_key(self, dataset: Dataset, seed: int, transforms: Chain) -> str:
        seeded = dataset.seeded or transforms
        return digest(self._code_key(dataset), seed if seeded else None, *map(self._code_key, transforms))

    def known_case(self, dataset: Dataset, seed: int, transforms: Chain) -> tuple[str, Reference] | None:
        """The key and reference of the case that the data set is sure to give."""
        if not dataset.reproducible:
            return None
        source = self._store.get("sources", self._source_key(dataset, seed, transforms))
        reference = source and self._store.reference(source.header["case"])
        return (source.header["case"], reference) if source and reference else None

    def has_data(self, case_key: str) -> bool:
        return self._store.has("data", case_key)

    def has_result(self, job_key: str) -> bool:
        return self._store.has("jobs", job_key)

    def stored_case(self, case_key: str, reference: Reference) -> Case | None:
        record = self._store.get("data", case_key)
        return codec.decode_case(record, reference) if record else None

    def keep_case(self, dataset: Dataset, seed: int, transforms: Chain, case: Case) -> str:
        key = codec.case_key(case)
        self._store.put("cases", key, Reference.of(case).to_record())
        if dataset.reproducible:
            if transforms or not dataset.quick_to_load:
                self._store.put("data", key, case.data.to_record())
            self._store.put("sources", self._source_key(dataset, seed, transforms), Record({"case": key}))
        return key

    def work_key(self, job: Job, case_key: str, identity: str, device: str) -> str:
        return digest(case_key, identity, self._code_key(job.method), device)

    def job_key(self, job: Job, case_key: str, identity: str, device: str) -> str:
        return digest(self.work_key(job, case_key, identity, device), job.protocol)

    def finished(self, job_key: str) -> Outcome | None:
        if (record := self._store.get("jobs", job_key)) is None:
            return None
        header = record.header
        return Outcome("ok", codec.decode_result(record), seconds=header["seconds"], environment=header["environment"])

    def keep_result(self, job_key: str, outcome: Outcome) -> None:
        record = outcome.value.to_record()
        facts = {"seconds": outcome.seconds, "environment": outcome.environment}
        self._store.put("jobs", job_key, replace(record, header=record.header | facts))
