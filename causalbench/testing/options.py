"""The trip that options make to a worker."""

from causalbench.errors import describe
from causalbench.plugin.component import Component, given_options
from causalbench.testing.check import CheckFailed

FIX = (
    "workers never get the instance, but rebuild it from its options as JSON; give each option a plain type, "
    "and let validators leave a valid value as it is"
)


def require_portable(component: Component) -> None:
    try:
        sent = given_options(component)
        arrived = type(component)(**sent).options
        same = arrived == component.options
    except Exception as error:
        raise CheckFailed(f"the options cannot be sent to a worker: {describe(error)}", FIX) from None
    if not same:
        raise CheckFailed(f"the options {component.options} reach a worker as {arrived}", FIX)
