"""Which edits make which cached results stale."""

import pytest

from causalbench.plugin import fingerprint, plugins
from causalbench.plugin.catalog import Catalog


@pytest.fixture
def stale_after(catalog, monkeypatch):
    """The names of the built-ins whose key changes if this file does."""

    def edit(file, line=b"x = 1"):
        def edited(read):
            return lambda *package: {name: text + line * name.endswith(file) for name, text in read(*package).items()}

        before = {kind: catalog.class_fingerprint(kind) for kind in catalog.components}
        monkeypatch.setattr(plugins, "package_files", edited(fingerprint.package_files))
        monkeypatch.setattr(fingerprint, "toolkit_files", edited(fingerprint.toolkit_files))
        after = Catalog()
        return {kind.name for kind, old in before.items() if after.class_fingerprint(kind) != old}

    return edit


@pytest.mark.parametrize(
    ("file", "stale"),
    [
        ("series/lorenz96.py", {"lorenz96"}),
        ("pairs/tuebingen.py", {"tuebingen"}),
        ("toolkit/pairs/generator.py", {"varied-pairs", "mosaic", "mosaic-plus", "mosaic-tcl"}),
        ("causalbench_mosaic/stacking.py", {"mosaic", "mosaic-plus", "mosaic-tcl"}),
    ],
)
def test_an_edit_reaches_only_what_runs_the_file(stale_after, file, stale):
    assert stale_after(file) == stale


def test_a_comment_or_a_docstring_reaches_nothing(stale_after):
    assert stale_after(".py", b"\n# Why.\n'What.'") == set()


def test_the_toolkit_is_in_the_key_of_what_imports_it(stale_after):
    stale = stale_after("toolkit/compiled.py")
    assert {"transfer-entropy", "ciln", "mosaic"} <= stale
    assert stale.isdisjoint({"random", "var"})


def test_the_adjustment_is_in_the_key_of_the_methods_that_take_it(stale_after):
    stale = stale_after("toolkit/prepare/search.py")
    assert "adjusted" in stale
    assert stale.isdisjoint({"random", "reci", "var"})
