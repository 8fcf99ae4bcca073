"""Seeded expressions give what the interpreter gives, on Python's ints or on NumPy's, or fail."""

import ast
import functools
import itertools
import math
import random
import re

import numpy as np
import pytest
from numpy_peer import THOROUGH, quietly

import weft

#: How a kernel reads an operand of each kind from a uint64, and NumPy's type for it.
KINDS = {
    **{
        name: (f"np.{name}({{}})", getattr(np, name))
        for name in ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64")
    },
    "bool": ("({} != 0)", np.bool),
    "int": ("int(np.int64({}))", int),
    "natural": ("int({})", int),
}
LITERALS = [0, 1, 2, 3, -1, -3, 8, 63, 64, 1000, 2**32 - 1, 2**63 - 1, -(2**63), 2**64 - 59]
SYMBOLS = "+ - * // % ** << >> & | ^ < <= == != > >=".split()  # noqa: SIM905
FORMS = [f"{{}} {symbol} {{}}" for symbol in SYMBOLS] + [
    *("min({}, {})", "max({}, {})", "divmod({}, {})[0]", "divmod({}, {})[1]", "round({}, {})"),
    *(
        "math.gcd({}, {})",
        "sum(({}, {}))",
        "{} in ({}, 5)",
        "({}, 1) < ({}, 2)",
        "max(({}, 7, {}))",
    ),
]
UFUNCS = {"left_shift": "<<", "right_shift": ">>", "multiply": "*", "less": "<", "power": "**"}
UFUNCS |= {"floor_divide": "//", "remainder": "%"}
#: Each form, and how to write it for Python's ints.
BINARY = {form: form for form in FORMS}
BINARY |= {f"np.{name}({{}}, {{}})": f"{{}} {symbol} {{}}" for name, symbol in UFUNCS.items()}
UNARY = ["-{}", "+{}", "~{}", "abs({})", "int({})", "round({})", "math.floor({})", "math.trunc({})"]
CASES_IN_A_KERNEL = 60


