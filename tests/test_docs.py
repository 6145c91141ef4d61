"""The manual's examples run as printed, its links lead somewhere, and its reference matches the code."""

import math
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(sh|python|toml|text output)\n(.*?)^```", re.DOTALL | re.MULTILINE)
TOKEN = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|[^\s\d]+")


def text_of(page):
    return page.read_text(encoding="utf-8")


def shows(printed, page):
    """Whether the page's words are in the output, in order. A line of three dots stands for any text."""
    words, start = TOKEN.findall(printed), 0
    for part in re.split(r"^\.\.\.$", page, flags=re.MULTILINE):
        wanted = TOKEN.findall(part)
        places = range(start, len(words) - len(wanted) + 1)
        place = next((one for one in places if all(map(agree, wanted, words[one:]))), None)
        if place is None:
            return False
        start = place + len(wanted)
    return True


def agree(first, second):
    """Training rounds differently on each processor, which moves a number a little and a small p-value's exponent."""
    try:
        sizes = float(first), float(second)
    except ValueError:
        return first == second
    if min(sizes) > 0 and max(sizes) < 0.1:
        sizes = tuple(map(math.log, sizes))
    return math.isclose(*sizes, rel_tol=0.15)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


# The blocks of plugins.md make up one plugin, which tests/testing/test_plugins_page.py runs.
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(text_of(page)) and page.stem != "plugins"], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path, request):
    blocks = BLOCK.findall(text_of(page))
    environment = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    if any("CAUSALBENCH_DATA" in code for _, code in blocks):
        environment["CAUSALBENCH_DATA"] = str(request.getfixturevalue("data_folder"))
    if any("pdflatex" in code for _, code in blocks) and not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex with booktabs")
    printed = ""
    for language, code in blocks:
        if language == "text output":
            assert shows(printed, code), f"The page has:\n{code}\nThe example printed:\n{printed}"
            continue
        if language == "toml" or re.match(r"# \w+\.py\n", code):
            (tmp_path / code.partition("\n")[0].removeprefix("# ")).write_text(code, encoding="utf-8")
            continue
        program = ["bash", "-e"] if language == "sh" else [sys.executable]
        done = subprocess.run([*program, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{code}\n{done.stderr}"
        printed = done.stdout
    if page.stem == "paper":
        assert (tmp_path / "main.pdf").exists()
        assert not re.search("undefined|Overfull", text_of(tmp_path / "main.log"))
        rows = re.findall(r"^(\w.*?)(?: & \$.*?\$){3} ", text_of(tmp_path / "paper" / "paper.tex"), re.MULTILINE)
        assert rows == ["Granger", "PCMCI", "cMLP", r"Ours, $\lambda=0$", "Ours"]


def test_a_page_that_differs_from_the_output_is_noticed():
    printed = "2 of 6 edges.\na -> b  317  4.4e-19  yes\nb -> a  4.5  0.72  no"
    assert shows(printed, "2 of 6 edges. a -> b 330 1.2e-18 yes\n...\nno")
    for page in ("3 of 6", "a -> b 200", "317 0.01 yes", "4.5 0.72 yes", "b -> a\n...\na -> b"):
        assert not shows(printed, page)


def test_every_text_after_an_example_is_checked():
    after_examples = re.compile(r"^```(?:sh|python)\n(?:(?!```).)*```\n\n```text\n", re.DOTALL | re.MULTILINE)
    assert [page.name for page in PAGES if after_examples.search(text_of(page))] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_reference_is_current():
    pages = runpy.run_path(str(ROOT / "docs" / "generate_reference.py"))["pages"]()
    written = {page.name: text_of(page) for page in (ROOT / "docs" / "reference").iterdir()}
    assert written == pages, "run python docs/generate_reference.py"
