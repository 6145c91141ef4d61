"""What the page of `discover` tells beyond the graph."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from causalbench.data.effect import WhatIf
from causalbench.data.series import Series

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class Background:
    recorded: Series | None = None
    adjusted: Series | None = None
    """In the user's units, if anything was adjusted. In both, each column is a variable."""
    what_if: WhatIf | None = None
    robustness: "pd.DataFrame | None" = None
