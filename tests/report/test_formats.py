"""Each format is read back by a parser of its own, and must give the names as they were typed."""

import base64
import csv
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from causalbench.report import latex, markdown
from causalbench.store.tables import write_tables

MARKDOWN_TAGS = {"h1", "h2", "p", "ul", "li", "code", "strong", "table", "thead", "tbody", "tr", "th", "td"}


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


def rendered(text):
    return Parsed(MarkdownIt().enable(["table", "strikethrough"]).render(text))


def test_names_stay_text_in_the_page(hostile_report, hostile_names):
    page = Parsed((hostile_report / "report.html").read_text(encoding="utf-8"))
    assert set(hostile_names) <= set(page.texts)
    assert [tag for tag, _ in page.tags].count("script") == 1
    assert not any("onerror" in attributes for _, attributes in page.tags)
    images = [attributes["src"].split(",") for tag, attributes in page.tags if tag == "img"]
    assert {kind for kind, _ in images} == {"data:image/png;base64", "data:image/svg+xml;base64"}
    drawn = [ElementTree.fromstring(base64.b64decode(data)) for kind, data in images if "svg" in kind]
    assert hostile_names[1] in {text for figure in drawn for text in figure.itertext()}


@pytest.mark.parametrize("name", ["leaderboard.md", "tables.md"])
def test_names_stay_text_in_markdown(hostile_report, hostile_names, name):
    document = rendered((hostile_report / name).read_text(encoding="utf-8"))
    assert set(hostile_names) <= set(document.texts)
    assert {tag for tag, _ in document.tags} <= MARKDOWN_TAGS


@pytest.mark.parametrize("text", ["# a", "- a", "+ a", "1. a", "1) a", "> a", "---", "-1", "[a]: b", "```", "    a"])
def test_a_description_cannot_start_a_block_of_markdown(text):
    document = rendered(markdown.escaped(text))
    assert (document.tags, document.texts[0]) == ([("p", {})], text.strip())


def test_latex_spells_out_its_special_characters(hostile_report):
    spelled = r"\textbackslash{}input\{gone\} 100\% \$x\_1\textasciicircum{}2\$ \& \#1 \textasciitilde{} \{"
    assert spelled in (hostile_report / "tables.tex").read_text(encoding="utf-8")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex with booktabs")
def test_latex_compiles_and_wide_tables_fit_the_page(hostile_report, folder, tmp_path):
    for method in range(13):
        for size in range(8):
            folder.add_seeds(f"a-long-method-{method}", [0.5, 0.6 + method / 50], case=f"variables={size}")
    (tmp_path / "wide.tex").write_text(latex.tables_document(folder.contents().tables()), encoding="utf-8")
    (tmp_path / "tables.tex").write_bytes(b"".join(path.read_bytes() for path in hostile_report.glob("*.tex")))

    def compiled(name):
        source = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}\input{{{name}}}\end{{document}}"
        command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-draftmode", source]
        return subprocess.run(command, cwd=tmp_path, input="", capture_output=True, text=True, check=True).stdout

    compiled("tables")
    log = compiled("wide")
    assert "Overfull" not in log
    assert "too large" not in log


def test_names_are_no_formulas_in_csv(folder):
    folder.add("=1+1", benchmark='@a,"b"\nc', status="failed", reason="-2+3")
    write_tables(folder.store)
    with (folder.path / "results.csv").open(newline="", encoding="utf-8") as file:
        [row] = csv.DictReader(file)
    assert (row["method"], row["benchmark"], row["reason"]) == ("'=1+1", '\'@a,"b"\nc', "'-2+3")


def test_figures_stay_in_their_folder_in_all_three_formats(hostile_report):
    files = sorted((hostile_report / "figures").glob("[!.]*"))
    stems = {path.stem for path in files}
    assert {"series", "time", "curves", "maps"} == {stem.split("-")[-1] for stem in stems}
    assert "overview-series" in stems
    assert len(files) == 3 * len(stems)
    starts = {".pdf": b"%PDF", ".png": b"\x89PNG", ".svg": b"<?xml"}
    assert all(path.read_bytes().startswith(starts[path.suffix]) for path in files)


def test_the_leaderboard_states_the_setup_and_names_no_folder(folder):
    machine = {"cpu": "Some Processor", "numpy": "2.1"}
    pairs = {"kind": "pairs", "protocol": "group-out", "case": 'path="/home/ann/data/x.csv"'}
    folder.add("m", {"accuracy": 0.5}, options="depth=3", environment=machine, seed=7, **pairs)
    folder.add("n", status="timeout", reason=r"no file '/home/ann/a.npz' or C:\Users\ann\b.npz", seed=7, **pairs)
    contents = folder.contents()
    text = markdown.leaderboard_document(contents, "Run with `--timeout 9`.")
    for fact in ("Some Processor", "numpy 2.1", "group-out", "depth=3", "Seeds: 7", "1 timed out", "`--timeout 9`"):
        assert fact in text
    assert "a.npz" in text
    assert "ann" not in text
