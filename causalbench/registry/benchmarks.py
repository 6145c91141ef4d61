"""Reading registry files."""

import tomllib
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import pydantic

from causalbench.errors import InputError, unknown
from causalbench.plugin.catalog import Catalog
from causalbench.plugin.component import Kind
from causalbench.plugin.dataset import Protocol
from causalbench.plugin.external import External

MAX_BUDGET = 10_000

Seed = Annotated[int, pydantic.Field(ge=0, lt=2**63, strict=True)]
Grid = dict[str, Annotated[list[Any], pydantic.Field(min_length=1)]]


class _Table(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        return table


class Entry(_Table):
    """A SPEC, run once for each combination of the values in `grid`."""

    name: str
    grid: Grid = {}


class _Count(_Table):
    count: Annotated[int, pydantic.Field(ge=1, le=1_000_000, strict=True)]


def _counted(seeds: Any, as_list: pydantic.ValidatorFunctionWrapHandler) -> Any:
    """A count stays a range, which takes no memory until its benchmark runs."""
    return range(_Count.model_validate(seeds).count) if isinstance(seeds, dict) else as_list(seeds)


def _named(entry: Any) -> Any:
    return {"name": entry} if isinstance(entry, str) else entry


Seeds = Annotated[list[Seed], pydantic.Field(min_length=1), pydantic.WrapValidator(_counted)]
Entries = list[Annotated[Entry, pydantic.BeforeValidator(_named)]]


class DatasetEntry(Entry):
    """Its seeds and transforms stand in place of the benchmark's."""

    seeds: Seeds | None = None
    transforms: Entries | None = None


DatasetEntries = list[Annotated[DatasetEntry, pydantic.BeforeValidator(_named)]]


class Tuning(_Table):
    budget: Annotated[int, pydantic.Field(ge=0, le=MAX_BUDGET, strict=True)] = 0
    """The settings that each method may try. With 0, the rest applies only to a run that gives a budget."""
    datasets: DatasetEntries = []
    seeds: Seeds | None = None
    metric: str = ""
    spaces: dict[str, dict[str, Any]] = {}
    """By a method's name, in place of the space that it declares."""


class Published(_Table):
    source: str
    method: str
    metric: str
    values: dict[str, float]
    dataset: str = ""
    protocol: str = ""
    """One of ours for a learner, or a few words on how the figure was reached."""


class Benchmark(_Table):
    description: str = ""
    datasets: DatasetEntries = pydantic.Field(min_length=1)
    methods: Entries = pydantic.Field(min_length=1)
    transforms: Entries = []
    """Each is laid separately over every series data set."""
    seeds: Seeds = [0]
    metrics: list[str] = []
    by_case: bool = False
    """Show every metric and the time for each case, and intervals over the cases in the terminal too."""
    count_refusals: bool = False
    """In means, a series that a method declines counts as one in which it found no edge."""
    protocols: list[Protocol] = []
    published: list[Published] = []
    tuning: Tuning = Tuning()
    suites: list[str] = []
    """Each is a name that stands for all the benchmarks that list it."""


class Command(_Table):
    run: list[str] = pydantic.Field(min_length=1)
    files: list[str] = []
    kind: Kind = "series"
    description: str = ""
    options: dict[Annotated[str, pydantic.Field(pattern=r"^[a-z]\w*$")], bool | int | float | str] = {}
    """Their defaults. `{name}` in an argument stands for an option's value."""
    search_space: dict[str, Any] = {}


class _Registry(_Table):
    benchmarks: dict[str, Benchmark] = {}
    commands: dict[str, Command] = {}


def read_registry(path: Path, catalog: Catalog) -> dict[str, Benchmark]:
    """The file's benchmarks. Its commands become methods of the catalog."""
    registry = _parsed(path)
    for name, command in registry.commands.items():
        catalog.add_external(External.gather(name, path.parent, **command.model_dump()))
    return registry.benchmarks


def _parsed(path: Path) -> _Registry:
    try:
        return _Registry.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(f"cannot read the registry {path}: {error.strerror}") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}") from None
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "the top level"
        raise InputError(f"{path}, at {where}: {problem['msg'].removeprefix('Value error, ')}") from None


def load_benchmarks(catalog: Catalog, own_registry: str | Path | None = None) -> dict[str, Benchmark]:
    """The built-in benchmarks, those of plugins, and those in the user's file, which replace any of the same name."""
    packaged = Path(__file__).with_name("registry.toml")
    benchmarks = read_registry(packaged if packaged.exists() else Path(__file__).parents[2] / "registry.toml", catalog)
    for path in catalog.registries:
        try:
            added = read_registry(path, catalog)
        except InputError as error:
            warnings.warn(f"a plugin's benchmarks are left out: {error}", stacklevel=2)
            continue
        for name in added.keys() & benchmarks.keys():
            warnings.warn(f"{path} takes the benchmark name {name!r}, which is in use; rename it", stacklevel=2)
        benchmarks |= {name: benchmark for name, benchmark in added.items() if name not in benchmarks}
    return benchmarks | (read_registry(Path(own_registry), catalog) if own_registry else {})


def suites_of(benchmarks: Mapping[str, Benchmark]) -> dict[str, list[str]]:
    suites: dict[str, list[str]] = {}
    for name, benchmark in benchmarks.items():
        for suite in benchmark.suites:
            suites.setdefault(suite, []).append(name)
    return suites
