"""Correcting prior log odds with labelled pairs: ridge-penalised logistic stacking, averaged over its penalties."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.special import expit, log_expit, softmax

# How much of the prior log odds carries over to these pairs, and how much each block of scores adds to their variance.
TRUSTS = (1.0, 0.5, 0.25, 0.1)
VARIANCES = (0.0, 2.0, 8.0)
NEWTON_STEPS, TOLERANCE = 50, 1e-8


def laplace_fit(kernel: np.ndarray, offsets: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
    """The mode of Gaussian process classification in which every label is +1, and Laplace's log evidence.

    The log odds at the mode are `offsets + kernel @ coefficients`.
    """

    def log_posterior(coefficients: np.ndarray) -> float:
        shifts = kernel @ coefficients
        return weights @ log_expit(offsets + shifts) - coefficients @ shifts / 2

    coefficients = np.zeros(len(offsets))
    value = log_posterior(coefficients)
    for _ in range(NEWTON_STEPS):
        missed = expit(-offsets - kernel @ coefficients)
        system = np.eye(len(offsets)) + (weights * missed * (1 - missed))[:, None] * kernel
        step = np.linalg.solve(system, weights * missed - coefficients)
        # A confident, wrong prior makes full steps overshoot.
        while (reached := log_posterior(coefficients + step)) < value - TOLERANCE:
            step /= 2
        coefficients += step
        gain, value = reached - value, reached
        if gain < TOLERANCE:
            break
    return coefficients, value - np.linalg.slogdet(system)[1] / 2


def stacked(
    prior: np.ndarray, blocks: Sequence[np.ndarray], labels: np.ndarray, weights: np.ndarray, asked: np.ndarray
) -> np.ndarray:
    """Log odds for the pairs `asked`. Each block is (pairs, scores), and holds scores that a column swap negates.

    There is no intercept and no centring, so a swap negates the result too.
    """
    known = np.flatnonzero(labels)
    signs, weights = labels[known], weights[known] / weights[known].max()
    # Each block's inner products of every pair with the labelled ones, which are turned to have the cause first.
    products = [block @ (block[known] * signs[:, None]).T for block in blocks if block[known].any()]
    products = [one / np.mean(one[known].diagonal() * signs) for one in products]

    answers, evidences = [], []
    for trust, *variances in product(TRUSTS, *[VARIANCES] * len(products)):
        kernel = sum(map(np.multiply, variances, products), np.zeros((len(prior), len(known))))
        coefficients, evidence = laplace_fit(kernel[known] * signs[:, None], trust * prior[known] * signs, weights)
        answers.append(trust * prior[asked] + (kernel[asked] * coefficients).sum(axis=1))
        evidences.append(evidence)
    return (softmax(evidences)[:, None] * np.array(answers)).sum(axis=0)
