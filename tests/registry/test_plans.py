import tracemalloc

import pytest

import causalbench as cb
from causalbench.plugin.catalog import load_catalog
from causalbench.registry.benchmarks import Benchmark, load_benchmarks, read_registry
from causalbench.registry.jobs import Request, options_text, spec_text
from causalbench.registry.plan import make_plan
from causalbench.registry.searches import plan_searches
from causalbench.report import ranks
from causalbench.report.board import make_boards
from causalbench.report.results import Results
from causalbench.store.folder import Store

OWN = """
[benchmarks.mine]
datasets = [{ name = "ring", grid = { variables = [3, 5] } }, "skewed"]
methods = ["granger:lags=2", "random", "memoriser"]
seeds = [0, 30]
protocols = ["pair-out", "group-out"]
"""


@pytest.fixture
def plan(toys, tmp_path):
    def make(text=OWN, **request):
        (tmp_path / "own.toml").write_bytes(text.encode())
        catalog = load_catalog([toys])
        jobs = make_plan(Request(**request), load_benchmarks(catalog, tmp_path / "own.toml"), catalog).jobs
        return [(options_text(job.dataset), job.method.name, options_text(job.method), job.protocol) for job in jobs]

    return make


def test_every_built_in_benchmark_plans(catalog):
    known = load_benchmarks(catalog)
    assert {job.benchmark for job in make_plan(Request(list(known)), known, catalog).jobs} == set(known)


def test_grids_seeds_and_protocols_multiply_within_a_kind(plan):
    jobs = plan(benchmarks=["mine"])
    assert len(jobs) == 2 * 2 * 2 + 2 * 2
    assert jobs[-2:] == [("", "memoriser", "", "pair-out"), ("", "memoriser", "", "group-out")]


def test_a_bare_name_keeps_the_benchmarks_options(plan):
    jobs = plan(benchmarks=["mine"], methods=["granger", "granger:lags=1"], datasets=["ring:variables=4"], seeds=[0])
    assert jobs == [("variables=4", "granger", "lags=2", ""), ("variables=4", "granger", "lags=1", "")]


def test_without_a_benchmark_a_bare_name_has_its_defaults(plan):
    text = OWN.replace("mine", "quick")
    assert plan(text, datasets=["ring"], methods=["granger"]) == [("", "granger", "", "")]
    assert plan(text, datasets=["ring"])[0] == ("", "granger", "lags=2", "")


def test_a_registry_saved_on_windows_reads_the_same(plan):
    assert plan("\ufeff" + OWN.replace("\n", "\r\n"), benchmarks=["mine"]) == plan(benchmarks=["mine"])


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"benchmarks": ["quik"]}, "unknown benchmark 'quik'; did you mean 'quick'"),
        ({"methods": ["grainger"]}, "did you mean 'granger'"),
        ({"methods": ["granger:lag=2"]}, "unknown granger option 'lag'; did you mean 'lags'"),
        ({"methods": ["granger:lags=many"]}, "granger option lags='many'"),
        ({"methods": ["granger:lags"]}, "write key=value"),
        ({"methods": ["granger:lags=[1"]}, "brackets"),
        ({"methods": ["faulty"]}, "needs the option 'fault'"),
        ({"datasets": ["rign"]}, "did you mean 'ring'"),
        ({"datasets": ["ring"], "methods": ["granger", "memoriser"]}, "memoriser is for pairs"),
        ({"protocols": ["pairout"]}, "did you mean 'pair-out'"),
    ],
)
def test_a_mistake_gets_the_nearest_valid_choice(plan, asked, words):
    with pytest.raises(cb.InputError, match=words):
        plan(**asked)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("seeds", "seed", r"benchmarks\.mine: unknown key 'seed'; did you mean 'seeds'"),
        ("[0, 30]", "[0, 30", r"not valid TOML.*line"),
        ("[0, 30]", "7", r"benchmarks\.mine\.seeds"),
        ("benchmarks.", "benchmark.", "did you mean 'benchmarks'"),
        ("variables", "variable", "did you mean 'variables'"),
        ("seeds = [0, 30]", 'metrics = ["aurok"]', "did you mean 'auroc'"),
    ],
)
def test_a_broken_registry_is_explained_in_one_line(plan, old, new, words):
    with pytest.raises(cb.InputError, match=words) as caught:
        plan(OWN.replace(old, new), benchmarks=["mine"])
    assert "\n" not in str(caught.value)


