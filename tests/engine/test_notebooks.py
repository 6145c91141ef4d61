"""Classes, instances and cases that are given as objects."""

import pickle
import subprocess
import sys
import threading
from dataclasses import dataclass

import numpy as np
import pytest

import causalbench as cb
from causalbench.plugin.given import Snapshot
from causalbench_baselines.series import LaggedCorrelation

CELL = """
import time
import numpy as np
import causalbench as cb

SCALE = np.array([1.0])

def helper(value=1):
    return 1 * value

class Base(cb.SeriesMethod):
    inherited = 1

class Mine(Base):
    class Options(cb.Options):
        weight: float = 1

    def run(self, series, context):
        value = 1.0 * helper() * SCALE[0] * self.inherited * self.options.weight
        return cb.Graph(np.full((series.n_variables,) * 2, value), details={"at": time.time()})
"""


def defined(cell, module="__main__"):
    namespace = {"__name__": module} if module else {}
    exec(cell, namespace)
    return namespace["Mine"]


def chain(seed=0):
    values = np.random.default_rng(seed).normal(size=(200, 3))
    values[1:, 1] += values[:-1, 0]
    return cb.Case(cb.Series(values, ["a", "b", "c"]), [[0, 1, 0], [0, 0, 0], [0, 0, 0]])


@pytest.mark.parametrize("place", ["value = 1", "return 1", "value=1", "array([1", "inherited = 1", "float = 1"])
def test_any_edit_is_run_again_and_the_same_cell_is_not(run_toys, place):
    cells = CELL, "\n\n" + CELL, CELL.replace(place, place.replace("1", "2"))
    first, again, edited = (run_toys(defined(cell))[1][0] for cell in cells)
    assert again.details == first.details
    assert [first.scores[0, 1], edited.scores[0, 1]] == [1, 2]


def test_a_class_from_no_module_is_keyed_by_its_code_too(run_toys):
    cells = CELL, CELL.replace("inherited = 1", "inherited = 2")
    assert [run_toys(defined(cell, module=None))[1][0].scores[0, 1] for cell in cells] == [1, 2]


@pytest.mark.parametrize("installed", [True, False])
def test_a_library_outside_site_packages_travels_by_name(tmp_path, monkeypatch, installed):
    """As `pip install --target` leaves it. Without the installer's record, the module is the user's own."""
    name = f"library_{installed}"
    (tmp_path / f"{name}.py").write_text("SECRET = 'its content'")
    if installed:
        (tmp_path / f"{name}-1.dist-info").mkdir()
        (tmp_path / f"{name}-1.dist-info" / "RECORD").write_text(f"{name}.py,,")
    monkeypatch.syspath_prepend(tmp_path)
    cell = CELL.replace("import time", f"import time, {name}").replace("time.time()", f"{name}.SECRET")
    assert (b"its content" in Snapshot(defined(cell), ()).pickled()) != installed


def test_cached_functions_and_compiled_libraries_travel_and_keep_their_key():
    cell = CELL.replace("def helper(value=1):", "import functools\n@functools.cache\ndef helper(value=1, draw=DRAW):")
    cell = cell.replace("SCALE =", "DRAW = np.random.default_rng(0).normal\nSCALE =").replace("1 * value", "7 * value")
    first, again = (Snapshot(defined(cell), ()) for _ in range(2))
    assert first.digest == again.digest
    assert pickle.loads(first.pickled())().run(chain().data, None).scores[0, 1] == 7


def test_a_new_process_finds_the_same_key():
    keyed = CELL + "from causalbench.plugin.given import Snapshot\nprint(Snapshot(Mine(), ()).digest)"
    keys = [subprocess.run([sys.executable, "-c", keyed], capture_output=True, check=True).stdout for _ in range(2)]
    assert keys[0] == keys[1]


@dataclass
class Constant(cb.SeriesMethod):
    value: float
    calls: int = 0

    def run(self, series, context):
        self.calls += 1
        return cb.Graph(np.full((series.n_variables,) * 2, self.value * self.calls))


