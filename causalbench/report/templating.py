"""The templates that both pages are made from. They escape users' text, and hold their images as data."""

import base64

import jinja2

from causalbench.text import printable

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("causalbench.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: printable(value) if type(value) is str and not value.isprintable() else value,
)


def data_url(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


TEMPLATES.filters["data_url"] = data_url
