"""Training one of the judge's networks."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch

from causalbench_ciln.judge.network import layer_sizes, log_odds
from causalbench_ciln.judge_training import corpus
from causalbench_ciln.judge_training.corpus import Example

_BATCH_WEIGHT = 48
_RATE, _DECAY = 0.003, 0.1
_SIDE_QUESTIONS = 0.3
"""Their weight in the loss, beside that of the edges."""
_DROPPED, _STRETCH, _BLUR = 0.15, 0.1, 0.1
"""Features are dropped, stretched and blurred in training, so that the judge leans on none that real data may lack."""
_TOLD = 0.25
"""The share of graphs of which the judge is told something, as by a user: some roots, or some absent edges."""
_PART_SIZES, _USUAL = (6, 8, 12, 16, 24), 12
"""A graph of the usual size is shown whole half of the time, and a wider one less often."""
Part = tuple[Example, np.ndarray]
"""An example, and the columns of it that are shown."""


def learn(examples: Sequence[Example], epochs: int, seed: int) -> dict[str, np.ndarray]:
    rng, generator = np.random.default_rng(seed), torch.Generator().manual_seed(seed)
    weights, widths = {}, corpus.widths(examples)
    for name, (inputs, outputs) in layer_sizes(*widths).items():
        weights[name] = torch.randn(inputs + 1, outputs, generator=generator).mul(0.5 / inputs**0.5).requires_grad_()
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=_DECAY, betas=(0.9, 0.98), fused=True)
    batches = [batch for _ in range(epochs) for batch in _batches([_part(one, rng) for one in examples], rng)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, len(batches), pct_start=0.05, cycle_momentum=False)
    for parts in batches:
        batch = [_shown(*part, widths) for part in parts]
        pairs, columns, answers = (torch.from_numpy(np.stack(arrays)).float() for arrays in zip(*batch, strict=True))
        ruled_out = torch.from_numpy(np.stack([_told(one.answers, rng) for one in batch]))
        pairs = torch.cat([_worn(pairs, generator), ruled_out[..., None]], dim=3)
        odds = log_odds(weights, pairs, _worn(columns, generator), torch)
        optimiser.zero_grad()
        _loss(odds, answers).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimiser.step()
        schedule.step()
    return {name: weight.detach().numpy() for name, weight in weights.items()}


def _weight(count: int) -> float:
    """Of a graph of so many columns. By pair, the few wide graphs would be all that the judge learns."""
    return count**0.75 / 2


def _part(example: Example, rng: np.random.Generator) -> Part:
    """Now and then only some of the columns, so that the judge cannot learn a wide graph by heart."""
    count = kept = len(example.pairs)
    if rng.random() < count / (count + _USUAL):
        kept = rng.choice([size for size in _PART_SIZES if size < count] or [count])
    return example, rng.permutation(count)[:kept]


def _shown(example: Example, kept: np.ndarray, widths: tuple[int, int]) -> Example:
    pairs = np.zeros((len(kept), len(kept), widths[0]), np.float16)
    columns = np.zeros((len(kept), widths[1]), np.float16)
    pairs[..., : example.pairs.shape[2]] = example.pairs[np.ix_(kept, kept)]
    columns[:, : example.columns.shape[1]] = example.columns[kept]
    return Example(pairs, columns, example.answers[np.ix_(kept, kept)])


def _batches(parts: Sequence[Part], rng: np.random.Generator) -> list[list[Part]]:
    """Each of graphs of one size."""
    by_size, batches = defaultdict(list), []
    for index in rng.permutation(len(parts)):
        by_size[len(parts[index][1])].append(parts[index])
    for count, some in by_size.items():
        size = max(1, round(_BATCH_WEIGHT / _weight(count) / max(1, count / 10)))
        batches += [some[start : start + size] for start in range(0, len(some), size)]
    return [batches[index] for index in rng.permutation(len(batches))]


def _told(answers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The edges that a user rules out. A column that is called exogenous shares no hidden driver with the rest."""
    edges, _, confounded = np.moveaxis(answers, 2, 0)
    if rng.random() > _TOLD:
        return np.zeros(edges.shape, bool)
    roots = ~edges.any(axis=0) & (rng.random(len(edges)) < rng.uniform(0, 1.5))
    roots &= ~confounded[~roots].any(axis=0)
    return (roots | (rng.random(edges.shape) < rng.choice([0, 0.3]))) & ~edges


def _worn(features: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
    by_graph = (len(features), *[1] * (features.ndim - 2), features.shape[-1])
    dropped = 2 * _DROPPED * torch.rand((*by_graph[:-1], 1), generator=generator)
    kept = torch.rand(by_graph, generator=generator) > dropped
    scaled = features * kept * (1 + _STRETCH * torch.randn(by_graph, generator=generator))
    return scaled + _BLUR * torch.randn(features.shape, generator=generator)


def _loss(odds: torch.Tensor, answers: torch.Tensor) -> torch.Tensor:
    count = odds.shape[1]
    losses = torch.nn.functional.binary_cross_entropy_with_logits(odds, answers, reduction="none")
    by_pair = losses[..., 0] + _SIDE_QUESTIONS * (losses[..., 1] * answers[..., 0] + losses[..., 2])
    return (by_pair * (1 - torch.eye(count))).sum() / (count * (count - 1)) * _weight(count) / _BATCH_WEIGHT
