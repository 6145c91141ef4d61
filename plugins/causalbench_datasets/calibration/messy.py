"""The systems on which the judge of `ciln-plus` is trained."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from pydantic import Field

import causalbench as cb

Kind = Literal[
    "plant",
    "outdoors",
    "web",
    "strangers",
    "river",
    "network",
    "populations",
    "exchanges",
    "controlled",
    "machine",
    "textbook",
    "structural",
    "driven",
    "flood",
    "outcomes",
    "correlated",
]


class MessySystem(cb.SeriesDataset):
    """Random systems, recorded as real ones are. The seed draws whatever the options leave open.

        plant        test signals (switches, steps, pulses, tones) drive outputs through lags, resonances and dead times
        outdoors     hidden weather and a daily or yearly cycle move recorded drivers, which drive the rest
        web          any graph without a loop, with curves, interactions, counts of events and hidden series
        strangers    no edges, but perhaps a shared season or a hidden driver
        river        gauges on a network that carries flow, under the same rain
        network      sparse or dense feedback, in discrete or continuous time
        populations  species that eat or compete with each other
        exchanges    oscillators and eddies that trade energy
        controlled   set points, controllers and the stages that they steer
        machine      switches that fill and drain stores, as in thermostats, pumps and games, and tallies of events
        textbook     a network or exchanges without any of the flaws below; every fifth seed
        structural   effects within a step, also without flaws; every fifteenth seed
        driven       a sparse network under hidden drivers, likewise
        flood        a river through a few storms, read many times a day; every thirtieth seed
        outcomes     weather, prices and the calendar act within a step on sales, demand or health; only if asked for
        correlated   a linear autoregression with correlated normal noise and no flaws; likewise

    A row samples or averages 1 to 10 ticks of the simulation. On top may come sensor noise, slow sensors, filters,
    growth, trends, shifts, trials, skew, counts, clipping, spikes, rounding, filled-in values and gaps. A path through
    hidden series counts as an edge. The judge of `ciln-plus` learned from seeds of a million and more.
    """

    name = "messy-system"
    requires = ("causalbench.toolkit.systems.messy",)
    reproducible = True

    class Options(cb.Options):
        kind: Kind | None = None
        """Which kind of system."""
        variables: int | None = Field(None, ge=2, le=100)
        """The number of series."""
        steps: int | None = Field(None, ge=30, le=20_000)
        """Their length, over all trials."""

    def load(self, seed: int, files: Mapping[str, bytes]) -> cb.Case:
        from causalbench.toolkit.systems.messy import draw

        messy = draw(seed, self.options.kind, self.options.variables, self.options.steps)
        return cb.Case(messy.series, np.isfinite(messy.delays))
