"""Going between a column's recorded values and those on its own scale. Both are standardised."""

import numpy as np

from causalbench.toolkit.prepare.scales import Scale


class Scaling:
    def __init__(self, scale: Scale, recorded: np.ndarray) -> None:
        seen = recorded[~np.isnan(recorded)]
        self._scale, self._mean, self._spread, self.stretch = scale, 0.0, 1.0, 1.0
        """`stretch` is the mean change in the recorded value for one unit on the scale. The ratio of two turns an
        elasticity into a slope at the means."""
        if scale.width:
            self._mean, self._spread = scale.apply(seen).mean(), scale.apply(seen).std()
            self.stretch = self._spread * np.exp(-scale.log_slope(seen)).mean()

    def scaled(self, recorded: np.ndarray) -> np.ndarray:
        return (self._scale.apply(recorded) - self._mean) / self._spread

    def recorded(self, scaled: np.ndarray) -> np.ndarray:
        floor, width = self._scale.floor, self._scale.width
        return floor + abs(width) * np.sinh(scaled * self._spread + self._mean) if width else scaled
