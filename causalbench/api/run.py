"""`causalbench.run`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causalbench.api.arguments import as_texts, naming_keywords

if TYPE_CHECKING:
    import pandas as pd


@naming_keywords
def run(
    *benchmarks: str | Iterable[str],
    datasets: Any = (),
    methods: Any = (),
    transforms: Any = (),
    seeds: int | str | Iterable[int] = (),
    protocols: str | Iterable[str] = (),
    tune: int | None = None,
    tune_on: Any = (),
    tune_seeds: int | str | Iterable[int] = (),
    out: str | Path = "results",
    workers: int | None = None,
    address: str | None = None,
    device: str = "auto",
    timeout: float | None = None,
    registry: str | Path | None = None,
    plugins: str | Path | Iterable[str | Path] = (),
    force: bool = False,
    pdb: bool = False,
) -> "pd.DataFrame":
    """Run benchmarks as `causalbench run` does, and return this run's rows of results.csv.

    `datasets`, `methods` and `transforms` each take one or a list of SPECs, classes and instances; `datasets` also
    takes a `Case`. A job that fails is a row with its status and reason. Bad input raises `InputError` before any work.

    With `tune`, each method tries that many settings from its search space on development cases, and only the best
    meets the test cases. `tune_on` names those cases, in any form that `datasets` takes.
    """
    import pandas as pd

    from causalbench.engine.placement import Placement
    from causalbench.engine.run import Run
    from causalbench.registry.jobs import Request, as_list
    from causalbench.report.write import require_room_for_page, write_page
    from causalbench.store.tables import results_table

    names = [name for given in benchmarks for name in as_list(given)]
    request = Request(names, datasets, methods, seeds, protocols, transforms, tune, tune_on, tune_seeds)
    work = Run(request, out, Placement(workers, address, device), timeout, registry, as_texts(plugins), force, pdb)
    require_room_for_page(work.store)
    rows = work.finish()
    write_page(work.store)
    header, lines = results_table(rows)
    return pd.DataFrame(lines, columns=header)
