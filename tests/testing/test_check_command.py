from pathlib import Path

import numpy as np
import pytest

DESIGN_PLUGIN = Path(__file__).parents[1] / "fixtures" / "design_plugin.py"


def test_a_sound_file_passes(command_here):
    done = command_here("check", "lagged-correlation:lags=2", "--plugin", DESIGN_PLUGIN)
    assert done.returncode == 0, done.stdout
    assert done.stdout.splitlines()[-1] == "lagged-correlation: 9 passed, 0 failed, 0 skipped"


def test_a_transposed_method_fails_with_the_fix_and_its_prints_stay_off_the_results(command_here, tmp_path):
    source = DESIGN_PLUGIN.read_text().replace("->jik", "->ijk")
    (tmp_path / "mine.py").write_text(
        source.replace("        past, present =", "        print('chatter'); past, present =")
    )
    done = command_here("check", "lagged-correlation", "--plugin", "mine.py")
    assert done.returncode == 1
    (failure,) = [line for line in done.stdout.splitlines() if line.startswith("failed")]
    assert "orientation" in failure
    assert "Fix: put the cause in the row" in failure
    assert "chatter" in done.stderr
    assert "chatter" not in done.stdout


@pytest.mark.parametrize(("spec", "nearest"), [("grangr", "granger"), ("var:step=5", "steps")])
def test_a_misspelling_gets_the_nearest_choice(spec, nearest, command_here):
    done = command_here("check", spec)
    assert (done.returncode, done.stdout) == (2, "")
    assert f"did you mean {nearest!r}" in done.stderr


WRAPPER = """
class Wrapper(cb.SeriesMethod):
    name = "wrapper"

    def uses(self):
        return ["own"]

    def run(self, series, context):
        return context.run(self.used("own"), series)

class Own(cb.SeriesMethod):
    name = "own"

    def run(self, series, context):
        past, present = series.standardized().windows(1)
        return cb.Graph(abs(past[:, :, 0].T @ present))

@cb.hookimpl
def causalbench_methods():
    return [Wrapper, Own]
"""


def test_a_method_may_use_another_of_its_file(command_here, tmp_path):
    (tmp_path / "mine.py").write_text("import causalbench as cb" + WRAPPER)
    done = command_here("check", "wrapper", "--plugin", "mine.py")
    assert done.stdout.splitlines()[-1] == "wrapper: 9 passed, 0 failed, 0 skipped"


def test_a_folder_of_cases_is_checked_by_its_first(command_here, tmp_path):
    (case := tmp_path / "cases" / "one").mkdir(parents=True)
    values = np.random.default_rng(0).normal(size=(50, 3))
    np.savetxt(case / "data.csv", values, delimiter=",", header="x,y,z", comments="")
    (case / "truth.csv").write_text("cause,effect\nx,y\n")
    assert command_here("check", "files:path=cases").stdout.splitlines()[-1] == "files: 3 passed, 0 failed, 0 skipped"
