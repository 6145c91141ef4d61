from unittest import SkipTest

import pytest

from causalbench.plugin.catalog import Catalog
from causalbench.plugin.downloads import local_path
from causalbench.plugin.plugins import DISTRIBUTION
from causalbench.testing import checks_for

# Less training and less data than the defaults, for the slow ones.
QUICKER = {
    "breakout": "steps=500",
    "cmlp": "steps=100",
    "lpcmci": "lags=1,rounds=0",
    "dynotears": "lags=1",
    "messy-system": "kind=river",
    "mosaic": "networks=40,steps=100",
    "mosaic-plus": "networks=25",
    "mosaic-tcl": "steps=200",
    "navar": "steps=60",
    "slarac": "subsamples=20",
}
CANNOT_TELL = {
    ("ccm", "orientation"),
    ("random", "orientation"),
    ("size-ratio", "orientation"),
    *((name, "truth") for name in ("breakout-recording", "independent-series", "rat-eeg", "sleep-apnea", "spliced")),
}


def built_ins():
    catalog = Catalog()
    for kind in catalog.components:
        if DISTRIBUTION in catalog.origins[kind].label and not getattr(kind, "reads_local_files", False):
            spec = f"{kind.name}:{QUICKER.get(kind.name, '')}"
            yield pytest.param(catalog.component(kind.noun, spec, {}), id=kind.name)


@pytest.mark.parametrize("plugin", list(built_ins()))
def test_a_built_in_passes_every_check(plugin):
    if reason := plugin.unavailable():
        pytest.skip(reason)
    if not all(local_path(download).exists() for download in getattr(plugin, "downloads", tuple)()):
        pytest.skip("needs the real data: set CAUSALBENCH_DATA to a folder that `causalbench fetch` has filled")
    for check in checks_for(plugin):
        try:
            check()
        except SkipTest as skip:
            assert (plugin.name, check.name) in CANNOT_TELL, f"{check} was skipped: {skip}"
