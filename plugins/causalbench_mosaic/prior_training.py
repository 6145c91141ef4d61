"""Training the shipped model of `mosaic-plus` on generated and real pairs at once."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from scipy.special import log_expit
from torch.nn.functional import cross_entropy, silu, softplus

from causalbench.nn import StackedMLP
from causalbench.toolkit.pairs.digest import pair_digest
from causalbench.toolkit.pairs.ingredients import Rng
from causalbench.toolkit.pairs.outliers import without_outliers
from causalbench_mosaic.footprints import read_pair
from causalbench_mosaic.prior import Model, encoded, log_odds
from causalbench_mosaic.training_pairs import GENERATORS, copied, simulated

MEMBERS, UNAWARE, WIDTH = 16, 4, 64
"""Of the networks that learn from real pairs, `UNAWARE` leave out each source."""
EPOCHS, GENERATED_BATCH, REAL_BATCH, REAL_SHARE = 7, 192, 64, 0.4
KEPT_ROWS = (0.6, 0.9)
"""A real pair is copied with each of these shares of its rows."""
RATE, WEIGHT_DECAY = 5e-3, 0.6
DROPOUT, REAL_DROPOUT, REAL_NOISE = 0.1, 0.25, 0.3
"""Real pairs are few, so their footprints are blurred more."""


def train(pairs: int, sources: Mapping[str, Sequence[np.ndarray]], seed: int) -> Model:
    """From so many generated pairs, and each source's cause-first ones. `saw` is (networks, sources)."""
    generated = {kind: simulated(kind, round(share * pairs), seed) for kind, (_, share) in GENERATORS.items()}
    uncaused, siblings, rng = generated.pop("uncaused"), generated.pop("siblings"), np.random.default_rng(seed)
    caused = np.concatenate([*generated.values()])
    real = [np.concatenate([copied(rng, *case) for case in product(own, KEPT_ROWS)]) for own in sources.values()]
    saw = rng.permuted(np.tile(np.arange(MEMBERS)[:, None] >= UNAWARE, len(sources)), axis=0)
    saw = np.vstack([np.zeros(len(sources), bool), saw])
    model = _scales(np.concatenate([caused, uncaused]))
    for_direction = _fit(model, caused, uncaused, real, saw, rng)
    for_common_cause = _fit(model, caused, np.concatenate([uncaused, siblings]), real, saw[:1], rng)
    # Half precision halves the shipped file, and moves the log odds by about a thousandth.
    model |= {name: np.vstack([for_direction[name], for_common_cause[name]], dtype=np.half) for name in for_direction}

    # `orient` drops a pair's outliers first, and a benchmark does not.
    known = [[*samples, *map(without_outliers, samples)] for samples in sources.values()]
    digests = [list(map(pair_digest, samples)) for samples in known]
    owners = np.repeat(np.arange(len(sources)), list(map(len, digests)))
    model |= {"digests": np.concatenate(digests), "sources": np.array(list(sources))[owners], "saw": saw[:, owners]}
    # The answers of the networks that left a source out show how far to trust them on a new one.
    model["trust"] = np.ones(())
    held_out = [
        log_odds(model, np.array(list(map(read_pair, samples))), own)[0]
        for samples, own in zip(sources.values(), digests, strict=True)
    ]
    fit = minimize_scalar(lambda trust: -sum(log_expit(trust * odds).mean() for odds in held_out), bounds=(0, 1))
    return model | {"trust": np.array(fit.x)}


def _scales(prints: np.ndarray) -> Model:
    sums = prints.sum(axis=1)
    return {
        "contrast_scale": np.abs(prints[:, 0] - prints[:, 1]).mean(axis=0) + 1e-3,
        "level_centre": np.median(sums, axis=0),
        "level_scale": sums.std(axis=0) + 1e-3,
    }


def _fit(
    scales: Model, caused: np.ndarray, uncaused: np.ndarray, real: list[np.ndarray], saw: np.ndarray, rng: Rng
) -> Model:
    """A network gives the log odds of one direction against neither. It reads both orders, so no pair needs swapping.

    A real pair may also have a common cause, so it teaches only which direction is the likelier.
    """
    prints = np.concatenate([caused, uncaused])
    networks = StackedMLP(len(saw), [2 * prints.shape[2], WIDTH, WIDTH, 1], rng, silu)

    def supports(batch: np.ndarray, dropout: float, noise: float) -> Sequence[torch.Tensor]:
        kept = (rng.random(batch[:, 0].shape) > dropout) / (1 - dropout)
        contrasts, levels = (part * kept + rng.normal(0, noise, part.shape) for part in encoded(scales, batch))
        return networks(torch.from_numpy(np.block([[contrasts, levels], [-contrasts, levels]])).float()).chunk(2, dim=1)

    # Taking the explanations' shares out of the networks leaves odds for which all three are equally likely at first.
    neither = torch.full((len(saw), GENERATED_BATCH, 1), np.log(2 * len(uncaused) / len(caused)))
    steps = max(1, EPOCHS * len(prints) // GENERATED_BATCH)
    optimizer = torch.optim.AdamW(networks.parameters(), RATE, weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for _ in range(steps):
        rows, sources = rng.integers(len(prints), size=GENERATED_BATCH), rng.integers(len(real), size=REAL_BATCH)
        logits = torch.cat([*supports(prints[rows], DROPOUT, 0), neither], dim=2)
        truth = torch.from_numpy(np.where(rows < len(caused), 0, 2)).expand(len(saw), -1)
        forward, backward = supports(np.array([rng.choice(real[one]) for one in sources]), REAL_DROPOUT, REAL_NOISE)
        seen = torch.from_numpy(saw[:, sources])
        real_loss = softplus(backward - forward)[seen].sum() / seen.sum().clamp(min=1)
        optimizer.zero_grad()
        ((1 - REAL_SHARE) * cross_entropy(logits.mT, truth) + REAL_SHARE * real_loss).backward()
        optimizer.step()
        schedule.step()
    return {name: weights.numpy() for name, weights in networks.state_dict().items()}
