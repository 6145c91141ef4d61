import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from causalbench.toolkit.systems.messy import draw
from causalbench_ciln import CilnPlus
from causalbench_ciln.judge import shipped
from causalbench_ciln.judge.evidence import Evidence
from causalbench_ciln.judge.network import log_odds
from causalbench_ciln.judge_training import corpus
from causalbench_ciln.judge_training.command import train_judge
from causalbench_ciln.judge_training.learning import learn


@pytest.fixture(scope="module")
def examples():
    """Of seeds that the shipped judge never saw."""
    return corpus.sample()


def edge_odds(example, members=()):
    nothing = np.zeros(example.answers.shape[:2], bool)
    return shipped.answers(Evidence(example.pairs, example.columns), nothing, members)[:, :, 0]


def log_loss(examples, members):
    losses = []
    for one in examples:
        against = np.where(one.answers[:, :, 0], -1, 1) * edge_odds(one, members)
        losses.append(np.logaddexp(0, against)[~np.eye(len(against), dtype=bool)].mean())
    return np.mean(losses)


def test_the_weights_were_trained_on_todays_evidence(examples):
    """If this fails, run `causalbench train-judge`."""
    with np.load(shipped.WEIGHTS, allow_pickle=False) as arrays:
        np.testing.assert_allclose(corpus.summary(examples), arrays["sample"], rtol=0.02, atol=0.003)
    assert shipped.WEIGHTS.stat().st_size < 5e6


def test_the_judge_ranks_edges_better_than_the_test_and_its_probabilities_hold(solve):
    edges = []
    for messy in (draw(seed, variables=5, rows=400) for seed in range(100, 160)):
        graph = solve(CilnPlus(), messy.series)
        edges.append(np.array([np.isfinite(messy.delays), graph.probabilities, graph.p_values]).reshape(3, -1))
    edges = np.hstack(edges)
    truth, chances, p_values = edges[:, ~np.isnan(edges[2])]
    assert roc_auc_score(truth, chances) > roc_auc_score(truth, -p_values) > 0.7
    assert truth[chances > 0.8].mean() > 0.8 and truth[chances < 0.1].mean() < 0.1


def test_the_order_of_the_columns_changes_nothing(examples):
    one = max(examples, key=lambda example: len(example.pairs))
    order = np.random.default_rng(0).permutation(len(one.pairs))
    both = np.ix_(order, order)
    moved = corpus.Example(one.pairs[both], one.columns[order], one.answers[both])
    np.testing.assert_allclose(edge_odds(moved), edge_odds(one)[both], atol=1e-3)


def test_numpy_judges_as_torch_learned(examples):
    weights, one = shipped.load()[0], examples[0]
    inputs = [array.astype(np.float32)[None] for array in (np.pad(one.pairs, [(0, 0), (0, 0), (0, 1)]), one.columns)]
    in_torch = log_odds(
        {name: torch.from_numpy(w) for name, w in weights.items()}, *map(torch.from_numpy, inputs), torch
    )
    np.testing.assert_allclose(log_odds(weights, *inputs), in_torch.numpy(), atol=1e-3)


def test_judging_a_few_causes_at_a_time_changes_nothing(examples, monkeypatch):
    one = max(examples, key=lambda example: len(example.pairs))
    at_once = edge_odds(one)
    monkeypatch.setattr("causalbench_ciln.judge.network._PAIRS_AT_ONCE", 2 * len(one.pairs))
    np.testing.assert_allclose(edge_odds(one), at_once, atol=1e-3)


def test_training_lowers_the_loss_and_can_be_repeated(examples):
    glanced = corpus.example(corpus.FIRST_GLANCED)
    assert glanced.pairs.shape[2] < examples[0].pairs.shape[2]
    little, more, again = (learn([glanced, *examples], epochs, seed=0) for epochs in (1, 20, 20))
    assert log_loss(examples, [more]) < 0.8 * log_loss(examples, [little])
    np.testing.assert_array_equal(more["answer"], again["answer"])


def test_the_command_writes_weights_and_resumes(tmp_path, examples, monkeypatch, no_page):
    monkeypatch.setattr(corpus, "example", lambda seed: examples[seed % len(examples)])
    train_judge(tmp_path, systems=6, glances=3, small=2, networks=1, epochs=2, workers=0)
    finished = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*-*.npz")}
    train_judge(tmp_path, systems=6, glances=3, small=2, networks=2, epochs=2, workers=0)
    assert len(finished) == 4 and all(path.stat().st_mtime_ns == time for path, time in finished.items())
    first, second = shipped.load(tmp_path / "weights.npz")
    assert not np.allclose(edge_odds(examples[0], [first]), edge_odds(examples[0], [second]))
