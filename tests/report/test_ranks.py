import pytest


@pytest.fixture
def ranks(folder, read):
    """The rank table for benchmarks of one job a method. None stands for a timeout."""

    def of(**benchmarks):
        for benchmark, values in benchmarks.items():
            for method, value in values.items():
                outcome = {"status": "timeout"} if value is None else {"metrics": {"auroc": value}}
                folder.add(method, benchmark=benchmark, **outcome)
        [table] = folder.contents().ranks
        return {name: list(line.values()) for name, line in read(table).items()}

    return of


def test_ties_share_their_places_and_a_timeout_gets_none(ranks):
    table = ranks(x={"a": 0.9, "b": 0.8, "c": 0.8}, y={"a": None, "b": 0.6, "c": 0.7}, z={"a": 0.3, "b": 0.1, "c": 0.4})
    assert list(table.items()) == [
        ("c", ["1.50", "2.5", "1", "1"]),
        ("b", ["2.50", "2.5", "2", "3"]),
        ("a", ["1.50 ‡2/3", "1", "not finished", "2"]),
    ]


def test_a_method_that_entered_only_where_it_wins_does_not_lead(ranks):
    table = ranks(x={"a": 0.8, "b": 0.7, "mine": 0.9}, y={"a": 0.8, "b": 0.7})
    assert list(table) == ["a", "b", "mine"]
    assert table["mine"] == ["1.00 ‡1/2", "1", "not run"]


def test_a_benchmark_of_a_few_methods_is_left_out_of_the_mean_and_named(ranks, folder):
    field = {"a": 0.9, "b": 0.8, "c": 0.7, "d": 0.6}
    assert ranks(duel={"c": 0.1, "d": 0.9}, x=field, y=field)["d"] == ["4.00", "4", "4"]
    assert folder.contents().ranks[0].notes[-1].endswith(": duel.")


def test_the_first_variant_counts_and_not_the_best(ranks, folder):
    folder.add("a", {"auroc": 0.1}, benchmark="x", options="lags=1")
    folder.add("a", {"auroc": 0.9}, benchmark="x", options="lags=2")
    assert ranks(x={"b": 0.5}, y={"a": 0.1, "b": 0.5})["a"] == ["2.00", "2", "2"]


def test_a_learner_has_one_rank_though_benchmarks_differ_in_protocol(ranks, folder):
    folder.add("learner", {"auroc": 0.6}, benchmark="x", protocol="group-out")
    folder.add("learner", {"auroc": 0.9}, benchmark="x", protocol="pair-out")
    folder.add("learner", {"auroc": 0.9}, benchmark="y", protocol="no-labels")
    folder.add("learner", {"auroc": 0.9}, benchmark="z", protocol="holdout")
    assert ranks(x={"b": 0.7}, y={"b": 0.7}, z={"b": 0.7}) == {
        "learner (group-out, holdout)": ["1.33", "2", "1", "1"],
        "b": ["1.67", "1", "2", "2"],
    }


def test_a_metric_that_a_method_cannot_give_is_not_a_missing_job(ranks, folder):
    for benchmark in "xy":
        folder.describe(benchmark, ["f1"])
        folder.add("a", {"f1": 0.5}, benchmark=benchmark)
        folder.add("b", {"f1": 0.4}, benchmark=benchmark)
    assert list(ranks(x={"undecided": 0.9}, y={"undecided": 0.9})) == ["a", "b"]


def test_asserting_nothing_wins_no_rank(ranks, folder):
    folder.describe("calibration", ["fdr"])
    folder.add("a", {"fdr": 0.04}, benchmark="calibration")
    folder.add("b", {"fdr": 0.0}, benchmark="calibration")
    assert ranks(x={"a": 0.9, "b": 0.5}, y={"a": 0.9, "b": 0.5})["a"] == ["1.00", "1", "1"]


def test_real_and_simulated_data_are_ranked_apart(folder, read):
    for benchmark, real in [("v", False), ("w", False), ("x", True), ("mixed", True), ("mixed", False)]:
        for method, value in {"a": 0.9 - real / 2, "b": 0.6}.items():
            folder.add(method, {"auroc": value}, benchmark=benchmark, dataset=str(real), real=real)
    real, simulated = folder.contents().ranks
    assert real.title == "Average ranks on real series"
    assert read(real)["b"] == {"mean rank": "1.00", "x": "1", "mixed, real": "1"}
    assert read(simulated)["b"] == {"mean rank": "2.00", "v": "2", "w": "2", "mixed, simulated": "2"}


def test_benchmarks_of_ties_or_of_noise_leave_the_mean(ranks, folder):
    for place, method in enumerate("abcdef"):
        folder.add_seeds(method, [0.5 + place / 100, 0.9 - place / 20, 0.4 + place / 10], benchmark="noise")
    clear = {method: 0.9 - place / 10 for place, method in enumerate("abcdef")}
    assert ranks(easy=dict.fromkeys("abcde", 1.0) | {"f": 0.5}, x=clear)["b"] == ["2.00", "2"]
    assert "cannot separate the methods: easy; noise." in folder.contents().ranks[0].notes[-1]


def test_a_method_enters_tuned_even_where_tuning_hurt(ranks, folder):
    for benchmark in "xy":
        folder.add("a", {"auroc": 0.9}, benchmark=benchmark)
        folder.add("a", {"auroc": 0.1}, benchmark=benchmark, tuning="best of 4")
    assert ranks(x={"b": 0.5}, y={"b": 0.5}) == {"b": ["1.00", "1", "1"], "a (tuned)": ["2.00", "2", "2"]}


def test_false_discovery_rates_are_marked_where_they_clearly_exceed_the_promise(folder, read):
    for benchmark in "xy":
        folder.add_seeds("loose", [0.3, 0.35, 0.25], "fdr", benchmark=benchmark)
        folder.add_seeds("unlucky", [0, 0.3, 0], "fdr", benchmark=benchmark)
        folder.add_seeds("ranker", [0.9] * 3, benchmark=benchmark)
    folder.add_seeds("loose", [0.9] * 3, benchmark="z")
    folder.add_seeds("unlucky", [0] * 3, "fdr", benchmark="z")
    table = read(folder.contents().summaries[-1])
    assert table["loose"]["z"] == "n/a"
    assert {name: line["x"] for name, line in table.items()} == {"loose": "0.300*", "unlucky": "0.100"}


def test_the_summary_counts_a_method_that_alone_finished_as_level_with_itself(folder, read):
    for benchmark in ("a", "b"):
        folder.add("quick", {"auroc": 0.7}, benchmark=benchmark)
        folder.add("slow", benchmark=benchmark, status="timeout")
    assert read(folder.contents().summaries[0])["a (simulated)"]["level with first"] == "1"
