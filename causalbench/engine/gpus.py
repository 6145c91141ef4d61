"""Whether there is a GPU that works. Counting devices is not enough: it never starts CUDA."""

import functools
import json
import os
import shutil
import subprocess
import sys

from causalbench.errors import describe


def is_taken(reason: str) -> bool:
    """Whether CUDA refused a card, as it does to all but the first process on one in exclusive-process mode."""
    return "busy or unavailable" in reason


def lacks_room(reason: str) -> bool:
    """Whether a failure on a GPU says only that the card is taken or full."""
    return is_taken(reason) or "out of memory" in reason or "_ALLOC_FAILED" in reason


def torch_fault() -> str | None:
    """Why torch cannot compute on a GPU here, or None if it can. This process holds the card until it ends."""
    try:
        import torch

        if not torch.backends.cuda.is_built():
            return f"torch {torch.__version__} is a CPU build"
        (torch.ones(2, device="cuda") + 1).sum().item()
    except Exception as error:
        return None if lacks_room(str(error)) else describe(error)[:200]
    return None


def local_gpus() -> tuple[int, str | None]:
    """How many GPUs torch can use here and, if there are some that it cannot use, why not."""
    # Importing torch takes seconds, so first look for any sign of a driver.
    has_driver = shutil.which("nvidia-smi") or os.access("/dev/nvidiactl", 0)
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return _probe_apart(visible) if has_driver and visible != "" else (0, None)


@functools.cache
def _probe_apart(visible: str | None) -> tuple[int, str | None]:
    """In a process of its own, which leaves the card to the workers. The answer holds while the same are `visible`."""
    probe = subprocess.run(
        [sys.executable, "-P", "-c", f"import {__name__} as gpus; gpus._print_probe()"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        capture_output=True,
        text=True,
        errors="replace",
    )
    if probe.returncode:
        return 0, probe.stderr.strip().rpartition("\n")[2][:200] or f"trying it ended with code {probe.returncode}"
    count, fault = json.loads(probe.stdout.splitlines()[-1])
    return count, fault


def _print_probe() -> None:
    import torch

    count = torch.cuda.device_count()
    has_card = count > 0 if torch.backends.cuda.is_built() else _driver_lists_a_card()
    fault = torch_fault() if has_card else None
    print(json.dumps([0 if fault else count, fault]))


def _driver_lists_a_card() -> bool:
    """A cluster's login node may have the driver's tools and no card."""
    tool = shutil.which("nvidia-smi")
    return tool is not None and subprocess.run([tool, "-L"], capture_output=True).stdout.startswith(b"GPU")
