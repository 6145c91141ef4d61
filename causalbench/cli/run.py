"""`causalbench run`."""

import shlex
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from causalbench.cli.common import Address, Device, Plugins, Registry, Workers, notify, results
from causalbench.text import printable

if TYPE_CHECKING:
    from causalbench.engine.run import Run


def run(
    benchmarks: Annotated[
        list[str] | None, typer.Argument(metavar="[BENCHMARK]...", help="Names from `list`; quick if none is given.")
    ] = None,
    dataset: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="A data set, in place of the benchmark's. Repeatable.")
    ] = None,
    method: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="A method, in place of the benchmark's. Repeatable.")
    ] = None,
    transform: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SPEC", help="A change to every series data set. Repeatable, each run apart; 'a + b' applies both."
        ),
    ] = None,
    seeds: Annotated[str | None, typer.Option(metavar="0-9,30", help="Seeds, in place of the benchmark's.")] = None,
    protocol: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="For learners: pair-out, group-out, holdout or no-labels. Repeatable."),
    ] = None,
    tune: Annotated[
        int | None,
        typer.Option(metavar="N", help="Give each method the best of N settings, chosen on development cases."),
    ] = None,
    tune_on: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="A data set of development cases. Repeatable.")
    ] = None,
    tune_seeds: Annotated[str | None, typer.Option(metavar="7-9", help="Seeds of the development cases.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where results and finished work are kept.")] = Path(
        "results"
    ),
    workers: Workers = None,
    address: Address = None,
    device: Device = "auto",
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Stop a job whose units together take longer.")
    ] = None,
    registry: Registry = None,
    plugin: Plugins = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the jobs and what is cached, and estimate the time; run nothing.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Run the jobs again, even if they are cached.")] = False,
    pdb: Annotated[bool, typer.Option("--pdb", help="Run in this process, and debug each job that raises.")] = False,
) -> None:
    """Run benchmarks and compare the methods.

    A SPEC is NAME or NAME:key=value,key=[a,b]. Finished work is reused, so the same command resumes a run.
    """
    from causalbench.cli.progress import show_progress
    from causalbench.engine.placement import Placement
    from causalbench.engine.run import Run
    from causalbench.registry.jobs import Request
    from causalbench.report.terminal import print_summary
    from causalbench.report.write import require_room_for_page, write_page

    request = Request(benchmarks, dataset, method, seeds, protocol, transform, tune, tune_on, tune_seeds)
    work = Run(request, out, Placement(workers, address, device), timeout, registry, plugin or (), force, pdb)
    if dry_run:
        _print_preview(work)
        return
    require_room_for_page(work.store)
    try:
        with show_progress(with_bar=not pdb) as on_progress:
            rows = work.finish(on_progress)
    except KeyboardInterrupt:
        rest = "the other jobs keep their earlier results" if force else "the same command resumes"
        notify(f"Interrupted. Finished work is kept in {out}, and {rest}.")
        raise
    print_summary(work.store, rows, results)
    notify(f"Results: {out / 'results.csv'}")
    notify(f"Report: {write_page(work.store)}")
    if any(row.failed for row in rows):
        notify(f"Tracebacks and output: causalbench logs {shlex.quote(str(out))} --failed")
        raise typer.Exit(1)


def _print_preview(work: "Run") -> None:
    from causalbench.engine.estimate import estimate
    from causalbench.registry.jobs import spec_text
    from causalbench.store.shipped import Shipped

    preview = work.preview()
    for job, state in preview:
        dataset, method = spec_text(job.dataset, *job.transforms), spec_text(job.method)
        parts = [job.benchmark, dataset, method, job.protocol, f"seed {job.seed}"]
        typer.echo(printable(f"{state}: {'  '.join(filter(None, parts))}"))
    counts = Counter(state for _, state in preview)
    typer.echo(f"{len(preview)} jobs: " + "; ".join(f"{count} {state}" for state, count in counts.items()))
    waiting = [job for job, state in preview if not state.endswith(("cached", "unavailable"))]
    for sentence in estimate(waiting, work.store.rows() + work.store.trials(), Shipped().rows()):
        notify(sentence)
