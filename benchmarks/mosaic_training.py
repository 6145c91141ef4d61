"""Train the networks of `mosaic` as it does on a core, and with torch one at a time. Prints the ratio."""

import argparse
import time
from collections.abc import Callable

import numpy as np
import torch

from causalbench_datasets.pairs import VariedPairs
from causalbench_mosaic import Mosaic
from causalbench_mosaic.batches import SMALLEST_SUBSET
from causalbench_mosaic.networks import Lessons, Network, Shape
from causalbench_mosaic.stack import Stack
from causalbench_mosaic.training import train


def seconds(call: Callable[[int], object], steps: int) -> float:
    call(1)  # The first call loads or compiles.
    started = time.process_time()
    call(steps)
    return time.process_time() - started


def main(tiny: bool) -> None:
    torch.set_num_threads(1)
    options, rng = Mosaic().options, np.random.default_rng(0)
    lessons, steps = Lessons(VariedPairs(pairs=102).load(0, {}).data.samples), 5 if tiny else options.steps
    shapes = [Shape(depth, width, True) for depth in options.depths for width in options.widths]
    sizes = rng.integers(SMALLEST_SUBSET, options.largest_subset, len(shapes), endpoint=True)
    networks = [
        Network(shape, lessons, rng.choice(102, size, replace=False), 0.01, rng)
        for shape, size in zip(shapes, sizes, strict=True)
    ]
    alone = seconds(lambda steps: [Stack([one], "cpu").train(steps) for one in networks], steps)
    compiled = seconds(lambda steps: train(networks, steps), steps)
    print(f"{len(networks)} networks, one of each shape: {compiled:.2f} s")
    print(f"with torch, one at a time: {alone:.2f} s")
    print(f"ratio: {alone / max(compiled, 1e-6):.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="only check that the script runs")
    main(parser.parse_args().tiny)
