"""What an author asks of a report: which methods, in what order, under what names, and against which."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from causalbench.errors import InputError, unknown
from causalbench.plugin.spec import parse_options, parse_spec
from causalbench.report.labels import Variant, method_of
from causalbench.store.rows import Row

_AS, _LATEX = " as ", "latex:"


@dataclass(frozen=True)
class Pick:
    spec: str
    label: str = ""
    is_latex: bool = False

    @classmethod
    def parse(cls, text: str) -> "Pick":
        spec, _, label = text.partition(_AS)
        return cls(spec.strip(), label.strip().removeprefix(_LATEX).strip(), label.strip().startswith(_LATEX))

    def is_exactly(self, method: Variant) -> bool:
        return parse_spec(self.spec) == (method.name, parse_options(method.options))

    def among(self, methods: Collection[Variant]) -> list[Variant]:
        """Those with exactly these options, or else those that have more."""
        name, options = parse_spec(self.spec)
        wider = [one for one in methods if one.name == name and options.items() <= parse_options(one.options).items()]
        return list(filter(self.is_exactly, wider)) or wider


@dataclass(frozen=True)
class View:
    methods: tuple[Pick, ...] = ()
    """If any, only these are shown, in this order."""
    against: Pick | None = None
    """The method that gaps are measured from, in place of the best."""
    metrics: tuple[str, ...] = ()
    added_metrics: tuple[str, ...] = ()
    """Shown after a benchmark's own."""
    headings: tuple[Pick, ...] = ()
    """For metrics and benchmarks in the paper's table."""
    digits: int = 3

    @property
    def latex(self) -> list[str]:
        """The labels that the author has marked as LaTeX."""
        return [pick.label for pick in (*self.methods, *self.headings) if pick.is_latex and pick.label]

    def heading(self, name: str) -> str:
        return next((pick.label for pick in self.headings if pick.spec == name and pick.label), name)

    def picked(self, methods: Collection[Variant]) -> dict[Variant, Pick]:
        """In the author's order. A method that two picks fit goes with the one that spells it out."""
        found = [(method, pick) for pick in self.methods for method in pick.among(methods)]
        spelled = {method for method, pick in found if pick.is_exactly(method)}
        return {method: pick for method, pick in found if pick.is_exactly(method) or method not in spelled}

    def shown(self, rows: Sequence[Row]) -> list[Row]:
        """Of one benchmark's rows."""
        picked = self.picked(dict.fromkeys(map(method_of, rows)))
        return [row for row in rows if method_of(row) in picked or not self.methods]

    def require_in(self, rows: Sequence[Row]) -> None:
        methods = dict.fromkeys(map(method_of, rows))
        for pick in filter(None, [*self.methods, self.against]):
            if not pick.among(methods):
                raise unknown("method in these results,", pick.spec, {method.spec for method in methods})
        if self.against and self.methods and not self.against.among(self.picked(methods)):
            raise InputError(f"--against names {self.against.spec}, which is not shown; add it with --method")
        measured = {name for row in rows for name in row.metrics}
        for metric in self.metrics:
            if metric not in measured:
                raise unknown("metric in these results,", metric, measured)


WHOLE = View()
"""Every method, best first, with each benchmark's own metrics."""