def edges(kind):
    if kind == "bool":
        return [0, 1]
    limits = np.iinfo({"int": "int64", "natural": "uint64"}.get(kind, kind))
    values = [limits.min, limits.min + 1, limits.max, limits.max // 2 + 1, 2**53 + 1, 3**20]
    values += [0, 1, 2, 7, 25, 63, 64, -1, -2, -15]
    return sorted({each for each in values if limits.min <= each <= limits.max})


@functools.cache
def compiled(text):
    return compile(text, "", "eval")


def interpreted(text, values):
    """None if the interpreter fails."""
    try:
        return quietly(eval, compiled(text), {"np": np, "math": math}, dict(zip("abc", values)))
    except (ArithmeticError, TypeError, ValueError):
        return None


def run(expressions, cases):
    """Each case is an expression's number and three operands. Its result is None if it fails."""
    lines = ["def evaluate(i, cases, out):", "  if out[i, 0] != 0: return", "  row = cases[i]"]
    lines += ["  x, y, z, number, out[i, 0] = row[1], row[2], row[3], np.int32(row[0]), 1"]
    for number, (text, kinds) in enumerate(expressions):
        lines += [f"  if number == {number}:"]
        lines += [f"    {n} = {KINDS[k][0].format(x)}" for n, k, x in zip("abc", kinds, "xyz")]
        lines += [f"    r = {text}", "    out[i, 1], out[i, 0] = r, 2 + (r < 0)", "    return"]
    names = {"np": np, "math": math}
    exec("\n".join(lines), names)  # noqa: S102
    kernel = weft.kernel(names["evaluate"])
    table = weft.asarray(
        [[each % 2**64 for each in (*case, 0, 0)[:4]] for case in cases], np.uint64
    )
    out = weft.zeros((len(cases), 2), np.uint64)
    # A failure may end the launch early, so it is repeated for the cases that have not begun.
    for _ in cases:
        weft.for_each(len(cases), kernel, table, out)
        try:
            rows = out.tolist()
        except weft.KernelError:
            continue
        return [None if state == 1 else bits - 2**64 * (state == 3) for state, bits in rows]
    raise AssertionError("no case succeeded")


@functools.cache
def single_operations():
    """Each is a form, and for each operand a kind or a literal."""
    found = [(form, (kind,)) for form in UNARY for kind in KINDS]
    for form, pair in itertools.product(BINARY, itertools.product([*KINDS, *LITERALS], repeat=2)):
        signed = [each for each in pair if str(each).startswith("int") and each != "int"]
        is_real = ("np." in form and "uint64" in pair and signed) or (
            BINARY[form] == "{} ** {}" and pair[1] in LITERALS and pair[1] < 0
        )
        if not is_real and any(each in KINDS for each in pair):
            found.append((form, pair))
    random.Random(0).shuffle(found)
    return found


def is_right(form, operands, values, got):
    plain = BINARY.get(form, form)
    if "round" in form and abs(values[-1]) > 999 and len(values) == 2:
        values = (values[0], 999 if values[1] > 0 else -999)
    if plain in ("{} << {}", "{} >> {}", "{} ** {}") and abs(values[1]) > 999:
        # The interpreter would fill the memory. This is as much too large, and as odd.
        values_for_python = (values[0], (998 + values[1] % 2) * (1 if values[1] > 0 else -1))
    else:
        values_for_python = values
    exact = interpreted(plain.format(*"ab"), values_for_python)
    if got is None:
        if {*operands} == {"int", "uint64"} and min(values) < 0:
            return True  # NumPy fails too.
        if "sum" in form and operands[0] in LITERALS and operands[1] == "uint64" and values[0] < 0:
            return True  # Added to 0 first, the literal is such an int.
        if "divmod" in form and values[1] != 0:
            exact = values[0] // values[1]
        return not isinstance(exact, int) or not -(2**63) <= exact < 2**63
    if got == exact:
        return True
    if plain in ("{} << {}", "{} >> {}"):
        # NumPy has no shifts of some pairs of types, but for the rest it has these results.
        if values[1] < 0:
            return got == -(values[0] < 0 and ">>" in plain)
        if operands[0] in ("int64", "uint64") and (got - exact) % 2**64 == 0:
            return True
    typed = [KINDS[kind][1](x) if kind in KINDS else x for kind, x in zip(operands, values)]
    if exact is None and values[-1] == 0:
        return got == 0  # As NumPy's division by zero is, for every type.
    if all(type(each) is int for each in typed):
        return False
    if plain == "{} ** {}" and operands[0] in ("int64", "uint64") and values[1] >= 0:
        return (got - pow(*values, 2**64)) % 2**64 == 0
    numpys = interpreted(form.format(*"ab"), typed)
    return isinstance(numpys, np.integer | np.bool) and got == int(numpys)


@pytest.mark.parametrize(
    "seed", [pytest.param(0, marks=pytest.mark.everywhere), *range(1, 200 if THOROUGH else 5)]
)
def test_each_operation_on_each_pair_of_types(seed):
    chosen = single_operations()[seed * CASES_IN_A_KERNEL :][:CASES_IN_A_KERNEL]
    expressions, cases = [], []
    for number, (form, operands) in enumerate(chosen):
        names = [name if x in KINDS else f"({x})" for name, x in zip("ab", operands)]
        expressions.append((form.format(*names), [x if x in KINDS else "int" for x in operands]))
        columns = [edges(each) if each in KINDS else [each] for each in operands]
        cases += [(number, *values) for values in itertools.product(*columns)]
    wrong = [
        (chosen[number], values, got)
        for (number, *values), got in zip(cases, run(expressions, cases), strict=True)
        if not is_right(*chosen[number], values, got)
    ]
    assert not wrong, "\n".join(map(str, wrong[:10]))


#: What makes another integer of `b`, before that meets `a`.
STEPS = [f"(b {symbol} 3)" for symbol in "+ - * // % ** << >> & | ^".split()]  # noqa: SIM905
STEPS += [f"(3 {symbol} b)" for symbol in "+ - * // % ** << & |".split()]  # noqa: SIM905
STEPS += ["(+b)", "(-b)", "(~b)", "abs(b)", "int(b)", "round(b, -1)", "sum((b, 3))", "(b + b)"]
STEPS += ["min(b, 3)", "max(b, 3)", "max(a, b)", "(b % a)", "(b if b > 1 else 3)", "(b or 3)"]
STEPS += ["((b > 1) + 3)", "divmod(b, 3)[1]", "np.add(b, 3)", "np.square(b)", "np.fmod(b, 5)"]
#: Each can go below zero, where a `uint64` that should not wrap would show.
MEETINGS = ["a - {}", "{} - a", "a + {} - 99", "a * {} - 99", "a // {} - 99", "a % {} - 99"]


@functools.cache
def double_operations():
    """Only a `uint64` wraps at small values, so those that have one come first."""
    found = [
        (meeting, step, pair)
        for meeting, step in itertools.product(MEETINGS, STEPS)
        for pair in itertools.product(KINDS, repeat=2)
        if not (pair[1] == "bool" and step.startswith("np."))
    ]
    random.Random(0).shuffle(found)
    return sorted(found, key=lambda each: "uint64" not in each[2])


def agreed(text, kinds, values):
    """None unless Python's ints and NumPy's give the same."""
    exact = interpreted(re.sub(r"np\.\w+\([^)]*\)", r"int(\g<0>)", text), values)
    numpys = interpreted(text, [KINDS[kind][1](x) for kind, x in zip(kinds, values)])
    return exact if isinstance(exact, int) and exact == numpys else None


@pytest.mark.parametrize("seed", range(100 if THOROUGH else 4))
def test_two_operations_give_what_python_and_numpy_agree_on(seed):
    chosen = double_operations()[seed * CASES_IN_A_KERNEL :][:CASES_IN_A_KERNEL]
    expressions, wanted = [], {}
    for number, (meeting, step, kinds) in enumerate(chosen):
        expressions.append((meeting.format(step), kinds))
        for values in itertools.product(*([x for x in edges(k) if abs(x) < 30] for k in kinds)):
            results = [agreed(text, kinds, values) for text in (step, meeting.format(step))]
            if None not in results:
                wanted[number, *values] = results[1]
    wrong = [
        (expressions[case[0]], case[1:], got)
        for case, got in zip(wanted, run(expressions, list(wanted)), strict=True)
        if got != wanted[case]
    ]
    assert not wrong, "\n".join(map(str, wrong[:10]))


#: Each gives `a` if `c` is odd, and otherwise `b`.
MERGES = ["(a if c & 1 else b)", "((b, 1) if ~c & 1 else (a, 2))[0]"]
#: What the merged value `m` goes through, beside itself, its two sources or a literal.
USES = [f"({{}} {symbol} {{}})" for symbol in "+ - + - * * // % & | ^".split()]  # noqa: SIM905
USES += [
    "min({}, {})",
    "max({}, {})",
    "sum(({}, {}))",
    "divmod({}, {})[0]",
    "({} if c & 2 else {})",
]
USES += ["(-{})", "(~{})", "abs({})", "({} >> 3)", "({} << 3)", "({} << (c + 1))", "({} ** 3)"]
USES += ["int({} < {})", "int({})"]


@pytest.mark.parametrize("seed", range(60 if THOROUGH else 4))
def test_a_merged_integer_wraps_only_while_it_is_numpys(seed):
    chance = random.Random(seed)
    wrapping = ["uint64", "int64"][seed % 2]
    expressions = []
    for _ in range(CASES_IN_A_KERNEL // 2):
        text = merge = chance.choice(MERGES)
        for _ in range(chance.randint(1, 3)):
            form, other = chance.choice(USES), chance.choice([merge, "a", "b", "3", "9", "2**40"])
            is_first = form.count("{}") == 1 or chance.random() < 0.6
            text = form.format(*((text, other) if is_first else (other, text)))
        weak = chance.choice(["int", "natural"]) if wrapping == "uint64" else "int"
        expressions.append((text.replace("2**40", str(2**40)), (wrapping, weak, "int")))
    cases = [
        (number, chance.choice(edges(kinds[0])), chance.choice(edges(kinds[1])), choice)
        for number, (_, kinds) in enumerate(expressions)
        for choice in [0, 1, 2, 3] * 10
    ]
    wrong = []
    for (number, *values), got in zip(cases, run(expressions, cases), strict=True):
        text, kinds = expressions[number]
        typed = [KINDS[kind][1](x) for kind, x in zip(kinds, values)]
        exact, numpys = interpreted(text, values), interpreted(text, typed)
        parts = [ast.unparse(x) for x in ast.walk(ast.parse(text)) if isinstance(x, ast.expr)]
        sizes = [x for part in parts if type(x := interpreted(part, typed)) is int]
        if wrapping == "uint64" and re.search("min|max", text):
            sizes += [x for part in parts if type(x := interpreted(part, values)) is int]  # Exact.
        has_negative = wrapping == "uint64" and min(sizes, default=0) < 0
        if numpys is None:
            # Both may divide by zero. Beside a negative int, one operation may be Python's and the
            # next NumPy's.
            is_right = exact is None or has_negative or got in (None, exact)
        elif got is None:
            is_right = has_negative or not all(-(2**63) <= x < 2**63 for x in sizes)
        else:
            is_right = got in (exact, int(numpys))
        if not is_right:
            wrong.append((text, kinds, values, got))
    assert not wrong, "\n".join(map(str, wrong[:10]))


def random_expression(chance, depth):
    if depth == 0:
        return chance.choice("aabbc")
    left = random_expression(chance, depth - 1)
    right = random_expression(chance, chance.randrange(depth))
    return chance.choice(
        [
            *(f"({left} {symbol} {right})" for symbol in "++--***&|^"),
            f"({left} * {chance.choice([3, 2654435761, 6364136223846793005])})",
            f"({left} & {chance.choice([255, 2**32 - 1, 2**63 - 1])})",
            f"({left} {chance.choice(['<<', '>>'])} {chance.choice([1, 13, 32, 40])})",
            f"({left} {chance.choice(['//', '%'])} ({right} | 1))",
            f"({left} ** {chance.choice([2, 3])})",
            f"{chance.choice(['-', 'abs'])}({left})",
            f"{chance.choice(['min', 'max'])}({left}, {right})",
        ]
    )


@pytest.mark.parametrize("seed", range(20 if THOROUGH else 1))
@pytest.mark.parametrize("family", ["python", "int64", "uint64"])
def test_formulas_that_use_all_or_some_of_their_bits(family, seed):
    chance = random.Random(seed)
    exact_kinds = [kind for kind in KINDS if "64" not in kind]
    expressions = []
    for _ in range(CASES_IN_A_KERNEL // (1 if family == "python" else 3)):
        form = chance.choice(
            ["{}", "{} & 0xFFFFFFFF", "{} >> 32 & 0xFFFF", "{} >> 40 & 0xFFFFFFFF"]
        )
        kinds = chance.choices(exact_kinds if family == "python" else [family], k=3)
        expressions.append((form.format(random_expression(chance, chance.randint(1, 3))), kinds))
    cases = [
        (number, *(chance.choice(edges(kind)) for kind in kinds))
        for number, (_, kinds) in enumerate(expressions)
        for _ in range(30)
    ]
    as_type = int if family == "python" else getattr(np, family)
    for (number, *values), got in zip(cases, run(expressions, cases), strict=True):
        text, kinds = expressions[number]
        case = f"{text} of {kinds} {values}"
        if got is not None or family != "python":
            assert got == int(interpreted(text, map(as_type, values))), case
        else:
            parts = (x for x in ast.walk(ast.parse(text)) if isinstance(x, ast.expr))
            sizes = (interpreted(ast.unparse(part), values) for part in parts)
            assert any(isinstance(x, int) and not -(2**63) <= x < 2**63 for x in sizes), case


LOOP = """
def loop(i, out, start, n):
    d, turns = {first}, 0
    while {test}:
        d = {step}
        turns += 1
        if turns == 70:
            break
    out[0] = {last}
"""
LOOP_PARTS = {
    "first": ["1", "-1", "start", "start * n"],
    "test": ["d < n", "n >= d", "d > -n", "d != n", "not d >= n", "-n < d < n"],
    "step": ["d * 2", "d * -3", "d * d + 1", "d * n", "d - 2**58", "d + n"],
    "last": ["d", "d * 4", "d * n", "d * d"],
}


class Checked(int):
    """A Python int whose arithmetic fails where a kernel's must."""

    def __new__(cls, value):
        return super().__new__(cls, np.int64(value))

    def __add__(self, other):
        return Checked(int(self) + int(other))

    def __sub__(self, other):
        return Checked(int(self) - int(other))

    def __mul__(self, other):
        return Checked(int(self) * int(other))


@pytest.mark.parametrize("seed", range(200 if THOROUGH else 10))
def test_a_loop_loses_only_the_checks_that_cannot_fail(seed):
    chance = random.Random(seed)
    chosen = {name: chance.choice(forms) for name, forms in LOOP_PARTS.items()}
    names, peers = {}, {"Checked": Checked}
    exec(LOOP.format(**chosen), names)  # noqa: S102
    exec(LOOP.format(**chosen | {"first": f"Checked({chosen['first']})"}), peers)  # noqa: S102
    kernel, out, wanted = weft.kernel(names["loop"]), weft.zeros(1, int), [0]
    for start, n in itertools.product([0, 3, 2**31 - 1], [0, 5, 2**31 - 1, 2**62 + 1]):
        weft.for_each(1, kernel, out, start, n)
        try:
            peers["loop"](0, wanted, start, n)
        except OverflowError:
            with pytest.raises(weft.KernelError, match="OverflowError"):
                weft.synchronize()
        else:
            assert out.item() == wanted[0], (chosen, start, n)
