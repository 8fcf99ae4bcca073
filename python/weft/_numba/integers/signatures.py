"""What inference tells the lowering about a call."""

from collections.abc import Sequence
from typing import Any

from numba.core import typing


class Operation(typing.Signature):
    """If it `wraps`, it keeps the low bits as NumPy does, while its operands fit in its type."""

    def __init__(
        self,
        name: str,
        result: Any,
        args: Sequence[Any],
        wraps: bool = False,
        is_numpys: bool = False,
    ) -> None:
        super().__init__(result, tuple(args), None)
        self.name, self.wraps, self.is_numpys = name, wraps, is_numpys

    def taking(self, args: Sequence[Any]) -> "Operation":
        return Operation(self.name, self.return_type, args, self.wraps, self.is_numpys)


class Narrowing(typing.Signature):
    """A call of Numba's, whose arguments must fit in the types that it takes."""


class Delegation(typing.Signature):
    """A call that goes to the stand-in whose type is `callee`."""

    def __init__(self, callee: Any, call: Any) -> None:
        super().__init__(call.return_type, call.args, None)
        self.callee, self.call = callee, call


class Marking(typing.Signature):
    """A `call` of Numba's, whose result gets marks that its own signature must not have."""

    def __init__(self, call: Any, result: Any) -> None:
        super().__init__(result, call.args, call.recvr, call.pysig)
        self.call = call
