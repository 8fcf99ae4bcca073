"""From Numba's errors, which are long, to one that says what is wrong and on which line."""

import linecache
import re
from collections.abc import Sequence
from typing import Any, NoReturn

from numba.core import errors

ALLOCATES = "it allocates, as arrays, lists and text do. Use weft.private_array, or an argument"
FOR_ARRAYS = (
    "it calls weft.{}, which is for whole arrays. On numbers, use Python's own functions, math or "
    "NumPy"
)


def refuse(reason: str, loc: Any = None) -> NoReturn:
    """The marks let `reason_in` find these words among those that Numba wraps around them."""
    raise errors.TypingError(f"«{reason}»", loc=loc)


def reason_in(error: BaseException) -> str:
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    if ours := re.search("«(.*?)»", text):
        return ours[1]
    if "NRT required" in text:
        return ALLOCATES
    text = re.sub(r"Failed in \w+ mode pipeline.*", "", text)
    text = re.split(r"There are \d+ candidate|During:|File \"|Raised from", text)[0]
    return " ".join(text.replace(">>>", "").split()).rstrip(".") or type(error).__name__


def describe(failures: Sequence[tuple[BaseException, Any]]) -> tuple[str, str]:
    """The reason and the place, from each function's error and position, in the order raised.

    A callee fails before its caller. Numba tries several ways to type a call, so a failure counts
    only if the last one quotes it.
    """
    last = reason_in(failures[-1][0])
    chain = [
        (error, loc)
        for error, loc in failures[:-1]
        if f"line {loc.line}" in str(failures[-1][0]) or reason_in(error) == last
    ][:1] + [failures[-1]]
    place = ""
    for _, loc in reversed(chain):
        source = linecache.getline(loc.filename, loc.line).strip()
        place += f'\n    File "{loc.filename}", line {loc.line}' + f"\n      {source}".rstrip()
    return reason_in(chain[0][0]), place
