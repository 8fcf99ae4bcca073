"""Lists what an installation of Weft promises to programs, a fact on each line."""

import inspect
import json
import os
import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Node = dict[str, Any]

LIBRARIES = ["weft", "weft-sparse", "weft-mpi", "weft-c"]
# Only Weft's own Python extension and libweft-mpi call these, and they are built with the rest.
PRIVATE_SYMBOLS = re.compile(r"_ZNK?4weft(6detail7dynamic|6sparse6detail)")

# What programs and the libraries pass to each other, by namespace.
SHARED_TYPES = {
    "weft": "Array<double,2> Device DeviceInfo Error Event Graph Range Reads Region Stream "
    "StreamOptions UnavailableBackend Writes",
    "weft::detail": "Argument ElementType KernelCall KernelSite NpyType OpenMapping "
    "RawView Span Storage",
    "weft::sparse": "Csr<double> Operator<double> Options Progress Report Solve Solver<double> "
    "Triplet<double> detail::Indices",
    "weft::mpi": "Comm Csr<double> Request detail::Axis detail::Message detail::Payload "
    "detail::Reduction",
}


def output_of(*command: object, source: str | None = None) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, input=source, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(words)} ended with {done.returncode}:\n{done.stderr}")
    return done.stdout


def has_mpi(root: Path) -> bool:
    return (root / "lib/libweft-mpi.so").exists()


def parse(root: Path, source: str, *options: str) -> str:
    """Runs clang's front end. The build names clang and MPI's headers in the environment."""
    folders = [root / "include", *filter(None, os.environ.get("WEFT_MPI_HEADERS", "").split(";"))]
    clang = [os.environ.get("WEFT_CLANG", "clang++-22"), "-fsyntax-only", "-DOMPI_SKIP_MPICXX"]
    return output_of(*clang, *(f"-I{each}" for each in folders), *options, "-", source=source)


def parse_cxx(root: Path, source: str, *options: str) -> str:
    headers = ["weft", "sparse", *(["mpi"] if has_mpi(root) else [])]
    includes = "".join(f"#include <weft/{name}.hpp>\n" for name in headers)
    return parse(root, includes + source, "-xc++", "-std=c++20", *options)


def symbols(root: Path) -> Iterator[str]:
    for name in LIBRARIES:
        library = root / f"lib/lib{name}.so"
        if not library.exists():
            continue
        soname = re.findall(r"soname: \[(.*)\]", output_of("readelf", "--dynamic", library))[0]
        listing = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", library)
        for symbol in listing.split():
            if "@" in symbol and not PRIVATE_SYMBOLS.match(symbol):
                # A version still serves old programs once it is no longer the default.
                yield f"{soname} {symbol.replace('@@', '@')}"


def fields_in(dump: str) -> Iterator[str]:
    """The standard library's types are named, but not opened."""
    closed = None
    for offset, indent, text in re.findall(r"^ *([\d:-]+) \| ( +)(.*)$", dump, re.MULTILINE):
        if closed is not None and len(indent) > closed:
            continue
        text = re.sub(r"\b(struct|class|enum) ", "", text)
        standard = re.match(r"(?:const )?(std::\w+)", text)
        closed = len(indent) if standard else None
        yield f"at {offset} " + (f"{standard[1]} {text.split()[-1]}" if standard else text)


def layouts(root: Path) -> Iterator[str]:
    names = [
        f"{namespace}::{name}"
        for namespace, types in SHARED_TYPES.items()
        for name in types.split()
        if has_mpi(root) or namespace != "weft::mpi"
    ]
    uses = "".join(f"static_assert(sizeof({name}) > 0);\n" for name in names)
    dumps = parse_cxx(root, uses, "-Xclang", "-fdump-record-layouts-canonical")
    for dump in dumps.split("*** Dumping AST Record Layout")[1:]:
        name = re.sub(r"^(struct|class|union) | ", "", re.findall(r"\| (.*)", dump)[0])
        if name in names:
            size, alignment = re.findall(r"sizeof=(\d+), dsize=\d+, align=(\d+)", dump)[0]
            yield f"{name} takes {size} bytes, aligned to {alignment}"
            yield from (f"{name} has {field}" for field in fields_in(dump))


def enumerators(enumeration: Node) -> Iterator[str]:
    value = -1
    for each in enumeration.get("inner", []):
        if each["kind"] == "EnumConstantDecl":
            given = re.search(r'"value": "(-?\d+)"', json.dumps(each.get("inner", [])))
            value = int(given[1]) if given else value + 1
            yield f"{each['name']} = {value}"


def public_members(scope: Node, prefix: str) -> Iterator[str]:
    is_public = scope.get("tagUsed") != "class"
    for node in scope.get("inner", []):
        if node["kind"] == "AccessSpecDecl":
            is_public = node["access"] == "public"
        elif is_public:
            yield from declared_by(node, prefix)


