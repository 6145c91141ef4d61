import os
import runpy
import subprocess
import sys
import warnings
from pathlib import Path
from unittest.mock import patch

import pytest

import causalbench as cb
from causalbench.cli.main import main
from causalbench.plugin.catalog import Catalog
from causalbench.plugin.downloads import fetch, files_of, local_path
from causalbench.store.folder import Store

NO_DATA = "set CAUSALBENCH_DATA to a folder that `causalbench fetch` has filled"


def pytest_configure():
    # The test processes inherit this. With more threads each, they would spin waiting for each other's cores.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests stay in one process, to share its fixtures. So do the clusters', which need most of a machine."""
    # The clusters' take longest, so they start first.
    items.sort(key=lambda item: item.path.parent.name != "cluster")
    for item in items:
        folder = item.path.parent.name
        item.add_marker(pytest.mark.xdist_group(folder if folder == "cluster" else f"{folder}/{item.path.stem}"))


@pytest.fixture(scope="session")
def catalog():
    return Catalog()


@pytest.fixture(scope="session")
def data_folder():
    folder = os.environ.get("CAUSALBENCH_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip(f"needs the real data: {NO_DATA}")
    return Path(folder).absolute()


@pytest.fixture(scope="session")
def load_case(catalog):
    """Load a data set by its SPEC, without ever downloading."""

    def load(spec, seed=0):
        dataset = catalog.dataset(spec)
        for download in files_of(dataset):
            if not local_path(download).exists():
                pytest.skip(f"needs {download.path}: {NO_DATA}")
        return dataset.load(seed, {download.path: fetch(download) for download in files_of(dataset)})

    return load


@pytest.fixture(scope="session")
def toys():
    """The plugin file with the engine's test methods and data sets."""
    return Path(__file__).parent / "fixtures" / "toys.py"


@pytest.fixture
def no_page(monkeypatch):
    """Drawing the report takes far longer than a run on toys."""
    monkeypatch.setattr("causalbench.report.write.write_page", lambda store: None)


@pytest.fixture
def run_toys(toys, tmp_path, no_page):
    """`cb.run` in this process on the toy plugins. Gives the table, and each row's stored result."""

    def run(methods, datasets="ring", out="out", **options):
        table = cb.run(
            datasets=datasets, methods=methods, out=tmp_path / out, **{"workers": 0, "plugins": toys} | options
        )
        store = Store(tmp_path / out)
        stored = {row.identity: store.result(row) for row in store.rows()}
        lines = table.itertuples(index=False)
        later = [[getattr(line, "transform", ""), bool(getattr(line, "tuning", ""))] for line in table.itertuples()]
        return table, [stored[(*line[:7], *filter(None, more))] for line, more in zip(lines, later, strict=True)]

    return run


@pytest.fixture
def command(tmp_path):
    """Run the real command in a new process, in a temporary folder."""

    def run(*arguments, **options):
        words = [sys.executable, "-m", "causalbench", *map(str, arguments)]
        return subprocess.run(words, capture_output=True, text=True, cwd=tmp_path, timeout=300, check=False, **options)

    return run


@pytest.fixture
def command_here(tmp_path, monkeypatch, capfd):
    """As `command`, in this process, which saves a second of imports."""

    def run(*arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["causalbench", *map(str, arguments)])
        with patch("signal.signal"), warnings.catch_warnings(), pytest.raises(SystemExit) as ended:
            main()
        return subprocess.CompletedProcess(arguments, ended.value.code, *capfd.readouterr())

    return run


@pytest.fixture
def run_tiny(tmp_path, monkeypatch, capsys):
    """Run a script of benchmarks/ with --tiny, in this process to share its imports. Gives what it prints."""

    def run(name, *arguments):
        script = Path(__file__).parents[1] / "benchmarks" / f"{name}.py"
        monkeypatch.chdir(tmp_path)
        monkeypatch.syspath_prepend(script.parent)
        monkeypatch.setattr(sys, "argv", [script.name, "--tiny", *arguments])
        runpy.run_path(str(script), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.fixture
def count_operations():
    """What a call would cost a GPU: arrays brought from NumPy, numbers read back, and operations that are not views."""
    import torch
    from torch.utils._python_dispatch import TorchDispatchMode

    aten = torch.ops.aten
    waiting = {aten._local_scalar_dense, aten.nonzero, aten.masked_select, aten._linalg_check_errors}

    class Counter(TorchDispatchMode):
        copies = waits = launches = 0

        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            self.copies += operation.overloadpacket is aten.lift_fresh
            self.waits += operation.overloadpacket in waiting
            self.launches += not operation.is_view
            return operation(*args, **(kwargs or {}))

    def count(call):
        with Counter() as counter:
            call()
        return counter

    return count
