from pathlib import Path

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
