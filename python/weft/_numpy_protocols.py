"""NumPy's own functions, given Weft's arrays: on the device if Weft can, and else on the host."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from weft._arguments import Array
from weft._transfer import on_host

#: What Weft raises, before it has written anything, for arguments that only NumPy takes.
_REFUSALS = (TypeError, ValueError, OverflowError)


def _counterpart(function: Any, module: str) -> Any:
    """Returns Weft's function with the name of one of NumPy's, or None."""
    package, _, part = module.partition(".")
    name = function.__name__
    if package != "numpy" or getattr(sys.modules[module], name, None) is not function:
        return None
    weft = sys.modules["weft"]
    if not part:
        own = getattr(weft, name, None)
        return None if own is function else own
    return getattr(getattr(weft, part), name, None) if part in ("fft", "linalg") else None


def _is_subclass(kind: type) -> bool:
    """Such an array, as a masked one, has a meaning that Weft would lose."""
    return issubclass(kind, np.ndarray) and kind is not np.ndarray


def run_ufunc(ufunc: np.ufunc, method: str, inputs: Any, options: dict[str, Any]) -> Any:
    """Answers `__array_ufunc__`."""
    outputs = options.get("out", ())
    written = inputs[:1] if method == "at" else outputs
    own = (
        getattr(_counterpart(ufunc, "numpy"), method, None) if hasattr(np, ufunc.__name__) else None
    )
    is_plain = not any(_is_subclass(type(each)) for each in inputs)
    if own is not None and is_plain and all(isinstance(each, Array) for each in written):
        given = options | {"out": outputs[0]} if outputs else options
        # With a Weft array to write, the host is no way out.
        with contextlib.suppress(*(() if written else _REFUSALS)):
            return own(*inputs, **given)
    if any(isinstance(each, Array) for each in written):
        return NotImplemented  # NumPy would write to a copy.
    return getattr(ufunc, method)(
        *map(on_host, inputs), **{key: on_host(value) for key, value in options.items()}
    )


def run_function(function: Any, types: Iterable[type], arguments: Any, options: Any) -> Any:
    """Answers `__array_function__`."""
    others = [each for each in types if not issubclass(each, Array)]
    if not all(issubclass(each, np.ndarray) for each in others):
        return NotImplemented
    own = _counterpart(function, function.__module__)
    if own is not None and not any(map(_is_subclass, others)):
        # NumPy's functions pass their own marker on, for an option that they were not given.
        given = {key: x for key, x in options.items() if type(x).__name__ != "_NoValueType"}
        with contextlib.suppress(*_REFUSALS):
            result = own(*arguments, **given)
            return tuple(result) if function in (np.meshgrid, np.broadcast_arrays) else result
    return np.empty(0).__array_function__(function, (np.ndarray,), arguments, options)
