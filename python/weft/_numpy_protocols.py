"""NumPy's own functions, given Weft's arrays: on the device if Weft can, and else on the host."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from weft._arguments import Array
from weft._transfer import to_numpy

#: What Weft raises, before it has written anything, for arguments that only NumPy takes.
_REFUSALS = (TypeError, ValueError)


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


def _on_host(value: Any) -> Any:
    return to_numpy(value) if isinstance(value, Array) else value


def run_ufunc(ufunc: np.ufunc, method: str, inputs: Any, options: dict[str, Any]) -> Any:
    """Answers `__array_ufunc__`."""
    outputs = options.get("out", ())
    written = inputs[:1] if method == "at" else outputs
    own = (
        getattr(_counterpart(ufunc, "numpy"), method, None) if hasattr(np, ufunc.__name__) else None
    )
    if own is not None and all(isinstance(each, Array) for each in written):
        given = options | {"out": outputs[0]} if outputs else options
        # With a Weft array to write, the host is no way out.
        with contextlib.suppress(*(() if written else _REFUSALS)):
            return own(*inputs, **given)
    if any(isinstance(each, Array) for each in written):
        return NotImplemented  # NumPy would write to a copy.
    return getattr(ufunc, method)(
        *map(_on_host, inputs), **{key: _on_host(value) for key, value in options.items()}
    )


def run_function(function: Any, types: Iterable[type], arguments: Any, options: Any) -> Any:
    """Answers `__array_function__`."""
    others = [each for each in types if not issubclass(each, Array)]
    if not all(issubclass(each, np.ndarray) for each in others):
        return NotImplemented
    own = _counterpart(function, function.__module__)
    # A subclass, such as a masked array, has a meaning that Weft would lose.
    if own is not None and all(each is np.ndarray for each in others):
        with contextlib.suppress(*_REFUSALS):
            return own(*arguments, **options)
    return np.empty(0).__array_function__(function, (np.ndarray,), arguments, options)
