"""Turns cases into a folder of programs, which can be run on a machine that has no compiler."""

import json
import shutil
import subprocess
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from installation import Installation, ToolError
from kinds import Case, Family
from sources import source

HERE = Path(__file__).resolve().parent
HARNESS = "libweft-differential.so"
MANIFEST = "programs.json"
CASES_IN_A_PROGRAM = 50
# Each hundred seeds take the next of these. They change the bitcode that Weft is given.
FLAGS = [
    "-O2",
    "-O3 -DNDEBUG -fno-math-errno",
    "-O2 -DNDEBUG",
    "-O0",
    "-O2 -fno-exceptions",
    "-O1 -fwrapv -fno-strict-aliasing",
]


class BuildError(ToolError):
    pass


@dataclass(frozen=True)
class Program:
    file: Path
    cases: list[Case]

    @property
    def family(self) -> Family:
        return self.cases[0].family


def flags_for(case: Case) -> str:
    return "" if case.family is Family.PYTHON else FLAGS[case.seed // 100 % len(FLAGS)]


class Builder:
    """Any thread may use it. It keeps sources and precompiled headers in `scratch`."""

    def __init__(self, weft: Installation, folder: Path, scratch: Path, more_flags: str) -> None:
        self.weft, self.folder, self.scratch, self.more_flags = weft, folder, scratch, more_flags
        self.headers: dict[str, Path] = {}
        self.locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        folder.mkdir(parents=True, exist_ok=True)

    def compile(self, flags: str, *arguments: object) -> None:
        command = [str(self.weft.tool), "c++", "-w", "-ffp-contract=off", "-fPIC"]
        command += [f"-I{HERE}/harness", *flags.split(), *self.more_flags.split()]
        command += map(str, arguments)
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise BuildError(f"a program did not build:\n{done.stderr[:4000]}")

    def precompiled_header(self, flags: str) -> Path:
        with self.locks[flags]:
            if flags not in self.headers:
                header = self.scratch / f"{FLAGS.index(flags)}.pch"
                given = ["-x", "c++-header", HERE / "harness" / "generated.hpp", "-o", header]
                self.compile(flags, "-fpch-instantiate-templates", *given)
                self.headers[flags] = header
            return self.headers[flags]

    def bring(self, file: Path) -> Path:
        """Puts one of the harness's files beside the programs."""
        with self.locks[file.name]:
            if not file.is_file():
                raise ToolError(f"there is no {file}: build the target weft_differential")
            if not (self.folder / file.name).exists():
                shutil.copy(file, self.folder)
        return self.folder / file.name

    def build(self, name: str, texts: dict[Case, str]) -> Program:
        first = next(iter(texts))
        if first.family is Family.PYTHON:
            self.bring(HERE / "python_harness.py")
            (self.folder / f"{name}.py").write_text(source(texts))
            return Program(self.folder / f"{name}.py", list(texts))

        flags, file = flags_for(first), self.scratch / f"{name}.cpp"
        file.write_text(source(texts))
        given = ["-include-pch", self.precompiled_header(flags), file]
        linking = ["-s", "-Wl,-rpath,$ORIGIN", self.bring(self.weft.prefix / "lib" / HARNESS)]
        if first.family is Family.LINKED:
            is_shared = first.seed // 100 % 2 == 1
            other = self.folder / f"lib{name}.so" if is_shared else self.scratch / f"{name}.o"
            output = ["-shared", f"-Wl,-soname,{other.name}", *linking] if is_shared else ["-c"]
            self.compile(flags, "-DOTHER_FILE", *given, *output, "-o", other)
            linking.append(other)
        if first.family is not Family.EMBEDDED:
            given.append("-fno-weft-embed")
        self.compile(flags, *given, *linking, "-o", self.folder / name)
        return Program(self.folder / name, list(texts))


def build_folder(builder: Builder, cases: list[Case], masked: bool, jobs: int) -> list[Program]:
    if (builder.folder / MANIFEST).exists():
        for file in json.loads((builder.folder / MANIFEST).read_text())["files"]:
            (builder.folder / file).unlink(missing_ok=True)
    before = set(builder.folder.iterdir())

    alike = defaultdict(list)
    for case in cases:
        alike[case.family, flags_for(case)].append(case)
    size = CASES_IN_A_PROGRAM
    batches = [it[at : at + size] for it in alike.values() for at in range(0, len(it), size)]

    def text_of(case: Case) -> str:
        is_masked = masked and case.family is not Family.PYTHON
        return case.generate().render_masked() if is_masked else case.generate().render({})

    def build(batch: list[Case]) -> Program:
        name = f"{batch[0].family.value}-{batch[0].seed}-{batch[0].kind}"
        return builder.build(name, {case: text_of(case) for case in batch})

    with ThreadPoolExecutor(jobs) as pool:
        programs = list(pool.map(build, batches))
    manifest = {
        "masked": masked,
        "programs": {it.file.name: [case.name for case in it.cases] for it in programs},
        "files": sorted(file.name for file in set(builder.folder.iterdir()) - before),
    }
    (builder.folder / MANIFEST).write_text(json.dumps(manifest))
    return programs


def programs_in(folder: Path, masked: bool = False) -> list[Program]:
    if not (folder / MANIFEST).is_file():
        raise ToolError(f"{folder} holds no programs: make it with the command build")
    manifest = json.loads((folder / MANIFEST).read_text())
    if masked and not manifest["masked"]:
        raise ToolError(f"{folder} was not built with --masked")
    return [
        Program(folder.resolve() / file, [Case.named(name) for name in names])
        for file, names in manifest["programs"].items()
    ]
