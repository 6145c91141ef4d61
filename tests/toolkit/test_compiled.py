import importlib.util
import subprocess
import sys

import numba
import pytest

from causalbench.toolkit import compiled

KERNEL = "from causalbench.toolkit.compiled import compiled\n@compiled()\ndef double(x):\n    return 2 * x\n"


def load_kernel(folder):
    (folder / "doubling.py").write_text(KERNEL)
    spec = importlib.util.spec_from_file_location("doubling", folder / "doubling.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module.double


def test_a_kernel_runs_where_no_cache_can_be_written(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    assert load_kernel(tmp_path).stats.cache_path == str(tmp_path / "__pycache__")
    # A file where each folder should be stops even root from writing there.
    (locked := tmp_path / "locked").mkdir()
    (locked / "__pycache__").touch()
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(locked / "__pycache__"))
    compiled._warn_once.cache_clear()
    with pytest.warns(UserWarning, match="set NUMBA_CACHE_DIR"):
        assert load_kernel(locked)(21) == 42


def test_a_cached_kernel_follows_a_change_in_another_file_of_its_package(tmp_path):
    (package := tmp_path / "kernels").mkdir()
    (package / "__init__.py").write_text("from kernels.factor import FACTOR\n" + KERNEL.replace("2", "FACTOR"))
    code = "from kernels import double; print(double(1), len(double.stats.cache_hits))"
    printed = []
    for factor in 2, 2, 30:
        (package / "factor.py").write_text(f"FACTOR = {factor}")
        printed.append(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split())
    assert printed == [["2", "0"], ["2", "1"], ["30", "0"]]
