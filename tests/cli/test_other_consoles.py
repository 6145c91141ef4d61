import os


def test_a_code_page_without_greek_prints_everything(command):
    done = command("info", "ciln", env=os.environ | {"PYTHONIOENCODING": "cp1252"}, encoding="cp1252")
    assert (done.returncode, r"(\u03bb)" in done.stdout) == (0, True), done.stderr


def test_ctrl_c_during_imports_gives_no_traceback(command, tmp_path):
    (tmp_path / "numpy.py").write_text("raise KeyboardInterrupt")
    done = command("list")
    assert (done.returncode, done.stderr) == (130, "")
