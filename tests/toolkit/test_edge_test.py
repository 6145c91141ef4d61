import numpy as np
from scipy.signal import lfilter
from statsmodels.regression.linear_model import OLS

import causalbench as cb
from causalbench.toolkit.model import edge_test
from causalbench.toolkit.model.edge_test import Controls, NullModel
from causalbench.toolkit.model.fit import Dictionary, Model
from causalbench.toolkit.prepare.prepared import Prepared


def null_model_and_terms(shared):
    """The last of four persistent series follows the first two. The null model lacks the first."""
    rng = np.random.default_rng(0)
    values = lfilter([1], [1, -0.8], rng.normal(size=(4, 500)))
    values[3, 1:] += 0.3 * values[0, :-1] + np.abs(values[1, :-1])
    inputs = Dictionary(Prepared.as_recorded(cb.Series(values.T)))
    model = Model(inputs, 3, inputs.prepared.scaled[3])
    selection, more = model.without(0), rng.normal(size=(2, len(inputs.rows)))
    assert (model.selection.taken & ~selection.taken).any()
    controls = Controls(model, model.noise.roots) if shared else None
    others = np.vstack([model.terms.values[selection.taken], more])
    return (
        NullModel(model, selection, model.noise_of(selection), more, controls),
        others,
        inputs.lagged(inputs.shapes[0, 0], np.c_[[1, 2]]),
    )


def test_sharing_the_weighted_terms_changes_no_test():
    outcomes = []
    for shared in (False, True):
        null, _, terms = null_model_and_terms(shared)
        outcomes.append(null.test(terms[None], [np.array([0]), np.array([0, 1])], levelled=False))
    np.testing.assert_allclose(*outcomes, rtol=1e-6)


def test_with_terms_as_their_own_instruments_it_is_the_f_test_of_statsmodels(monkeypatch):
    monkeypatch.setattr(edge_test, "less_persistent", lambda terms, length, roots: terms * roots)
    null, others, terms = null_model_and_terms(shared=True)
    without, both = (OLS(null.noise.scores, (one * null.noise.roots).T).fit() for one in (others, np.r_[others, terms]))
    outcome = null.test(terms[None], [np.array([0, 1])], levelled=False)
    np.testing.assert_allclose(outcome.classical[0, 0], -np.log(both.compare_f_test(without)[1]), rtol=1e-5)
