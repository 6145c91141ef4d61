import numpy as np
import pytest

import causalbench as cb
from causalbench.cli.main import build_app
from causalbench.data.digest import digest
from causalbench.plugin.metrics import causalbench_metrics
from causalbench.report.contents import Contents
from causalbench.report.results import Results
from causalbench.report.write import read_results, write_report
from causalbench.store.codec import Reference
from causalbench.store.folder import Store
from causalbench.store.rows import BenchmarkInfo, PublishedFigure, Row

PLAIN = {"benchmark": "b", "dataset": "d", "case": "", "options": "", "protocol": "", "seed": 0, "kind": "series"}


class Folder:
    """A results folder, filled with the outcomes that a test chooses."""

    def __init__(self, path):
        self.path, self.store, self._added = path, Store(path), 0
        self.store.create()

    def describe(self, name="b", metrics=(), published=(), description=""):
        self.store.put_benchmark(BenchmarkInfo(name, description, list(metrics), ["fdr", "shd"], list(published)))

    def add(self, method, metrics=None, **fields):
        """A row without stored scores. Each case and seed has data of its own unless `case_key` says otherwise."""
        fields = PLAIN | {"status": "ok", "reason": "", "seconds": 1.0} | fields
        fields.setdefault("case_key", digest([fields[name] for name in ("dataset", "case", "seed")]))
        self._added += 1
        self.store.put_row(Row(method=method, metrics=metrics or {}, position=self._added, **fields))

    def add_seeds(self, method, values, metric="auroc", **fields):
        for seed, value in enumerate(values):
            self.add(method, {metric: float(value)}, seed=seed, **fields)

    def add_result(self, method, result, reference, **fields):
        kind = "series" if isinstance(result, cb.Graph) else "pairs"
        case, job = reference.to_record(), result.to_record()
        keys = {"case_key": digest(case.header, case.arrays), "job_key": digest(job.arrays)}
        self.store.put("cases", keys["case_key"], case)
        self.store.put("jobs", keys["job_key"], job)
        comparison = reference.compare(result)
        measured = {
            one.name: one().measure(comparison) for one in causalbench_metrics() if comparison and kind in one.kinds
        }
        self.add(method, {name: one for name, one in measured.items() if one is not None}, kind=kind, **keys, **fields)

    def results(self):
        return Results([(self.store, self.store.rows())])

    def contents(self):
        return Contents(self.results())

    def leaderboard(self):
        """The first benchmark's table as text, by method and column."""
        return as_text(self.contents().sections[0].leaderboard)


def as_text(table):
    return {
        line[0].text: {
            name: f"{cell.text}{cell.spread} {cell.remark}".strip()
            for name, cell in zip(table.header[1:], line[1:], strict=True)
        }
        for line in table.lines
    }


@pytest.fixture(scope="session")
def read():
    return as_text


@pytest.fixture(scope="session")
def new_folder(tmp_path_factory):
    return lambda: Folder(tmp_path_factory.mktemp("results"))


@pytest.fixture
def folder(new_folder):
    return new_folder()


@pytest.fixture
def report(tmp_path, monkeypatch):
    """The command in this process, without the figures that take most of its time. Gives each file's text."""
    monkeypatch.setattr("causalbench.report.section.MAX_ILLUSTRATED", 0)

    def run(*words):
        out = tmp_path / "report"
        build_app(with_plugins=False)(["report", *map(str, words), "--out", str(out)], standalone_mode=False)
        return {path.name: path.read_text(encoding="utf-8") for path in out.glob("*.*")}

    return run


@pytest.fixture(scope="session")
def hostile_names():
    return [
        '<img src="gone.png" onerror="document.title=1"></td><script>throw 1</script><!--/section-->',
        r"\input{gone} 100% $x_1^2$ & #1 ~ {",
        "a|b **c** `d` [e](f) ![g](h) _i_ ~~j~~ &amp; \\",
        "=1+1",
    ]


@pytest.fixture(scope="session")
def hostile_report(new_folder, hostile_names):
    """Every format, for two benchmarks in which each name that a user can choose is markup in some language."""
    folder, rng = new_folder(), np.random.default_rng(0)
    html, tex, markdown, _ = hostile_names
    figure = PublishedFigure(f"{html} {tex} {markdown}", html, "", tex, "", "auroc", 0.5)
    for benchmark in (f"../{html}", tex):
        folder.describe(benchmark, ["auroc"], [figure], f"{html} {markdown}")
        folder.add("broken", benchmark=benchmark, dataset=html, status="failed", reason=f"{html} {tex} {markdown}\x1b")
    reference = Reference(tuple(hostile_names), ~np.eye(4, dtype=bool), np.triu(np.ones((4, 4), bool), 1))
    for skill, name in enumerate(hostile_names):
        scores = skill / 2 * reference.truth + rng.normal(size=(4, 4))
        folder.add_result(name, cb.Graph(scores), reference, benchmark=f"../{html}", dataset=html, seconds=5.0**skill)
        folder.add(name, {"auroc": skill / 4}, benchmark=tex, dataset=html)
    write_report(read_results([folder.path]), folder.path)
    return folder.path
