"""Pairs from our own generator."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from pydantic import Field

import causalbench as cb
from causalbench.toolkit.pairs.generator import draw_pair
from causalbench.toolkit.pairs.messy import draw_messy_pair


class VariedPairs(cb.PairDataset):
    """Generated pairs, each with a random cause, mechanism and noise of its own.

    The families are additive, location-scale, multiplicative, post-nonlinear, non-additive (a random surface over cause
    and noise), confounded, near-deterministic and discretised. Some pairs also get measurement error, rounding or
    outliers, and some are not identifiable at all. Columns are standardised and their signs are random.

    The shipped models of `mosaic-plus` and `ncc` learned from other draws of this generator, so it flatters them.
    """

    name = "varied-pairs"
    protocol = "no-labels"
    reproducible = True

    class Options(cb.Options):
        family: Literal[
            "mixed",
            "additive",
            "location-scale",
            "multiplicative",
            "post-nonlinear",
            "non-additive",
            "confounded",
            "near-deterministic",
            "discretised",
        ] = "mixed"
        """The kind of mechanism; `mixed` draws one for each pair."""
        pairs: int = Field(100, ge=1, le=10_000)
        """How many pairs to draw."""
        rows: int = Field(500, ge=20, le=10_000)
        """Rows in each pair."""
        messy: bool = False
        """Add the flaws of field data: designed causes, clusters, dependent rows, partial confounding, selection
        and outliers. Either column may be rounded, graded, binary, clipped, counted or on another scale."""

    def load(self, seed: int, files: Mapping[str, bytes]) -> cb.Case:
        rng = np.random.default_rng(seed)
        truth = rng.random(self.options.pairs) < 0.5
        draw = draw_messy_pair if self.options.messy else draw_pair
        samples = [draw(rng, self.options.rows, self.options.family)[:, :: 1 if first else -1] for first in truth]
        return cb.Case(cb.Pairs(samples), truth)