def test_an_instance_keeps_its_attributes_and_each_call_gets_a_copy(run_toys):
    method = Constant(3)
    table, graphs = run_toys(method, seeds=[0, 1])
    method.value = 4
    graphs += run_toys(method)[1]
    assert ([graph.scores[0, 1] for graph in graphs], method.calls, table.method[0]) == ([3, 3, 4], 0, "Constant")
    with pytest.raises(cb.InputError, match="two different methods are called Constant; set another `name`"):
        run_toys([Constant(1), Constant(2)])


def test_a_module_that_a_method_imports_when_it_runs_is_in_the_key(run_toys, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    cell = CELL.replace("    return 1 * value", "    import beside\n    return beside.VALUE")
    for value in (5, 66):
        (tmp_path / "beside.py").write_text(f"VALUE = {value}")
        monkeypatch.delitem(sys.modules, "beside", raising=False)
        assert run_toys(defined(cell))[1][0].scores[0, 1] == value


def test_what_cannot_be_read_is_never_reused_and_never_sent(run_toys):
    method = defined(CELL)
    method.lock = threading.Lock()
    assert run_toys(method)[1][0].details != run_toys(method)[1][0].details
    with pytest.raises(cb.InputError, match=r"Mine cannot be sent to workers .*workers=0"):
        run_toys(method, workers=1)


def test_a_subclass_goes_by_its_own_name_and_a_built_in_instance_is_its_spec(run_toys):
    class Negated(LaggedCorrelation):
        def run(self, series, context):
            return cb.Graph(-super().run(series, context).scores)

    table, (plain, negated) = run_toys([LaggedCorrelation(lags=1), "lagged-correlation:lags=1", Negated(lags=1)])
    assert table.method.tolist() == ["lagged-correlation", "Negated"]
    np.testing.assert_array_equal(negated.scores, -plain.scores)


def test_cases_keep_rows_apart_and_their_truth_reaches_no_method(run_toys):
    cases = [chain(), chain().replace(truth=chain().truth.T), chain(1)]
    table, graphs = run_toys(["lagged-correlation", "random"], cases, transforms=["none"])
    assert (table.case.nunique(), graphs[0].names) == (3, ("a", "b", "c"))
    assert table.auroc[0] == table.auroc[4] == 1 > table.auroc[2]
    np.testing.assert_array_equal(graphs[1].scores, graphs[3].scores)


def test_discover_takes_a_class_or_an_instance_with_other_lags():
    class Deep(LaggedCorrelation):
        pass

    for method in (Deep, Deep(lags=1)):
        graph = cb.discover(chain().data, method, lags=2)
        assert (graph.details["method"], graph.details["lags"], graph.scores.argmax()) == ("Deep", 2, 1)


def test_a_case_of_pairs_and_a_pair_class(run_toys):
    class Skew(cb.PairMethod):
        def run(self, pairs, context):
            return cb.Directions([np.subtract(*((xy - xy.mean(axis=0)) ** 3).mean(axis=0)) for xy in pairs.samples])

    rng = np.random.default_rng(0)
    cause = rng.exponential(size=400)
    sample = np.column_stack([cause, 0.3 * cause + rng.normal(size=400)])
    assert np.sign(cb.orient([sample, sample[:, ::-1]], Skew).scores).tolist() == [1, -1]
    table, _ = run_toys([Skew, "skew-learner"], cb.Case(cb.Pairs([sample, sample[:, ::-1]] * 2), [1, 0] * 2))
    assert (table.protocol.tolist(), table.accuracy.tolist()) == (["no-labels", "group-out"], [1, 1])


@pytest.mark.parametrize("wrong", [print, cb.Series([[0, 1]]), int])
def test_another_object_is_refused(run_toys, wrong):
    with pytest.raises(cb.InputError, match="expected a name, or a method class or instance"):
        run_toys(wrong)
