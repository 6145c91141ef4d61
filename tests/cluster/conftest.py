import signal
import subprocess
import sys
import time

import pytest

from causalbench.store.folder import Store

# Drawing the report takes longer than these runs do.
WITHOUT_PAGE = "from causalbench.report import write; write.write_page = str; import causalbench.__main__"
# Each question to a node starts a process there.
ON_TRUST = "from causalbench.engine import pool; pool.inspect_nodes = lambda *arguments: []"


@pytest.fixture(scope="module", autouse=True)
def _fair_share():
    """Ray lowers its workers' priority, and on a busy machine they would then hardly run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_worker_niceness", "0")
        yield


class HeldRun:
    """A run of `staged` on a ring of six, whose last four units wait until `release`."""

    def __init__(self, folder, toys):
        self.folder, self.trace, self.hold = folder, folder / "trace", folder / "hold"
        self.trace.mkdir()
        self.hold.touch()
        method = f"staged:trace={self.trace},hold={self.hold}"
        self.words = [sys.executable, "-c", WITHOUT_PAGE, "run", "--plugin", str(toys), "--method", method]
        self.words += ["--dataset", "ring:variables=6"]
        self.driver = None

    def join(self, address, *arguments, first=""):
        """Start on an existing cluster, after the statements `first`."""
        self.words[2] = "\n".join([first, ON_TRUST, WITHOUT_PAGE])
        self.start("--address", address, *arguments)

    def start(self, *arguments):
        # A suite that a script starts in the background ignores Ctrl-C, and its children would inherit that.
        inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
        with (self.folder / "log").open("w") as log:
            self.driver = subprocess.Popen([*self.words, *arguments], cwd=self.folder, stdout=log, stderr=log)
        signal.signal(signal.SIGINT, inherited)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def wait_until(self, condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, self.log
            time.sleep(0.1)

    def holders(self, count):
        """Wait until so many units have been held, and give the ids of their processes."""
        self.wait_until(lambda: len(list(self.trace.glob("held_*"))) >= count or self.driver.poll() is not None)
        assert self.driver.poll() is None, self.log
        return [int(file.name.split("_")[2]) for file in self.trace.glob("held_*")]

    def release(self):
        self.hold.unlink(missing_ok=True)

    def runs_of(self, target):
        return len(list(self.trace.glob(f"*_{target}_*_*")))

    def scores(self):
        assert self.driver.wait(180) == 0, self.log
        store = Store(self.folder / "results")
        (row,) = store.rows()
        return store.result(row).scores.tolist()


@pytest.fixture
def held(tmp_path, toys):
    run = HeldRun(tmp_path, toys)
    yield run
    run.release()
    if run.driver:
        run.driver.kill()
        run.driver.wait()


@pytest.fixture
def undisturbed(run_toys):
    return run_toys("staged", "ring:variables=6", out="undisturbed")[1][0].scores.tolist()