def test_a_data_set_may_have_its_own_seeds_and_the_request_overrides_them(catalog, tmp_path):
    (tmp_path / "own.toml").write_text(
        '[benchmarks.mine]\ndatasets = [{ name = "var", seeds = { count = 3 } }, "chain"]\n'
        'methods = ["random"]\nseeds = [7]'
    )
    known = load_benchmarks(catalog, tmp_path / "own.toml")

    def seeds(**request):
        return [(job.dataset.name, job.seed) for job in make_plan(Request(["mine"], **request), known, catalog).jobs]

    assert seeds() == [("var", 0), ("var", 1), ("var", 2), ("chain", 7)]
    assert seeds(seeds=[5]) == [("var", 5), ("chain", 5)]


def test_counted_seeds_take_no_memory_until_they_run(tmp_path, catalog):
    table = '[benchmarks.b{}]\ndatasets = ["var"]\nmethods = ["random"]\nseeds = {{ count = 1000000 }}\n'
    (tmp_path / "own.toml").write_text("".join(map(table.format, range(30))))
    tracemalloc.start()
    known = read_registry(tmp_path / "own.toml", catalog)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(known["b29"].seeds), peak < 2**20) == (1_000_000, True)


def test_ranks_follow_the_options_that_the_registry_now_lists(toys, tmp_path, no_page):
    def entered(lags, **narrowed):
        methods = f'["granger:lags={lags}", "random", "adjusted:method=random", "adjusted:method=staged"]'
        (tmp_path / "own.toml").write_text(f'[benchmarks.mine]\ndatasets = ["ring"]\nmethods = {methods}')
        cb.run("mine", registry=tmp_path / "own.toml", plugins=toys, workers=0, out=tmp_path / "out", **narrowed)
        store = Store(tmp_path / "out")
        (board,) = make_boards(Results([(store, store.rows())]))
        return sorted(variant.spec for variant in ranks._entrants(board).values())

    others = ["adjusted:method=random", "adjusted:method=staged"]
    assert entered(1) == [*others, "granger:lags=1", "random"]
    assert entered(3) == entered(3, methods="granger:lags=2") == [*others, "granger:lags=3", "random"]


def test_reports_leave_out_the_cases_that_the_registry_no_longer_lists(tmp_path, no_page):
    def shown(dataset, transform, **narrowed):
        entries = f'datasets = ["{dataset}"]\ntransforms = ["{transform}"]\nmethods = ["random"]\nseeds = [0]'
        (tmp_path / "own.toml").write_text(f"[benchmarks.mine]\n{entries}")
        cb.run("mine", registry=tmp_path / "own.toml", workers=0, out=tmp_path / "out", **narrowed)
        store = Store(tmp_path / "out")
        return sorted((row.case, row.transform) for row in Results([(store, store.rows())]).rows)

    assert shown("var:steps=100", "none") == [("steps=100", "")]
    assert shown("var:steps=200", "none") == [("steps=200", "")]
    assert shown("var:steps=200", "none", datasets="var:steps=100") == [("steps=100", ""), ("steps=200", "")]
    assert shown("var:steps=200", "sensor-noise") == [("steps=100", ""), ("steps=200", "sensor-noise")]


@pytest.mark.parametrize(
    ("asked", "planned"), [("cycles", "cycles"), ("cycles + trends", "cycles:strength=2 + trends")]
)
def test_a_bare_transform_stands_only_for_a_chain_of_just_those_names(catalog, asked, planned):
    known = {"b": Benchmark(datasets=["var"], methods=["random"], transforms=["cycles:strength=2 + trends"])}
    (job,) = make_plan(Request("b", transforms=asked), known, catalog).jobs
    assert spec_text(*job.transforms) == planned


def test_own_files_are_tuned_on_other_files_and_never_on_the_same(catalog, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for case in ("a", "b"):
        (tmp_path / "cases" / case).mkdir(parents=True)
        (tmp_path / "cases" / case / "truth.csv").touch()

    def tuned_on(tested, development):
        request = Request(datasets=f"files:{tested}", methods="granger", tune=2, tune_on=f"files:{development}")
        known = load_benchmarks(catalog)
        (search,) = plan_searches(make_plan(request, known, catalog), request, known, catalog)
        return [options_text(case.dataset) for case in search.cases]

    assert tuned_on("path=a.csv", "path=b.csv") == ["path=b.csv"]
    assert tuned_on("path=cases,case=a", "path=cases,case=b") == ["path=cases,case=b"]
    for tested, development in [
        ("path=a.csv", "path=cases/../a.csv,difference=true"),
        ("path=[a.csv,b.csv]", "path=b.csv"),
        ("path=cases", "path=cases/b/data.csv"),
    ]:
        with pytest.raises(cb.InputError, match="holds data that methods are tested on"):
            tuned_on(tested, development)
