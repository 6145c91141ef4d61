"""The command that trains the judge. It is a job of the engine, so that its units spread over Ray's actors."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

import causalbench as cb

_SHARD = 100


class Training(cb.SeriesMethod):
    """First the evidence about the systems, a file for each hundred, and then a file for each network."""

    name = "train-judge"

    class Options(cb.Options):
        folder: str
        systems: int
        glances: int
        small: int
        networks: int
        epochs: int

    def shards(self) -> dict[Path, range]:
        from causalbench_ciln.judge_training.corpus import FIRST_GLANCED, FIRST_SMALL, FIRST_TESTED

        counts = {FIRST_TESTED: self.options.systems, FIRST_GLANCED: self.options.glances}
        counts[FIRST_SMALL] = self.options.small
        kinds = [range(first, first + count) for first, count in counts.items()]
        parts = (seeds[start : start + _SHARD] for seeds in kinds for start in range(0, len(seeds), _SHARD))
        return {Path(self.options.folder, f"systems-{part[0]}-{part[-1]}.npz"): part for part in parts}

    def networks(self) -> list[Path]:
        name = f"network-{self.options.systems}-{self.options.glances}-{self.options.small}-{self.options.epochs}"
        return [Path(self.options.folder, f"{name}-{number}.npz") for number in range(self.options.networks)]

    def split(self, series: cb.Series, stages: Sequence[Sequence[cb.Part]], context: cb.Context) -> list[cb.Unit]:
        files = [list(self.shards()), self.networks(), []][len(stages)]
        return [cb.Unit({"file": str(file)}) for file in files]

    def work(self, series: cb.Series, unit: cb.Unit, context: cb.Context) -> dict[str, np.ndarray]:
        from causalbench_ciln.judge_training import corpus

        file = Path(unit.inputs["file"])
        if file.exists():
            return {}
        if file in self.shards():
            corpus.write_shard(file, self.shards()[file])
        else:
            from causalbench_ciln.judge_training.learning import learn

            examples = [example for shard in self.shards() for example in corpus.read_shard(shard)]
            corpus.write_arrays(file, learn(examples, self.options.epochs, seed=self.networks().index(file)))
        return {}

    def combine(self, series: cb.Series, stages: Sequence[Sequence[cb.Part]], context: cb.Context) -> cb.Graph:
        return cb.Graph(np.zeros((series.n_variables,) * 2))


def train_judge(
    out: Annotated[Path, typer.Argument(help="A folder that every worker can reach. Its finished files are reused.")],
    systems: Annotated[int, typer.Option(min=1, max=10**6, help="Simulated recordings to learn from.")] = 6500,
    glances: Annotated[int, typer.Option(min=0, help="More, seen only through the quick views.")] = 11000,
    small: Annotated[int, typer.Option(min=0, help="More, of few series, which are quick to test.")] = 12000,
    networks: Annotated[int, typer.Option(min=1, help="Networks whose log odds are averaged.")] = 4,
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the recordings.")] = 10,
    workers: Annotated[int | None, typer.Option(min=0, help="Ray actors; 0 stays in this process.")] = None,
    address: Annotated[str | None, typer.Option(help="A Ray cluster to join.")] = None,
) -> None:
    """Train the judge of ciln-plus on simulations, and write OUT/weights.npz."""
    import tempfile

    from causalbench_ciln.judge import shipped
    from causalbench_ciln.judge_training import corpus

    out.mkdir(parents=True, exist_ok=True)
    training = Training(
        folder=str(out.resolve()), systems=systems, glances=glances, small=small, networks=networks, epochs=epochs
    )
    with tempfile.TemporaryDirectory() as results:
        no_data = cb.Case(cb.Series(np.eye(2)))
        table = cb.run(methods=[training], datasets=[no_data], out=results, workers=workers, address=address)
    if table.status[0] != "ok":
        raise cb.MethodError(f"training stopped: {table.reason[0]}; the same command resumes it")
    sample = corpus.summary(corpus.sample())
    shipped.save(out / "weights.npz", [dict(np.load(file)) for file in training.networks()], sample)
    print(f"Wrote {out / 'weights.npz'}. To use it, copy it over {shipped.WEIGHTS}.")
