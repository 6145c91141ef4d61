import os

import pytest

HEAVY = {"torch", "ray", "numba", "pandas", "sklearn", "matplotlib"}


@pytest.fixture
def imports(command):
    def run(*arguments):
        ended = command(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
        assert ended.returncode == 0, ended.stderr
        return ended.stdout, {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}

    return run


@pytest.mark.parametrize(("arguments", "shown"), [("--help", "fetch"), ("list", "granger"), ("info rat-eeg", "Terms")])
def test_looking_things_up_imports_nothing_heavy(imports, arguments, shown):
    printed, modules = imports(*arguments.split())
    assert shown in printed
    assert "causalbench" in modules
    assert not HEAVY & modules


def test_info_shows_a_data_sets_own_seeds(command_here, tmp_path):
    (tmp_path / "own.toml").write_text(
        '[benchmarks.mine]\ndatasets=[{name="var", seeds={count=9}}]\nmethods=["random"]'
    )
    assert "var, with its own seeds 0 to 8" in command_here("info", "mine", "--registry=own.toml").stdout


def test_a_cached_rerun_and_a_dry_run_start_no_workers_and_draw_nothing(imports, toys):
    run = ["run", "--plugin", toys, "--dataset", "ring", "--method", "staged"]
    first, modules = imports(*run, "--workers", "0")
    assert "1.000" in first
    assert "ray" not in modules
    again, modules = imports(*run)
    assert again == first
    assert not HEAVY & modules
    assert imports(*run, "--dry-run", "--seeds", "0,1")[0].splitlines() == [
        "cached: custom  ring  staged  seed 0",
        "to run: custom  ring  staged  seed 1",
        "2 jobs: 1 cached; 1 to run",
    ]


@pytest.mark.parametrize("arguments", ["run quik", "run --plugin nowhere.py", "info grainger"])
def test_bad_input_is_one_line_and_exit_code_2(command_here, tmp_path, arguments):
    ended = command_here(*arguments.split())
    assert (ended.returncode, ended.stdout, len(ended.stderr.splitlines())) == (2, "", 1)
    assert not list(tmp_path.iterdir())


def test_fetch_and_doctor_see_the_data(command_here, data_folder, monkeypatch):
    monkeypatch.setenv("CAUSALBENCH_DATA", str(data_folder))
    assert "rat-eeg: verified 2 files" in command_here("fetch", "rat-eeg").stdout
    assert "rat-eeg: 2 of 2 files" in command_here("doctor").stdout


def test_fetch_goes_on_past_a_data_set_that_it_cannot_get(command_here, tmp_path, monkeypatch):
    (tmp_path / "kept.txt").write_bytes(b"")
    (tmp_path / "edited.txt").write_bytes(b"edited")
    (tmp_path / "stored.py").write_text(
        "import hashlib\nimport causalbench as cb\n"
        "class Stored(cb.SeriesDataset):\n name = 'stored'\n class Options(cb.Options): file: str\n"
        " def downloads(self): return [cb.Download(self.options.file, '', hashlib.sha256().hexdigest().upper())]\n"
        "@cb.hookimpl\ndef causalbench_datasets(): return [Stored]\n"
    )
    monkeypatch.setenv("CAUSALBENCH_DATA", str(tmp_path))
    specs = ["stored:file=edited.txt", "stored:file=kept.txt"]
    ended = command_here("fetch", "--plugin=stored.py", *specs)
    assert (ended.returncode, "edited.txt does not have the expected checksum" in ended.stderr) == (2, True)
    assert "kept.txt: verified" in ended.stdout
