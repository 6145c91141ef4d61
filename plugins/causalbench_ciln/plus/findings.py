"""The tests of all targets, by pair of columns."""

from collections.abc import Mapping, Sequence

import numpy as np

from causalbench.toolkit.model.inputs import Inputs
from causalbench.toolkit.model.same_step import direct_evidence, same_step_evidence
from causalbench.toolkit.model.terms import Shape
from causalbench.toolkit.prepare.history import History

_BY_TARGET = ("scores", "noise")


def collect(inputs: Inputs, targets: np.ndarray, outputs: Sequence[Mapping[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Among the columns that vary, with the cause first. `outputs` are those of `examine` for `targets`, in turn.

    Nothing is known of the causes of a column that was no target, and only a quick prediction is taken out of it.
    """
    varies, tests = inputs.prepared.varies, {}
    for name, example in outputs[0].items():
        whole = np.zeros((len(varies), *example.shape[1:]), np.float32)
        whole[targets] = np.concatenate([output[name] for output in outputs])
        tests[name] = whole[varies] if name in _BY_TARGET else whole[np.ix_(varies, varies)].swapaxes(0, 1)
    if (skipped := ~np.isin(np.flatnonzero(varies), targets)).any():
        calm = inputs.shapes[varies, Shape.CALM]
        tests["scores"][skipped] = History(calm, inputs.timeline, inputs.rows).surprises(calm[skipped])
    scores = tests["scores"].astype(float)
    same_step = same_step_evidence(scores)
    return tests | {"same_step": same_step, "direct": direct_evidence(scores, same_step)}
