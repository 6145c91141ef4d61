"""The digest that names stored work, tells one code from another, and seeds random streams."""

import hashlib
import json
from typing import Any

import numpy as np

from causalbench.errors import InputError


def digest(*values: Any) -> str:
    """Of JSON values, bytes and arrays. Stored checksums and every seeded result depend on it staying as it is."""
    return hashlib.sha256(_as_json(values).encode()).hexdigest()[:32]


def _stand_in(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return [value.dtype.str, value.shape, value.tobytes()]
    raise InputError(f"found a {type(value).__name__} where only JSON values and NumPy arrays can be stored")


_as_json = json.JSONEncoder(sort_keys=True, default=_stand_in).encode
