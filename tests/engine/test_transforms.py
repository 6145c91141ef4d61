import numpy as np
import pandas as pd
import pytest

import causalbench as cb
from causalbench.plugin.catalog import load_catalog
from causalbench.registry.benchmarks import load_benchmarks
from causalbench.registry.jobs import Request, spec_text
from causalbench.registry.plan import make_plan
from causalbench.report.contents import Contents
from causalbench.report.results import Results
from causalbench.store.folder import Store

REGISTRY = """
[benchmarks.mine]
datasets = [
    { name = "ring", grid = { variables = [4, 5] } },
    { name = "ring:variables=3", transforms = ["none", "drop-first + toy-noise:strength=2"] },
    "skewed",
]
transforms = [{ name = "toy-noise", grid = { strength = [0, 1, 8] } }, "drop-first"]
methods = ["lagged-correlation", "first-column"]
metrics = ["auroc", "auprc"]
seeds = [0, 1]
"""


@pytest.fixture
def registry(tmp_path):
    (tmp_path / "own.toml").write_text(REGISTRY)
    return tmp_path / "own.toml"


def test_each_transform_is_laid_separately_over_each_series(toys, registry):
    catalog = load_catalog([toys])

    def cases(**asked):
        jobs = make_plan(Request(["mine"], seeds=[0], **asked), load_benchmarks(catalog, registry), catalog).jobs
        return [spec_text(job.dataset, *job.transforms) for job in jobs]

    sweep = [f"toy-noise:strength={strength}" for strength in (0, 1, 8)]
    assert cases() == [
        *(f"ring:variables={size} + {one}" for size in (4, 5) for one in [*sweep, "drop-first"]),
        "ring:variables=3",
        "ring:variables=3 + drop-first + toy-noise:strength=2",
        "skewed",
    ]
    assert cases(datasets=["ring:variables=6"], transforms=["toy-noise"]) == [f"ring:variables=6 + {x}" for x in sweep]
    with pytest.raises(cb.InputError, match="unknown transform 'toy-nose'; did you mean 'toy-noise'"):
        cases(transforms=["toy-nose"])
    with pytest.raises(cb.InputError, match="has only pairs"):
        cases(datasets=["skewed"], transforms=["toy-noise"])


def test_strengths_share_their_draws_and_leave_the_stored_data_set_alone(run_toys):
    transforms = ["toy-noise:strength=1", "toy-noise:strength=3", "none", "toy-noise + toy-noise"]
    _, graphs = run_toys("observer", transforms=transforms)
    weak, strong, plain, twice = (np.array(graph.details["first"]) for graph in graphs)
    np.testing.assert_allclose(strong - plain, 3 * (weak - plain))
    assert not np.allclose(twice - weak, weak - plain)


def test_the_truth_changes_with_the_data_and_rows_name_the_transform(run_toys, tmp_path):
    plain, _ = run_toys("lagged-correlation")
    table, (graph,) = run_toys("lagged-correlation", transforms="drop-first")
    assert (graph.names, table.auroc[0]) == (("v1", "v2", "v3"), 1)
    saved, edges = (
        pd.read_csv(tmp_path / "out" / name).fillna({"transform": ""}) for name in ("results.csv", "edges.csv")
    )
    assert set(saved.columns) == {*plain.columns, "transform"}
    assert saved["transform"].tolist() == ["", "drop-first"]
    assert edges.groupby("transform").truth.sum().to_dict() == {"": 4, "drop-first": 2}


def test_a_faulty_transform_fails_only_its_own_jobs(run_toys):
    table, _ = run_toys("observer", "ring:variables=2", transforms=["drop-first", "toy-noise"])
    assert table.reason.tolist() == ["applying drop-first: apply returned Series where a Case is needed", ""]


def test_an_edited_transform_is_applied_again(run_toys, toys, tmp_path):
    def first_row(amount):
        (tmp_path / "shift.py").write_text(
            "import causalbench as cb\n"
            "class Shift(cb.Transform):\n"
            "    name = 'toy-shift'\n"
            "    def apply(self, case, rng):\n"
            f"        return case.replace(data=case.data.with_values(case.data.values + {amount}))\n"
            "@cb.hookimpl\n"
            "def causalbench_transforms():\n"
            "    return [Shift]\n"
        )
        _, (graph,) = run_toys("observer", transforms="toy-shift", plugins=[toys, tmp_path / "shift.py"])
        return np.array(graph.details["first"])

    np.testing.assert_allclose(first_row(5) - first_row(2), 3)


def test_a_report_draws_each_metric_against_the_strength(toys, registry, tmp_path, no_page):
    table = cb.run("mine", registry=registry, plugins=toys, workers=0, out=tmp_path / "out")
    store = Store(tmp_path / "out")
    drawings = {one.name: one for one in Contents(Results([(store, store.rows())])).sections[0].drawings}
    for metric in ("auroc", "auprc"):
        (axes,) = drawings[f"{metric}-by-transform-strength"].figure.axes
        means = [table[metric][table["transform"] == f"toy-noise:strength={x}"].mean() for x in (0, 1, 8)]
        np.testing.assert_allclose(axes.lines[0].get_xydata(), np.column_stack([[0, 1, 8], means]))
        assert axes.get_title(loc="left") + axes.get_title() == "toy-noise"
