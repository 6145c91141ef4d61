"""Linear ICA of two features, and the distance correlation that judges the result."""

import numpy as np

from causalbench.toolkit.compiled import compiled

ANGLES = np.radians(np.arange(90))
COSINES, SINES = np.cos(ANGLES), np.sin(ANGLES)
# Features are single precision, so a spread this far below their size, or a correlation this near 1, is rounding.
DEGENERATE = 1e-10
FIXED_POINT_STEPS = 5


@compiled(fastmath=True)
def _contrast(c: float, s: float, third: np.ndarray, fourth: np.ndarray) -> float:
    """How far c·u + s·v is from Gaussian, from the moments E[uᵏ vʲ] of white u and v, in order of rising j."""
    skewness = c**3 * third[0] + 3 * c**2 * s * third[1] + 3 * c * s**2 * third[2] + s**3 * third[3]
    kurtosis = c**4 * fourth[0] + 4 * c**3 * s * fourth[1] + 6 * c**2 * s**2 * fourth[2]
    kurtosis += 4 * c * s**3 * fourth[3] + s**4 * fourth[4]
    return skewness**2 / 12 + (kurtosis - 3) ** 2 / 48


@compiled(fastmath=True)
def unmixing_matrix(features: np.ndarray) -> np.ndarray:
    """The 2 × 2 matrix that makes (2, n) features white and as non-Gaussian as a rotation by whole degrees can.

    It is zero if a feature is constant or the two are collinear.
    """
    first, second = features[0].astype(np.float64), features[1].astype(np.float64)
    first_mean, second_mean = first.mean(), second.mean()
    first -= first_mean
    second -= second_mean
    first_variance, second_variance = (first * first).mean(), (second * second).mean()
    if first_variance <= DEGENERATE * first_mean**2:
        return np.zeros((2, 2))
    slope = (first * second).mean() / first_variance
    rest = second_variance - slope**2 * first_variance
    if rest <= DEGENERATE * (second_variance + second_mean**2):
        return np.zeros((2, 2))
    a, b, d = first_variance**-0.5, -slope * rest**-0.5, rest**-0.5

    uuu = uuv = uvv = vvv = uuuu = uuuv = uuvv = uvvv = vvvv = 0.0
    for row in range(len(first)):
        u, v = a * first[row], b * first[row] + d * second[row]
        uu, vv = u * u, v * v
        uuu, uuv, uvv, vvv = uuu + uu * u, uuv + uu * v, uvv + u * vv, vvv + vv * v
        uuuu, uuuv, uuvv = uuuu + uu * uu, uuuv + uu * u * v, uuvv + uu * vv
        uvvv, vvvv = uvvv + u * v * vv, vvvv + vv * vv
    third = np.array([uuu, uuv, uvv, vvv]) / len(first)
    fourth = np.array([uuuu, uuuv, uuvv, uvvv, vvvv]) / len(first)

    contrasts = np.empty(len(ANGLES))
    for index in range(len(ANGLES)):
        c, s = COSINES[index], SINES[index]
        contrasts[index] = _contrast(c, s, third, fourth) + _contrast(-s, c, third, fourth)
    best = contrasts.argmax()
    c, s = COSINES[best], SINES[best]
    return np.array([[c * a + s * b, s * d], [c * b - s * a, c * d]])


def log_cosh_unmixing(features: np.ndarray) -> np.ndarray:
    """That matrix after FastICA's symmetric fixed-point steps, with the contrast log cosh."""
    matrix, centred = unmixing_matrix(features), features - features.mean(axis=1, keepdims=True)
    for _ in range(FIXED_POINT_STEPS):
        components = matrix @ centred
        slopes = np.tanh(components)
        left, _, right = np.linalg.svd(slopes @ components.T - np.diag((1 - slopes**2).sum(axis=1)))
        matrix = left @ right @ matrix
    return matrix


@compiled(fastmath=True)
def distance_correlation(x: np.ndarray, y: np.ndarray) -> float:
    """The usual V-statistic, with the square root; 1 if either is constant, which counts as no sign of independence."""
    n = len(x)
    x_single, y_single = (x - x.mean()).astype(np.float32), (y - y.mean()).astype(np.float32)
    x_total = y_total = xy_distances = xy_rows = xx_rows = yy_rows = x_squares = y_squares = 0.0
    for i in range(n):
        # Single precision doubles the speed of this loop, and each sum has only n terms.
        x_row = y_row = xy_row = np.float32(0)
        x_i, y_i = x_single[i], y_single[i]
        for j in range(n):
            x_gap, y_gap = abs(x_i - x_single[j]), abs(y_i - y_single[j])
            x_row += x_gap
            y_row += y_gap
            xy_row += x_gap * y_gap
        x_sum, y_sum = np.float64(x_row), np.float64(y_row)
        x_total += x_sum
        y_total += y_sum
        xy_distances += np.float64(xy_row)
        xy_rows += x_sum * y_sum
        xx_rows += x_sum * x_sum
        yy_rows += y_sum * y_sum
        x_squares += x_i * x_i
        y_squares += y_i * y_i
    if x_total == 0 or y_total == 0:
        return 1.0
    covariance = xy_distances - 2 * xy_rows / n + x_total * y_total / n**2
    x_variance = 2 * n * x_squares - 2 * xx_rows / n + x_total**2 / n**2
    y_variance = 2 * n * y_squares - 2 * yy_rows / n + y_total**2 / n**2
    return min(1.0, np.sqrt(max(covariance, 0.0) / np.sqrt(x_variance * y_variance)))
