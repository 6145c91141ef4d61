"""The scripts in benchmarks/ still run."""

import re
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "benchmarks"
# tests/cluster runs the first, and the second is a module that other scripts import.
SCRIPTS = sorted({path.stem for path in FOLDER.glob("*.py")} - {"engine_overhead", "linear_systems"})


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_measures_something_at_a_tiny_size(name, run_tiny):
    if "from tigramite" in (FOLDER / f"{name}.py").read_text("utf-8"):
        pytest.importorskip("tigramite")
    printed = run_tiny(name)
    assert re.search(r"\d", printed)
    assert not re.search(r"\b(nan|inf)\b", printed)
