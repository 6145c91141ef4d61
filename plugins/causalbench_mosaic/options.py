"""The choices that the poster leaves open."""

from typing import Annotated, Literal

from pydantic import Field

import causalbench as cb
from causalbench_mosaic.batches import SMALLEST_SUBSET


class EnsembleOptions(cb.Options):
    networks: int = Field(300, ge=1, le=100_000)
    """The poster's N: how many subsets to train on."""
    restarts: int = Field(1, ge=1, le=100)
    """The poster's M: draws of depth, width and rate for each subset; the best classifier is kept."""
    mlp: Literal["full", "asymmetric", "mixed"] = "asymmetric"
    """In an asymmetric network, the first feature sees only the first input. `mixed` alternates."""
    rule: int = Field(1, ge=1, le=2)
    """The inference rule; see `mosaic-tcl`."""
    ica: Literal["pair", "training"] = "pair"
    """Fit the linear ICA anew on each scored pair and order, or once on a network's training pairs."""
    contrast: Literal["moments", "log-cosh"] = "moments"
    """What the linear ICA maximises: skewness and kurtosis, or FastICA's contrast."""
    measure: Literal["values", "ranks"] = "values"
    """The poster's dindep is one minus the distance correlation of the components' values, or of their ranks."""
    scaling: Literal["standard", "range", "ranks"] = "standard"
    """Each column gets unit variance or unit range, or is replaced by its ranks."""
    largest_subset: int = Field(32, ge=SMALLEST_SUBSET, le=1000)
    """The most pairs in a T_n."""
    depths: tuple[Annotated[int, Field(ge=1, le=10)], ...] = Field((1, 2, 3, 4), min_length=1)
    """The numbers of hidden layers to draw from."""
    widths: tuple[Annotated[int, Field(ge=2, le=256)], ...] = Field((8, 16, 24), min_length=1)
    """The widths of those layers to draw from."""
    steps: int = Field(400, ge=0, le=1_000_000)
    """Training steps, of 128 points each. With 0, selection alone is at work."""
    weighted: bool = True
    """Whether votes have the weights w_n · w_ns, or count alike."""
    training_threshold: float = Field(0.5, ge=0, lt=1)
    """The poster's ThreT."""
    validation_threshold: float = Field(0.5, ge=0, lt=1)
    """The poster's ThreV."""
