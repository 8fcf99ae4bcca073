"""Puts the text of cases together into a program."""

from collections.abc import Iterator

from kinds import KINDS, Case, Family


def laid_out(text: str) -> Iterator[str]:
    """Indents C++, and joins the lines from a #define to its #end."""
    depth, in_macro = 0, False
    for line in filter(None, map(str.strip, text.splitlines())):
        in_macro = line.startswith("#define") or (in_macro and line != "#end")
        if line.startswith("#"):
            yield "" if line == "#end" else line + " \\" * in_macro
        else:
            yield "  " * (depth + in_macro - line.startswith("}")) + line + " \\" * in_macro
            depth += line.count("{") - line.count("}")


def cpp_source(texts: dict[Case, str]) -> str:
    lines = ['#include "generated.hpp"', "using namespace differential;"]
    entries = []
    for case, text in texts.items():
        space = case.name.replace("-", "_")
        lines += ["", f"namespace {space} {{", *laid_out(text), "}"]
        members = KINDS[case.kind].members.format(space=space)
        entries.append(f'  {{"{case.name}", {case.seed}, {members}}},')
    lines += ["", "#ifndef OTHER_FILE", "static const Case cases[] = {", *entries, "};"]
    lines += ["int main(int argc, char** argv) { return run_cases(cases, argc, argv); }", "#endif"]
    return "\n".join([*lines, ""])


def python_source(texts: dict[Case, str]) -> str:
    lines = [
        "import math",
        "import numpy as np",
        "import weft",
        "from python_harness import case, run_cases",
    ]
    for case, text in texts.items():
        lines += ["", "", f'@case("{case.name}", {case.seed})', "def _(private_array):"]
        lines += ["    " + line for line in text.splitlines() if line.strip()]
    return "\n".join([*lines, "", "", "run_cases()", ""])


def source(texts: dict[Case, str]) -> str:
    is_python = next(iter(texts)).family is Family.PYTHON
    return python_source(texts) if is_python else cpp_source(texts)
