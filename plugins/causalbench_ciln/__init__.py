"""Causal inference with learnable noise: the paper's method, and an extension of it."""

from collections.abc import Callable
from typing import Any

import causalbench as cb
from causalbench_ciln.ciln import Ciln
from causalbench_ciln.plus.method import CilnPlus


@cb.hookimpl
def causalbench_methods() -> list[type[cb.SeriesMethod]]:
    return [Ciln, CilnPlus]


@cb.hookimpl
def causalbench_commands() -> dict[str, Callable[..., Any]]:
    from causalbench_ciln.judge_training.command import train_judge

    return {"train-judge": train_judge}
