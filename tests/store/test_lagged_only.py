import numpy as np
import pytest

import causalbench as cb
from causalbench.store.codec import Reference, decode_case


@pytest.mark.parametrize(("lagged_only", "scores", "lags"), [(False, [2, 3], [2, 0]), (True, [2, 1], [2, 1])])
def test_a_stored_truth_about_lags_alone_is_compared_without_lag_0(lagged_only, scores, lags):
    by_lag = np.zeros((2, 2, 3))
    by_lag[0, 1], by_lag[1, 0] = [0, 1, 2], [3, 1, 0]
    whole = cb.Graph(by_lag.max(axis=2), lags=by_lag.argmax(axis=2), selected=by_lag.max(axis=2) > 1)
    case = cb.Case(cb.Series(np.zeros((5, 2))), [[0, 0], [1, 0]], lagged_only=lagged_only).select([1, 0]).replace()
    reference = Reference.from_record(Reference.of(case).to_record())
    assert decode_case(case.data.to_record(), reference).lagged_only == lagged_only
    comparison = reference.compare(whole.replace(by_lag={"score": by_lag, "selected": by_lag > 1}))
    assert (comparison.scores.tolist(), comparison.lags.tolist()) == (scores, lags)
    assert comparison.decided.tolist() == [True, not lagged_only]
    assert reference.compare(whole).scores.tolist() == [2, 3]