def declared_by(node: Node, prefix: str) -> Iterator[str]:
    kind, name = node["kind"], node.get("name", "")
    is_special = re.search("Constructor|Destructor|Conversion|Deduction|Specialization", kind)
    if not name or not kind.endswith("Decl") or is_special or node.get("isImplicit"):
        return
    if "<" in name and not name.startswith("operator"):  # A constructor template, or a guide.
        return
    if kind == "EnumDecl":
        yield from (f"{prefix}{name}::{each}" for each in enumerators(node))
    if name == "detail":
        return
    yield prefix + name
    if kind == "ClassTemplateDecl":
        node = next(each for each in node["inner"] if each["kind"] == "CXXRecordDecl")
    if node["kind"] in ("NamespaceDecl", "CXXRecordDecl"):
        yield from public_members(node, f"{prefix}{name}::")


def cxx_names(root: Path) -> Iterator[str]:
    trees = parse_cxx(root, "", "-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=weft")
    for tree in json.loads("[" + trees.replace("\n}\n{", "},{") + "]"):
        if tree["kind"] == "NamespaceDecl" and tree.get("name") == "weft":
            yield from declared_by(tree, "")
    yield from (f"<{path.relative_to(root / 'include')}>" for path in public_headers(root))


def public_headers(root: Path) -> list[Path]:
    return [path for path in (root / "include/weft").rglob("*.*") if path.parent.name != "detail"]


def c_names(root: Path) -> Iterator[str]:
    tree = json.loads(parse(root, "#include <weft/weft.h>", "-xc", "-Xclang", "-ast-dump=json"))
    fields: list[str] = []
    for node in tree["inner"]:
        kind, name = node["kind"], node.get("name", "")
        if kind == "EnumDecl":
            yield from (each for each in enumerators(node) if each.startswith("WEFT_"))
        elif kind == "RecordDecl":  # Its typedef comes next.
            members = [each for each in node.get("inner", []) if each["kind"] == "FieldDecl"]
            fields = [f"{each['type']['qualType']} {each['name']}" for each in members]
        elif name.startswith("weft_"):
            is_struct = kind == "TypedefDecl" and node["type"]["qualType"].startswith("struct ")
            yield f"{name}: {node['type']['qualType']}" + (
                f" {{{'; '.join(fields)}}}" if is_struct and fields else ""
            )


def parameters_of(function: Any) -> Iterator[str]:
    """How each may be passed. Compiled functions have no signature to ask."""
    if not (inspect.isfunction(function) or hasattr(type(function), "__signature__")):
        return
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind in (each.KEYWORD_ONLY, each.POSITIONAL_OR_KEYWORD) and each.name != "self":
            yield f"({each.name}=)"
        if each.kind == each.POSITIONAL_OR_KEYWORD and each.name != "self":
            yield f"({each.name}= or at {place})"


def python_names(root: Path) -> Iterator[str]:
    import weft

    assert Path(weft.__file__).is_relative_to(root), "PYTHONPATH names another installation"
    for module in (weft, weft.sparse):
        for name in module.__all__:
            found = {f"{module.__name__}.{name}": (value := getattr(module, name))}
            if inspect.isclass(value) and value.__module__.startswith("weft"):
                for base in (each for each in value.__mro__ if each.__module__.startswith("weft")):
                    found |= {
                        f"{module.__name__}.{name}.{member}": getattr(value, member, None)
                        for member in vars(base)
                        if not member.startswith("_") or is_protocol(base, member)
                    }
            for path, each in found.items():
                yield path
                yield from (path + parameter for parameter in parameters_of(each))


def is_protocol(owner: type, member: str) -> bool:
    """Whether it is a special method, such as `__add__` or `__dlpack__`, of Weft's own writing."""
    return member.endswith("__") and inspect.isfunction(vars(owner)[member])


def commands(root: Path, *command: str) -> Iterator[str]:
    if command == ("c++",):  # Its help is clang's.
        return
    text = output_of(root / "bin/weft", *command, "--help")
    options, _, subcommands = text.partition("\nSubcommands:\n")
    for line in re.findall(r"^  (-\S+)", options, re.MULTILINE):
        yield from (" ".join(["weft", *command, option]) for option in line.split(","))
    for name, choices in re.findall(r"^  (\S+) [^\n{]*\{([\w,-]+)\}", options, re.MULTILINE):
        yield from (" ".join(["weft", *command, name, choice]) for choice in choices.split(","))
    for name in re.findall(r"^  (\S+)", subcommands.partition("\n\n")[0], re.MULTILINE):
        yield " ".join(["weft", *command, name])
        yield from commands(root, *command, name)


SURVEYS: dict[str, Callable[[Path], Iterator[str]]] = {
    "symbols": symbols,
    "layouts": layouts,
    "cxx_names": cxx_names,
    "c_names": c_names,
    "python_names": python_names,
    "commands": commands,
}
