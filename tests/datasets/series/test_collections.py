import re

import pytest

from causalbench.registry.entries import downloads_of

FILES = {
    "causalrivers-flood": 1,
    "causaltime-medical": 2,
    "danube": 1,
    "dream3": 10,
    "finance": 4,
    "it-monitoring": 11,
    "netsim": 3,
    "rat-eeg": 2,
    "river-discharge": 3,
    "sleep-apnea": 1,
}


@pytest.mark.parametrize(("name", "files"), FILES.items())
def test_a_collection_is_credited_pinned_and_covered_by_its_grid(name, files, catalog):
    assert catalog.datasets[name].citation
    assert catalog.datasets[name].terms
    downloads = set(downloads_of(name, catalog))
    assert len(downloads) == files
    for download in downloads:
        assert re.fullmatch(r"https://raw\.githubusercontent\.com/[^/]+/[^/]+/[0-9a-f]{40}/\S+", download.url)
        assert download.url.rpartition("/")[2] == download.path.rpartition("/")[2]
