"""Kinds of recording that cleaning the data first gets wrong. The benchmark script counts more seeds."""

import runpy
from pathlib import Path

import pytest

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "hard_inputs.py"))


@pytest.mark.parametrize("kind", SCRIPT["NAMES"])
def test_the_edges_and_the_slope_are_right_in_two_of_three_seeds(kind):
    """At a rate of 0.05, and with a 95% interval, about one seed in ten may be wrong."""
    first, second = (SCRIPT["is_right"](kind, seed) for seed in (0, 1))
    assert (first and second) or ((first or second) and SCRIPT["is_right"](kind, 2))
