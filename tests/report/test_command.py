import io
import shutil

import numpy as np
import pytest
from rich.console import Console

import causalbench as cb
from causalbench.errors import InputError
from causalbench.report import page
from causalbench.report.terminal import print_summary
from causalbench.report.write import read_results, write_page, write_report
from causalbench.store.codec import Reference


def test_folders_merge_and_the_later_counts_unless_only_the_earlier_finished(report, new_folder):
    earlier, later = new_folder(), new_folder()
    earlier.add("rerun", {"auroc": 0.111})
    later.add("rerun", {"auroc": 0.222})
    earlier.add("kept", {"auroc": 0.333}, benchmark="c")
    later.add("kept", benchmark="c", status="failed")
    later.add("new", {"auroc": 0.444}, benchmark="a")
    text = report(earlier.path, later.path, "--preface", "On *two* cores.")["leaderboard.md"]
    assert [value in text for value in ("0.111", "0.222", "0.333", "0.444", "On *two* cores.")] == [False, *[True] * 4]


def test_benchmarks_can_be_picked_and_ordered(folder, tmp_path):
    for name in ("a", "b", "c"):
        folder.add("m", {"auroc": 0.5}, benchmark=name)
    write_report(read_results([folder.path], ["c", "a"]), tmp_path)
    lines = (tmp_path / "leaderboard.md").read_text(encoding="utf-8").splitlines()
    assert [line for line in lines if line.startswith("## ")] == ["## c", "## a"]


def test_a_bad_folder_is_one_line_and_exit_code_2(command, tmp_path):
    done = command("report", "nowhere")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("error: nowhere holds no results")
    assert done.stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_other_bad_input_says_what_is_wrong(folder, tmp_path):
    file = tmp_path / "leaderboard.md"
    file.write_text("My own notes.")
    with pytest.raises(InputError, match="found no jobs"):
        write_report(read_results([folder.path]), tmp_path)
    folder.add("m", {"auroc": 0.5}, benchmark="lorenz96")
    for (folders, out, *benchmarks), message in [
        (([file], tmp_path), "is a file"),
        (([folder.path], file), "is a file"),
        (([folder.path], tmp_path, ["lorenz"]), "did you mean 'lorenz96'"),
        (([folder.path], tmp_path), "would be lost"),
    ]:
        with pytest.raises(InputError, match=message):
            write_report(read_results(folders, *benchmarks), out)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["My own notes."]


def test_the_tables_survive_lost_scores_and_a_damaged_row(folder):
    reference = Reference(("a", "b", "c"), ~np.eye(3, dtype=bool), np.triu(np.ones((3, 3), bool), 1))
    folder.add_result("m", cb.Graph(reference.truth * 1.0), reference)
    shutil.rmtree(folder.path / "store" / "jobs")
    (folder.path / "store" / "rows" / "cut-short.json").write_text("{")
    with pytest.warns(UserWarning, match="cut-short.json is damaged"):
        assert ">1.000<" in write_page(folder.store).read_text(encoding="utf-8")


def test_only_the_changed_benchmarks_are_drawn_again(folder, monkeypatch):
    for name in ("a", "b"):
        folder.add("m", {"auroc": 0.123}, benchmark=name)
    write_page(folder.store)
    drawn, draw = [], page._section
    monkeypatch.setattr(page, "_section", lambda section, key: drawn.append(section.board.title) or draw(section, key))
    folder.add("m", {"auroc": 0.456}, benchmark="b")
    text = write_page(folder.store).read_text(encoding="utf-8")
    assert drawn == ["b"]
    assert (text.count(">0.123<"), text.count(">0.456<")) == (1, 1)


def test_a_wide_summary_fits_80_columns_with_every_number_whole(folder):
    values = {(method, size): 0.1 + method / 20 + size / 1000 for method in range(13) for size in range(8)}
    for (method, size), value in values.items():
        folder.add_seeds(f"a-long-method-{method}", [value, value], case=f"forcing=10,variables={size}")
    folder.add("\x1b[2J[bold]", case="forcing=10,variables=0", status="failed", reason="a long reason " * 20)
    screen = io.StringIO()
    print_summary(folder.store, folder.store.rows(), Console(file=screen, width=80))
    text = screen.getvalue()
    assert max(map(len, text.splitlines())) <= 80
    assert all(f"{value:.3f}±0.000" in text for value in values.values())
    assert r"1 failed: \x1b[2J[bold]" in text
