"""What methods, data sets and transforms have in common: a name, typed options and requirements."""

import copy
import importlib.util
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, TypeVar

import pydantic

from causalbench.errors import InputError, locate, unknown

Kind = Literal["series", "pairs"]


class Options(pydantic.BaseModel):
    """Typed options with defaults. A docstring under a field is its help text."""

    model_config = pydantic.ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )


class AdjustOptions(Options):
    """The options of a series method for which the harness allows for cycles, trends and other flaws in the data."""

    adjust: str | tuple[str, ...] = "auto"
    """Allow for each flaw that the data show (auto), for none, or for those of a list of kinds."""

    @pydantic.field_validator("adjust")
    @classmethod
    def _known_kinds(cls, value: str | tuple[str, ...]) -> str | tuple[str, ...]:
        from causalbench.toolkit.prepare.kinds import checked_kinds

        checked_kinds(value)
        return value


class Component:
    """The first paragraph of the docstring is shown by `list`, and all of it by `info`."""

    name: ClassVar[str]
    kind: ClassVar[Kind]
    noun: ClassVar[str]
    """What messages call it: "method", "data set" or "transform"."""
    citation: ClassVar[str] = ""
    requires: ClassVar[tuple[str, ...]] = ()
    """Heavy or optional modules that the work imports. They are loaded before its clock starts."""
    install: ClassVar[str] = ""
    """The command that installs them, shown where one is missing."""

    class Options(Options):
        pass

    options: Any
    _place: int | None = None
    """If it was made from an object that the user gave: that object's place in the catalog."""

    def __init__(self, /, **options: Any) -> None:
        try:
            vars(self)["options"] = self.Options(**options)  # Also on a frozen dataclass.
        except pydantic.ValidationError as error:
            raise self._explain(error) from None

    def _explain(self, error: pydantic.ValidationError) -> InputError:
        name = getattr(self, "name", type(self).__name__)
        problems = error.errors()
        where = problems[0]["loc"][:1]
        if problems[0]["type"] == "extra_forbidden":
            return unknown(f"{name} option", str(where[0]), self.Options.model_fields)
        # An option with a union type fails once for each alternative.
        messages = (one["msg"].removeprefix("Value error, ") for one in problems if one["loc"][:1] == where)
        needs = " or ".join(dict.fromkeys(message[:1].lower() + message[1:] for message in messages))
        if not where:
            return InputError(f"{name}: {needs}")
        if problems[0]["type"] == "missing":
            return InputError(f"{name} needs the option {where[0]!r}; write {name}:{where[0]}=VALUE")
        return InputError(f"{name} option {where[0]}={problems[0]['input']!r}: {needs}")

    @classmethod
    def unavailable(cls) -> str | None:
        """Why this cannot run here, or None if it can."""
        for module in cls.requires:
            package = module.partition(".")[0]
            if importlib.util.find_spec(package) is None:
                return f"needs the package {package}; install it with: {cls.install or f'pip install {package}'}"
        return None


def given_options(component: Component) -> dict[str, Any]:
    """The options that were given, as JSON values, in the order of their declaration."""
    return dict(component.options.model_dump(mode="json", exclude_unset=True))


Built = TypeVar("Built", bound=Component)


def build(source: type[Built] | Built, options: Mapping[str, Any], name: str = "") -> Built:
    """An instance of a class, or a copy of a user's instance with all its attributes, that has these options.

    The options can be sent to a worker. A fault in the plugin's own code is reported by name.
    """
    name = name or source.name
    try:
        component = source(**options) if isinstance(source, type) else copy.deepcopy(source)
        if getattr(component, "name", None) != name:
            vars(component)["name"] = name
        if not isinstance(source, type):
            # A dataclass, or a class with its own __init__, may never have set any options.
            own = given_options(component) if hasattr(component, "options") else {}
            if not hasattr(component, "options") or {**own, **options} != own:
                Component.__init__(component, **{**own, **options})
        component.options.model_dump(mode="json")
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{name} cannot be set up from its options: {locate(error)}") from error
    return component
