"""What a results folder says about each job and benchmark."""

from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any, Literal

from causalbench.plugin.metric import IDENTITY
from causalbench.plugin.spec import THEN, format_spec

Status = Literal["ok", "failed", "timeout", "skipped"]
_identity_fields = attrgetter(*IDENTITY)


@dataclass(frozen=True)
class Row:
    """The latest outcome of one job. `case` and `options` are the options given, as in a SPEC."""

    benchmark: str
    dataset: str
    case: str
    method: str
    options: str
    protocol: str
    seed: int
    status: Status
    reason: str
    seconds: float
    kind: str
    position: int
    """Its place among the benchmark's jobs, for ordering."""
    metrics: dict[str, float] = field(default_factory=dict)
    case_key: str = ""
    job_key: str = ""
    environment: dict[str, str] = field(default_factory=dict)
    """The hardware and library versions of the process that finished the job."""
    transform: str = ""
    """The SPECs of the transforms that altered the data set, if any."""
    real: bool = False
    """Whether the data set says that it was measured."""
    details: dict[str, Any] = field(default_factory=dict)
    """What the method says of its fit."""
    tuning: str = ""
    """How the options in `chosen` were found, if the method was tuned."""
    chosen: str = ""
    without_edges: dict[str, float] = field(default_factory=dict)
    """If the method declined a series: the metrics of a graph without edges, for benchmarks that count refusals."""
    codes: dict[str, str] = field(default_factory=dict)
    """A digest of each thing that made the row, under a name such as "method granger". Release 0.2 wrote none."""
    started: float = field(default=0.0, repr=False, compare=False)
    """When the run that wrote the row began, in seconds since 1970."""
    log: str = ""
    """The key of what the job printed."""
    shipped: bool = False
    """Whether it came with the package, and so from another machine."""

    @property
    def failed(self) -> bool:
        return self.status in ("failed", "timeout")

    @property
    def place(self) -> tuple[str, str, str, int]:
        """What names its data."""
        return self.dataset, self.case, self.transform, self.seed

    @property
    def method_spec(self) -> str:
        return format_spec(self.method, self.options)

    @property
    def label(self) -> str:
        data = THEN.join(filter(None, [format_spec(self.dataset, self.case), self.transform]))
        return ", ".join(filter(None, [f"{self.method_spec} on {data}", self.protocol, f"seed {self.seed}"]))

    @property
    def code(self) -> str:
        """The digest of the method's code, and of the methods that it uses."""
        return "+".join(code for name, code in self.codes.items() if name.startswith("method "))

    @property
    def identity(self) -> tuple[Any, ...]:
        """A row without a transform or tuning has the identity, and so the file, that every version gives it."""
        return (*_identity_fields(self), *filter(None, [self.transform, bool(self.tuning)]))


@dataclass(frozen=True)
class PublishedFigure:
    """`method` is one of ours, in which case `options` narrows which rows it stands beside, or any other label."""

    source: str
    dataset: str
    case: str
    method: str
    options: str
    metric: str
    value: float
    protocol: str = ""


@dataclass(frozen=True)
class BenchmarkInfo:
    name: str
    description: str
    metrics: list[str]
    """The metrics to show, the leading one first. Rows hold every metric that is defined for them."""
    lower_is_better: list[str]
    published: list[PublishedFigure]
    listed: list[list[str]] = field(default_factory=list)
    """The method, options and protocol of the registry's own entries, those of the latest run first."""
    cases: list[list[str]] = field(default_factory=list)
    """The data set, options and transforms of the registry's own cases. Empty if they are not known."""
    retired: list[list[str]] = field(default_factory=list)
    """Those that the registry once listed and no longer does. Reports leave their rows out."""
    by_case: bool = False
    count_refusals: bool = False

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "BenchmarkInfo":
        return replace(cls(**fields), published=[PublishedFigure(**one) for one in fields["published"]])
