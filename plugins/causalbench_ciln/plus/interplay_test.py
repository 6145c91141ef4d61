"""The test of what the networks make of a source, against what they leave of the recorded target without it.

The additive model's scale, weights and cap play down a response that comes in bursts. Against its residuals the same
term is tested too, which does better where the bursts are very few.
"""

from functools import cached_property

import numpy as np

from causalbench.toolkit.least_squares import Selection
from causalbench.toolkit.model.curves import index_hinges
from causalbench.toolkit.model.edge_test import Controls, NullModel, Outcome
from causalbench.toolkit.model.fit import Model, Noise
from causalbench.toolkit.model.terms import Shape


class InterplayTest:
    def __init__(self, model: Model, usable: np.ndarray) -> None:
        self._model, self._usable = model, usable

    @cached_property
    def _controls(self) -> Controls:
        return Controls(self._model, np.sqrt(self._model.trust) * self._usable)

    def __call__(self, without: np.ndarray, learned: np.ndarray, selection: Selection, levelled: bool) -> Outcome:
        """`without` is the networks' prediction with the source shut off, and `learned` what the source adds to it.

        The terms of the `selection` are controls, since shutting a source off lets no other stand in for it.
        """
        model, inputs = self._model, self._model.inputs
        own = inputs.shapes[model.target, Shape.RECORDED]
        beyond = [without, *index_hinges(without), *(inputs.lagged(own, lag) for lag in range(1, inputs.near + 1))]
        noise = Noise(without, model.centred([own[inputs.rows] - without])[0], self._controls.roots)
        null = NullModel(model, selection, noise, model.centred(beyond), self._controls)
        return null.test(learned[None, None], [np.array([0])], levelled)
