"""Training the shipped model of `mosaic-plus` on generated pairs."""

import numpy as np
import torch

from causalbench.nn import StackedMLP
from causalbench_mosaic.prior import Model, encoded
from causalbench_mosaic.simulation import GENERATORS, simulated

MEMBERS, WIDTH = 4, 64
EPOCHS, BATCH = 20, 256
RATE, WEIGHT_DECAY, DROPOUT = 5e-3, 0.2, 0.1


def train(pairs: int, seed: int) -> Model:
    prints = {kind: simulated(kind, round(share * pairs), seed) for kind, (_, share) in GENERATORS.items()}
    uncaused = prints.pop("uncaused")
    return fit(np.concatenate([*prints.values()]), uncaused, np.random.default_rng(seed))


def fit(caused: np.ndarray, uncaused: np.ndarray, rng: np.random.Generator) -> Model:
    """Fit to the footprints of cause-first pairs, and of pairs in which neither column is the cause.

    A network gives the log odds of one direction against neither. It reads both orders, so no pair needs swapping.
    """
    prints = np.concatenate([caused, uncaused])
    sums = prints.sum(axis=1)
    model = {
        "contrast_scale": np.abs(prints[:, 0] - prints[:, 1]).mean(axis=0) + 1e-3,
        "level_centre": np.median(sums, axis=0),
        "level_scale": sums.std(axis=0) + 1e-3,
    }
    contrasts, levels = encoded(model, prints)
    # Taking the explanations' shares out of the networks leaves odds for which all three are equally likely at first.
    neither = torch.full((MEMBERS, BATCH, 1), np.log(2 * len(uncaused) / len(caused)))
    networks = StackedMLP(MEMBERS, [2 * contrasts.shape[1], WIDTH, WIDTH, 1], rng, torch.nn.functional.silu)
    steps = max(1, EPOCHS * len(prints) // BATCH)
    optimizer = torch.optim.AdamW(networks.parameters(), RATE, weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for _ in range(steps):
        rows = rng.integers(len(prints), size=BATCH)
        kept = (rng.random((BATCH, contrasts.shape[1]), np.float32) > DROPOUT) / np.float32(1 - DROPOUT)
        contrast, level = contrasts[rows] * kept, levels[rows] * kept
        both_orders = torch.from_numpy(np.block([[contrast, level], [-contrast, level]]))
        logits = torch.cat([*networks(both_orders).chunk(2, dim=1), neither], dim=2)
        truth = torch.from_numpy(np.where(rows < len(caused), 0, 2)).expand(MEMBERS, -1)
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(logits.mT, truth).backward()
        optimizer.step()
        schedule.step()

    for index, layer in enumerate(networks.layers):
        # Half precision halves the shipped file, and moves the log odds by about a thousandth.
        model[f"weight{index}"] = layer.weight.detach().half().numpy()
        model[f"bias{index}"] = layer.bias.detach().half().numpy()
    return model
