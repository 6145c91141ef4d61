"""What the tests for one target adjust for."""

import numpy as np

from causalbench_ciln.plus.curves import FEATURES, hinges

USED_NATS = 0.1
# Limits on the controls, for time. They are also held to a small share of the windows.
_MOST_LINES, _MOST_BENDS, _MOST_KNOTS = 300, 200, 48


class Adjuster:
    """Least squares on all controls but those made from one source, for every source from one inverse."""

    def __init__(self, controls: np.ndarray, sources: np.ndarray) -> None:
        """`controls` is (controls, windows) and is centred in place, and `sources` holds the variable behind each."""
        controls -= controls.mean(axis=1, keepdims=True)
        self._controls, self._sources = controls, sources
        self._single = self._controls.astype(np.float32)
        # The ridge matters only for controls that repeat others.
        ridge = 1e-9 * controls.shape[1] * np.eye(len(controls))
        self._inverse = np.linalg.inv(self._controls @ self._controls.T + ridge)
        self._omissions: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def __len__(self) -> int:
        return len(self._sources)

    def subtract(self, values: np.ndarray, sources: np.ndarray) -> None:
        """Turn `values`, (sources, rows, windows), into residuals on the controls not made from that source."""
        values -= values.mean(axis=2, keepdims=True)
        values -= self.explained(self.coefficients(values), sources, values.dtype)

    def coefficients(self, values: np.ndarray) -> np.ndarray:
        """(..., controls): those of the regression of `values`, (..., windows), on all controls."""
        products = values.reshape(-1, values.shape[-1]) @ self._as(values.dtype).T
        return (products @ self._inverse).reshape(*values.shape[:-1], -1)

    def explained(self, coefficients: np.ndarray, sources: np.ndarray, dtype: np.dtype) -> np.ndarray:
        """(sources, rows, windows): the fitted values without each source's controls, from `coefficients` with all."""
        without = np.empty(coefficients.shape, dtype)
        for one, source, out in zip(coefficients, sources.tolist(), without, strict=True):
            own, shift = self._omission(source)
            out[:] = one - one[:, own] @ shift
        return (without.reshape(-1, len(self)) @ self._as(dtype)).reshape(*without.shape[:2], -1)

    def _as(self, dtype: np.dtype) -> np.ndarray:
        return self._single if dtype == np.float32 else self._controls

    def _omission(self, source: int) -> tuple[np.ndarray, np.ndarray]:
        """The source's controls, and how all coefficients shift for each of theirs that is held at zero."""
        if source not in self._omissions:
            own = np.flatnonzero(self._sources == source)
            self._omissions[source] = own, np.linalg.solve(self._inverse[own[:, None], own], self._inverse[own])
        return self._omissions[source]


def choose_controls(
    past: np.ndarray,
    nats: np.ndarray,
    owners: np.ndarray,
    target: int,
    present: tuple[np.ndarray, np.ndarray] | None = None,
    sparse: bool = False,
) -> Adjuster:
    """Lines in as many inputs as the windows can bear, and splines in those that the networks use.

    `past` is (columns, lags, features, windows), `nats` is (columns, lags), and `target` is a column.
    `present` adds curves in the same step: their features, (some, features, windows), and their columns.
    Where the screen found the system `sparse`, only the sources that the networks use get lines.
    """
    columns, lags, _, count = past.shape
    affordable = min(_MOST_LINES, count // 10) // lags
    strength = nats.sum(axis=1)
    strength[target] = np.inf
    lined = np.argsort(-strength)
    if sparse or affordable < columns:
        lined = lined[: np.clip((strength > USED_NATS).sum(), 1, max(1, 2 * affordable))]
    controls, sources = [past[lined, :, 0].reshape(-1, count)], [np.repeat(owners[lined], lags)]

    # What a coarse spline misses of a strong cause would show up as edges between its effects, so the knots grow
    # with the signal-to-noise ratio.
    used = np.argsort(-nats, axis=None)[: (nats > USED_NATS).sum()]
    room = min(_MOST_BENDS, count // 8)
    wanted = np.minimum(2.5 * np.exp(nats.flat[used]), min(_MOST_KNOTS, count**0.5))
    knots = np.maximum(wanted * room / max(room, wanted.sum()), FEATURES - 1).astype(int)
    for position, number in zip(used[knots.cumsum() <= room], knots, strict=False):
        features = past[divmod(position, lags)]
        controls.append(features[1:] if number < FEATURES else hinges(features[0], number))
        sources.append(np.full(number, owners[position // lags]))
    if present is not None:
        features, some = present
        width = FEATURES if FEATURES * len(some) <= count // 20 else 1
        controls.append(features[:, :width].reshape(-1, count))
        sources.append(np.repeat(owners[some], width))
    return Adjuster(np.concatenate(controls, dtype=np.float64), np.concatenate(sources))
