import os
from unittest.mock import patch

from rich.progress import Progress

from causalbench.cli.files import show_stages


def test_a_code_page_without_greek_prints_everything(command):
    done = command("info", "ciln", env=os.environ | {"PYTHONIOENCODING": "cp1252"}, encoding="cp1252")
    assert (done.returncode, r"(\u03bb)" in done.stdout) == (0, True), done.stderr


def test_ctrl_c_during_imports_gives_no_traceback(command, tmp_path):
    (tmp_path / "numpy.py").write_text("raise KeyboardInterrupt")
    done = command("list")
    assert (done.returncode, done.stderr) == (130, "")


def test_the_bar_gives_the_time_left_in_a_later_stage_too():
    now = 0.0
    bar = Progress(disable=True, get_time=lambda: now)
    with patch("causalbench.cli.files.Progress", return_value=bar), show_stages() as update:
        for share in (0.5, 1, 0.25, 0.5):
            now += 10
            update(share)
    assert bar.tasks[0].time_remaining == 20
