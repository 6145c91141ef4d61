"""The ways in which a source may act, each a set of its terms that is tested as one.

The sets are fixed before the data are seen, or picked by a scan from sets that were. Their p-values are merged by the
harmonic mean, weighted by their prior chances (Wilson, PNAS 116, 2019), which pays for the search.
"""

from typing import NamedTuple

import numpy as np

from causalbench.toolkit.model.fit import Dictionary, Noise
from causalbench.toolkit.model.terms import CURVE, SCALED_CURVE, Shape, lag_chance

KINDS = {
    "line": 0.25,
    "lines": 0.13,
    "curve": 0.14,
    "curves": 0.04,
    "spans": 0.07,
    "delay": 0.4,
    "product": 0.1,
    "state": 0.04,
    "network": 0.02,
}
"""With their chances. A delay's is shared among all lags, of which the near ones take two thirds, so they sum to 1."""
_LINES = (Shape.RECORDED, Shape.SCALED, Shape.CALM)
_WITH_STATE, _WITH_NOISE, _PRODUCT, _NETWORK = -4, -3, -2, -1


class Alternative(NamedTuple):
    kind: str
    places: np.ndarray
    """Among the terms that `terms_of` gives."""
    chance: float
    lag: int = 0
    """0 if it has no single lag, or if a scan picks it."""


def alternatives(inputs: Dictionary) -> list[Alternative]:
    starts = inputs.shapes.shape[1] * np.arange(inputs.near)
    curves = np.array(CURVE), *([np.array(SCALED_CURVE)] if inputs.prepared.nuisance else [])
    lines = np.array(_LINES)[:, None]
    found: list[tuple[str, np.ndarray, int]] = []
    for lag, start in enumerate(starts.tolist(), 1):
        found += [("line", start + line, lag) for line in lines] + [("curve", start + curve, lag) for curve in curves]
    found += [("lines", starts + line, 0) for line in _LINES] + [("curves", np.add.outer(starts, CURVE).ravel(), 0)]
    if inputs.spans:
        spans = inputs.near * inputs.shapes.shape[1] + np.arange(len(inputs.spans))
        found += [("spans", np.append(starts + Shape.CALM, some), 0) for some in (spans[:3], spans)]
        found += [("delay", inputs.each + shapes, 0) for shapes in (lines[0], lines[2], curves[0])]
    # A cause's gain may follow the target's own level, or the size of its noise.
    found += [("state", np.array([Shape.CALM, _WITH_STATE]), 1), ("state", np.array([_WITH_NOISE]), 1)]
    found += [("product", np.array([_PRODUCT]), 0), ("network", np.array([_NETWORK]), 0)]
    odds = np.array([lag_chance(max(lag, 1)) for _, _, lag in found])
    kinds = np.array([kind for kind, _, _ in found])
    return [
        Alternative(kind, places, KINDS[kind] * own / odds[kinds == kind].sum(), lag)
        for (kind, places, lag), own in zip(found, odds, strict=True)
    ]


def _first_present(inputs: Dictionary) -> int:
    """Among the terms that `terms_of` gives, the present ones follow the offered and the delayed."""
    return inputs.each + max(CURVE) + 1


def within_a_step(inputs: Dictionary) -> list[Alternative]:
    """The source's present. A switch, a law or the day's weather has often done its work before the next row."""
    start = _first_present(inputs)
    shapes = [*np.array(_LINES)[:, None], CURVE, *[SCALED_CURVE] * bool(inputs.prepared.nuisance)]
    return [Alternative("present", start + np.array(some), 1 / len(shapes)) for some in shapes]


class Picked(NamedTuple):
    """What the scans chose for each source."""

    delays: np.ndarray
    product_lags: np.ndarray
    product_chances: np.ndarray


def chances_and_lags(sets: list[Alternative], picked: Picked) -> tuple[np.ndarray, np.ndarray]:
    """Each is (sources, sets). A set that a scan picked has only its own share of the chance."""
    delay, product = (np.array([one.kind == kind for one in sets]) for kind in ("delay", "product"))
    chances = np.tile([one.chance for one in sets], (len(picked.delays), 1))
    chances[:, delay] *= lag_chance(picked.delays)[:, None]
    chances[:, product] *= picked.product_chances[:, None]
    lags = np.tile([one.lag for one in sets], (len(picked.delays), 1))
    lags[:, delay], lags[:, product] = picked.delays[:, None], picked.product_lags[:, None]
    return chances, lags


def terms_of(
    inputs: Dictionary, sources: np.ndarray, target: int, noise: Noise, learned: np.ndarray
) -> tuple[np.ndarray, Picked]:
    """(sources, terms, rows). `noise` is that of the model without them, and `learned` the networks' use of them."""
    products, count = inputs.products, len(inputs.shapes)
    delays, _ = inputs.delays.best(noise.scores, sources)
    factors = sources[:, None] + np.arange(0, len(products.lags), count)
    merits = products.merits(noise.scores * noise.roots, factors.ravel()).reshape(len(sources), -1)
    which, second = np.divmod(merits.argmax(axis=1), len(products.lags))
    first = factors[np.arange(len(sources)), which]

    offered = inputs.offered.values.reshape(count, inputs.each, -1)
    present = _first_present(inputs)
    terms = np.empty((len(sources), present + inputs.shapes.shape[1] - _WITH_STATE, len(inputs.rows)))
    for out, source, delay in zip(terms, sources, delays, strict=True):
        out[: inputs.each] = offered[source]
        out[inputs.each : present] = inputs.lagged(inputs.shapes[source, : max(CURVE) + 1], delay)
        out[present:_WITH_STATE] = inputs.lagged(inputs.shapes[source], 0)
    terms[:, _WITH_STATE] = products.terms(sources, np.full(len(sources), target)).values
    terms[:, _WITH_NOISE] = terms[:, Shape.SCALED] / np.maximum(noise.roots / noise.roots.max(), 0.1) ** 2
    terms[:, _PRODUCT], terms[:, _NETWORK] = products.terms(first, second).values, learned
    return terms, Picked(delays, products.lags[first], products.chances[first, second])
