"""Networks trained by torch's autograd: the path for CUDA, and the twin that the CPU kernels must agree with."""

from collections.abc import Sequence

import numpy as np
import torch

from causalbench_ciln.channel import information
from causalbench_ciln.networks import Networks, Problem
from causalbench_ciln.stack import Step


class TorchStack:
    """The `Stack` for any torch device. A step copies nothing to or from the device, and never waits for it."""

    def __init__(self, problem: Problem, networks: Networks, device: str) -> None:
        self._device, self._channel, self.noise_width = device, problem.channel, networks.biases[0].shape[1]
        self._features, self._ends = self._tensor(problem.windows.features), self._tensor(problem.windows.ends)
        self._lags = torch.arange(1, problem.windows.lags + 1, device=device)
        self._targets, self._shares = self._tensor(problem.targets), self._tensor(problem.shares.astype(np.float32))
        self._gate_of_input, self._inputs_per_gate = self._tensor(problem.gate_of_input), problem.inputs_per_gate
        self._weights = [self._tensor(weight).requires_grad_() for weight in networks.weights]
        self._biases = [self._tensor(bias).requires_grad_() for bias in networks.biases]
        self._gates = self._tensor(networks.gates).requires_grad_()
        self._adam = torch.optim.Adam([{"params": self._weights + self._biases}, {"params": [self._gates]}], fused=True)
        self._prices = torch.zeros_like(self._gates)
        self._errors = torch.zeros(2, 2, len(networks.gates), device=device)

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.tensor(values, device=self._device)

    def set_prices(self, prices: np.ndarray) -> None:
        self._prices = self._tensor(prices * self._inputs_per_gate).float()

    def measure(self, rows: np.ndarray, noise: np.ndarray) -> None:
        with torch.no_grad():
            self._risk(self._tensor(rows), self._tensor(noise))

    def train(self, steps: Sequence[Step]) -> None:
        sizes = [len(step.rows) for step in steps]
        rows = self._tensor(np.concatenate([step.rows for step in steps])).split(sizes)
        noise = self._tensor(np.concatenate([step.noise for step in steps])).split(sizes)
        for some, their_noise, step in zip(rows, noise, steps, strict=True):
            self._step(some, their_noise, step.rate, step.gate_rate)

    def _step(self, rows: torch.Tensor, noise: torch.Tensor, rate: float, gate_rate: float) -> None:
        self._adam.zero_grad()
        self._risk(rows, noise).backward()
        for group, size in zip(self._adam.param_groups, (rate, gate_rate), strict=True):
            group["lr"] = size
        self._adam.step()
        with torch.no_grad():
            self._gates.clamp_(min=self._channel.lowest)

    def take_errors(self) -> np.ndarray:
        means = self._errors[0] / self._errors[1].clamp(min=1)
        self._errors.zero_()
        return means.cpu().numpy()

    def gates(self) -> np.ndarray:
        return _array(self._gates)

    def networks(self) -> Networks:
        return Networks(list(map(_array, self._weights)), list(map(_array, self._biases)), self.gates())

    def _risk(self, rows: torch.Tensor, noise: torch.Tensor) -> torch.Tensor:
        """The sum of the networks' risks, so that each trains as it would alone."""
        features = self._features[self._ends[rows, None] - self._lags].flatten(1)
        signal_gain, noise_gain = self._channel.gains(self._gates[:, self._gate_of_input, None], torch)
        weight = self._weights[0] * signal_gain
        values = torch.einsum("bi,nih->nbh", features, weight) + noise @ _mixing(self._weights[0] * noise_gain)
        values = values + self._biases[0][:, None]
        for weight, bias in zip(self._weights[1:], self._biases[1:], strict=True):
            values = torch.baddbmm(bias[:, None], torch.selu(values), weight)
        squares, shares = (values - self._targets[:, rows]).square().sum(dim=2), self._shares[:, rows]
        sides = torch.stack([shares > 0, shares == 0]).float()
        self._errors += torch.stack([sides * squares.detach(), sides]).sum(dim=3)
        cost = self._prices * information(self._channel, self._gates, torch)
        return (squares * shares).mean(dim=1).sum() + cost.sum()


def _array(values: torch.Tensor) -> np.ndarray:
    return values.detach().cpu().numpy().copy()


def _mixing(noise_weight: torch.Tensor) -> torch.Tensor:
    """R in `noise_weight` = Q R, differentiated with Q held fixed."""
    exact = noise_weight.detach().double()
    covariance = exact.mT @ exact
    diagonal = covariance.diagonal(dim1=1, dim2=2)
    diagonal += 1e-12 * diagonal + 1e-30
    factor = torch.linalg.cholesky_ex(covariance).L
    return torch.linalg.solve_triangular(factor, exact.mT, upper=False).float() @ noise_weight
