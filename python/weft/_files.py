"""NumPy's files."""

from __future__ import annotations

from typing import Any

import numpy as np

from weft._arguments import Array, DeviceLike, Operand
from weft._transfer import asarray


def _on_host(x: Operand) -> Any:
    host = np.asarray(x)
    if host.dtype.name == "bfloat16":
        raise TypeError("a .npy file cannot name bfloat16. Save astype(float32), or pickle it.")
    return host


def save(file: Any, arr: Operand) -> None:
    """Waits, and writes a `.npy` file."""
    np.save(file, _on_host(arr), allow_pickle=False)


def savez(file: Any, *arrays: Operand, **named: Operand) -> None:
    """Waits, and writes a `.npz` file."""
    np.savez(file, *map(_on_host, arrays), **{name: _on_host(x) for name, x in named.items()})


def load(file: Any, *, device: DeviceLike = None) -> Array | dict[str, Array]:
    """Returns the array in a `.npy` file, or those of a `.npz` file by name. It runs no pickle."""
    stored = np.load(file, allow_pickle=False)
    if isinstance(stored, np.ndarray):
        return asarray(stored, device=device)
    with stored:
        return {name: asarray(stored[name], device=device) for name in stored}
