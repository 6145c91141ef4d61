"""Short names for the methods and cases of one benchmark."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple, TypeVar

from causalbench.plugin.spec import THEN, WRAPPED, format_options, format_spec, parse_options
from causalbench.store.rows import Row

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


class Variant(NamedTuple):
    """A method with its options and protocol, or a data set with its options and transforms."""

    name: str
    options: str
    protocol: str = ""
    transform: str = ""
    tuned: bool = False

    @property
    def spec(self) -> str:
        return THEN.join(filter(None, [format_spec(self.name, self.options), self.transform]))


def method_of(row: Row) -> Variant:
    return Variant(row.method, row.options, row.protocol, tuned=bool(row.tuning))


def case_of(row: Row) -> Variant:
    return Variant(row.dataset, row.case, transform=row.transform)


def reads_labels(method: Variant) -> bool:
    return method.protocol not in ("", "no-labels")


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def by_name(
    variants: Iterable[Variant], name: Callable[[Variant], str] = attrgetter("name")
) -> dict[str, list[Variant]]:
    return grouped(dict.fromkeys(variants), name)


def telling_options(family: Sequence[Variant]) -> list[str]:
    """Each variant's options, without those that the whole family shares."""
    options = [parse_options(variant.options) for variant in family]
    shared = {key for key, value in options[0].items() if all(key in one and one[key] == value for one in options)}
    shared.discard(WRAPPED)  # A wrapper's name says little without it.
    return [format_options({key: value for key, value in one.items() if key not in shared}) for one in options]


def family_name(method: Variant) -> str:
    """A method that wraps another has a name for each."""
    wrapped = parse_options(method.options).get(WRAPPED)
    return f"{method.name}:{WRAPPED}={wrapped.partition(':')[0]}" if isinstance(wrapped, str) else method.name


def short_labels(variants: Iterable[Variant]) -> dict[Variant, str]:
    """Each name with what tells it from the others. Tuning, and a protocol that reads labels, are always named."""
    labels = {}
    for family in by_name(variants).values():
        learns = any(map(reads_labels, family))
        for variant, options in zip(family, telling_options(family), strict=True):
            remarks = ", ".join([variant.protocol] * learns + ["tuned"] * variant.tuned)
            labels[variant] = variant._replace(options=options).spec + (f" ({remarks})" if remarks else "")
    return labels


def case_labels(cases: Iterable[Variant]) -> dict[Variant, str]:
    """As `short_labels`, but cases of a single data set go by their options and transforms alone."""
    labels = short_labels(cases)
    if len(by_name(labels)) > 1:
        return labels
    return {case: label.removeprefix(f"{case.name}:").removeprefix(case.name + THEN) for case, label in labels.items()}
