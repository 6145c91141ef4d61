import numpy as np
import pytest
from scipy.signal import lfilter

from causalbench.userdata.screening.pairs import SAME_COLUMN, describe_coarseness, follows_time, why_undecidable

MECHANISMS = {
    "no dependence": lambda rng: rng.exponential(size=(2, 300)),
    "Gaussian": lambda rng: (cause := rng.normal(size=300), cause + rng.normal(size=300)),
    "different units": lambda rng: (cause := rng.normal(size=300), 3 - 2 * cause),
    "curved": lambda rng: (cause := rng.normal(size=300), cause**2 + rng.normal(size=300)),
    "skewed noise": lambda rng: (cause := rng.normal(size=300), cause + rng.exponential(size=300)),
    "spreading": lambda rng: (cause := rng.uniform(size=300), cause * rng.normal(size=300)),
    "binary": lambda rng: (cause := rng.uniform(size=300) < 0.1, 3 * cause + rng.normal(size=300)),
}


def reasons(mechanism):
    rng = np.random.default_rng(0)
    for _ in range(100):
        sample = np.column_stack(MECHANISMS[mechanism](rng))
        standard = (sample - sample.mean(axis=0)) / sample.std(axis=0)
        reason = why_undecidable(standard)
        assert reason == why_undecidable(standard[:, ::-1])
        yield reason


@pytest.mark.parametrize("mechanism", ["no dependence", "Gaussian", "different units"])
def test_pairs_without_a_direction_get_a_reason(mechanism):
    assert sum(mechanism in (reason or "") for reason in reasons(mechanism)) >= 95


@pytest.mark.parametrize("mechanism", ["curved", "skewed noise", "spreading", "binary"])
def test_pairs_with_a_direction_get_none(mechanism):
    assert sum(reason is None for reason in reasons(mechanism)) >= 95


def test_a_rounded_copy_is_told_from_a_close_measurement():
    celsius, error = np.random.default_rng(0).uniform(0, [[30], [1]], (2, 300))
    for fahrenheit, is_copy in ((1.8 * celsius + 32, True), (1.8 * celsius + 32 + error, False)):
        sample = np.column_stack([celsius, fahrenheit.round(1)])
        assert (why_undecidable((sample - sample.mean(axis=0)) / sample.std(axis=0)) == SAME_COLUMN) == is_copy


def test_time_is_found_beside_a_column_that_only_grows():
    for growth, shocks in np.random.default_rng(0).normal(size=(10, 2, 400)):
        total = np.exp(growth).cumsum()
        assert follows_time(np.column_stack([total, lfilter([1], [1, -0.8], shocks)]))
        assert not follows_time(np.column_stack([np.sqrt(total) + shocks, total]))


def test_the_coarser_column_is_described():
    line = np.arange(200.0)
    found = [
        describe_coarseness(np.column_stack([line, other]), "ab") for other in (line % 5, line.clip(0, 150), -line)
    ]
    assert found[0].startswith("'b' has only 5 values,") and found[1].startswith("'b' is 150 in 25% of the rows,")
    assert found[2] is None


@pytest.mark.parametrize("rows", [100, 2000])
def test_time_is_told_from_independent_and_from_sorted_rows(rows):
    rng = np.random.default_rng(0)
    for cause, noise in rng.normal(size=(20, 2, rows)):
        plain = np.column_stack([cause, np.exp(cause) + noise])
        assert follows_time(lfilter([1], [1, -0.8], plain, axis=0))
        assert follows_time(np.column_stack([cause, np.roll(cause, 1) + noise / 2]))
        assert not follows_time(plain)
        assert not follows_time(plain[np.argsort(-cause)].round())
