"""All that the package offers."""

import weft.fft
import weft.linalg
import weft.random
import weft.sparse  # noqa: F401
from weft import _namespace, fft, linalg, random, sparse
from weft._core import (
    CompileError,
    Device,
    DeviceLost,
    DeviceUnavailable,
    Error,
    Event,
    Graph,
    KernelError,
    OutOfMemory,
    Region,
    Stream,
    UsageError,
    capture,
    current_stream,
    default_device,
    device,
    devices,
    for_each,
    launch,
    synchronize,
    unavailable_backends,
)
from weft._in_kernel import (
    Item,
    Random,
    Subgroup,
    atomic_add,
    atomic_and,
    atomic_compare_exchange,
    atomic_exchange,
    atomic_max,
    atomic_min,
    atomic_or,
    atomic_sub,
    atomic_xor,
    fence,
    private_array,
)
from weft._interop import from_dlpack
from weft._kernel import Grid, Kernel, KernelTypeError, kernel
from weft._namespace import *
from weft._vectorize import vectorize

# fmt: off
__all__ = [
    "CompileError", "Device", "DeviceLost", "DeviceUnavailable", "Error", "Event", "Graph", "Grid",
    "Item", "Kernel", "KernelError", "KernelTypeError", "OutOfMemory", "Random", "Region", "Stream",
    "Subgroup", "UsageError", "atomic_add", "atomic_and", "atomic_compare_exchange",
    "atomic_exchange", "atomic_max", "atomic_min", "atomic_or", "atomic_sub", "atomic_xor",
    "capture", "current_stream", "default_device", "device", "devices", "fence", "fft", "for_each",
    "from_dlpack", "kernel", "launch", "linalg", "private_array", "random", "sparse", "synchronize",
    "unavailable_backends", "vectorize",
]
# fmt: on
__all__ += _namespace.__all__
