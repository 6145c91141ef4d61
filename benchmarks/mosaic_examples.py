"""Rebuild the real examples that mosaic-plus ships. Run it after a change to its footprints."""

import argparse

import numpy as np

import causalbench as cb
from causalbench.plugin.downloads import fetch
from causalbench.toolkit.pairs.digest import pair_digest
from causalbench.toolkit.pairs.outliers import without_outliers
from causalbench.toolkit.pairs.recording import rerecorded
from causalbench_datasets.pairs import TextbookPairs, Tuebingen, VariedPairs
from causalbench_mosaic.batches import cause_first
from causalbench_mosaic.experience import EXAMPLES
from causalbench_mosaic.footprints import read_pair
from causalbench_mosaic.simulation import simulated

TIDY_PAIRS, COPIES = 500, 2
TOTAL_WEIGHT = 86
"""Of each collection: half of the 172 sources. They count alike, as the smaller is the one that people labelled."""


def examples_of(dataset: cb.PairDataset) -> dict[str, np.ndarray]:
    case = dataset.load(0, {download.path: fetch(download) for download in dataset.downloads()})
    pairs, rng = case.data, np.random.default_rng(0)
    samples = list(map(cause_first, pairs.samples, case.truth))
    records = [[sample, *(rerecorded(rng, sample) for _ in range(COPIES))] for sample in samples]
    return {
        "footprints": np.array([list(map(read_pair, copies)) for copies in records], np.float16),
        "digests": np.array([[pair_digest(sample), pair_digest(without_outliers(sample))] for sample in samples]),
        "source": np.array([f"{dataset.name} {group}" for group in pairs.groups]),
        "weight": TOTAL_WEIGHT * pairs.weights / pairs.weights.sum(),
    }


def main(tiny: bool) -> None:
    collections = list(map(examples_of, [VariedPairs(pairs=2)] if tiny else [Tuebingen(), TextbookPairs()]))
    table = {name: np.concatenate([one[name] for one in collections]) for name in collections[0]}
    if not tiny:
        np.savez_compressed(EXAMPLES, **table, tidy=simulated("tidy", TIDY_PAIRS, 1).astype(np.float16))
    print(f"read {len(table['source'])} examples")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="only check that the script runs, and write nothing")
    main(parser.parse_args().tiny)
