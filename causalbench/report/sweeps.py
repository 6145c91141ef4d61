"""Finding the numeric option that a benchmark varies, in its cases, its transforms or its methods."""

from collections.abc import Collection, Iterable, Iterator

from causalbench.plugin.spec import THEN, format_options, parse_options, split_chain
from causalbench.report.labels import Variant, by_name, grouped

MIN_VALUES = 3

Sweep = dict[Variant, list[tuple[float, Variant]]]
"""For each setting of the other options: the option's values in rising order, each with its variant."""
Panels = dict[str, list[tuple[float, list[Variant]]]]
"""Likewise by title, with all the cases that have each value."""


def case_sweeps(cases: Collection[Variant]) -> Iterator[tuple[str, bool, Panels]]:
    """Each swept option, whether it is a transform's, and its panels."""
    under = grouped((case for case in cases if case.transform), transform_of)
    for members in ({case: [case] for case in cases}, under):
        for option, sweep in find_sweeps(members).items():
            panels = {rest.spec: [(x, members[one]) for x, one in points] for rest, points in sweep.items()}
            yield option, members is under, panels


def transform_of(case: Variant) -> Variant:
    """A case's transforms under one name, with the options of the last, which is the one that a grid varies."""
    *earlier, last = split_chain(case.transform)
    name, _, options = last.partition(":")
    return Variant(THEN.join([*earlier, name]), options)


def find_sweeps(variants: Iterable[Variant]) -> dict[str, Sweep]:
    """By option. Of several that vary under one name, the one with the most values is swept."""
    sweeps: dict[str, Sweep] = {}
    for family in by_name(variants).values():
        options = [parse_options(variant.options) for variant in family]
        numbers: dict[str, set[float]] = {}
        for one in options:
            for key, value in one.items():
                if type(value) in (int, float):
                    numbers.setdefault(key, set()).add(value)
        option = max(numbers, key=lambda key: len(numbers[key]), default="")
        if len(numbers.get(option, ())) < MIN_VALUES:
            continue
        lines: Sweep = {}
        for variant, one in zip(family, options, strict=True):
            if type(value := one.pop(option, None)) in (int, float):
                lines.setdefault(variant._replace(options=format_options(one)), []).append((value, variant))
        if swept := {rest: sorted(points) for rest, points in lines.items() if len(points) > 1}:
            sweeps.setdefault(option, {}).update(swept)
    return sweeps
