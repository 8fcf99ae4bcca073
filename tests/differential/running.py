"""Runs a program's cases on one device, and says what became of each."""

import json
import re
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path

from building import Program
from installation import Installation, ToolError
from kinds import Case, Family

COMPILED = "weft: compiled"
FUSED = ", to fuse its parts"
LOGGED = (COMPILED, "weft: fused", "weft: did not fuse", "weft: replays")
REMARK = re.compile(r"weft: kernel .* on \S+ (?:has (.*)|is held back by .*)")
# Code and tuning from an earlier run would change what this one tries.
NO_CACHES = {
    "WEFT_CACHE_SIZE": "0",
    "CUDA_CACHE_DISABLE": "1",
    "MESA_SHADER_CACHE_DISABLE": "true",
    "POCL_KERNEL_CACHE": "0",
    "__GL_SHADER_DISK_CACHE": "0",
}


@dataclass
class Outcome:
    name: str
    verdict: str  # "passed", "declined" for a Python kernel's clear error, or a kind of fault.
    phase: int = 0  # In which it ended, if that is known.
    comparisons: int = 0
    compilations: int = 0
    fusions: int = 0
    detail: str = ""
    transformations: list[str] = field(default_factory=list)  # Those that some variant had.

    @property
    def is_fault(self) -> bool:
        return self.verdict not in ("passed", "declined")


def verdict_of_death(status: int) -> str:
    return "hung" if status == -signal.SIGALRM else "crashed"


def outcome_of(report: str, status: int) -> Outcome:
    """From what a program printed after the word "start"."""
    name, *lines = report.splitlines()
    ends = [line.split()[1:] for line in lines if line.startswith("end ")]
    compiled = [line for line in lines if line.startswith(COMPILED)]
    remarks = [found for line in lines if (found := REMARK.fullmatch(line))]
    said = [line for line in lines if not line.startswith((*LOGGED, "end ", "mark "))]
    said = [line for line in said if not REMARK.fullmatch(line)]
    outcome = Outcome(name, verdict_of_death(status))
    if ends:
        outcome = Outcome(name, ends[0][0], int(ends[0][1]), int(ends[0][2]))
    else:
        said.append(f"exit status {status}")
    in_last_launch = report.partition("mark last\n")[2].partition("mark done")[0].splitlines()
    is_still_tuning = any(it in compiled and not it.endswith(FUSED) for it in in_last_launch[:1])
    if is_still_tuning and not outcome.is_fault:
        outcome.verdict = "unfinished"
        said.append("the autotuner has more candidates than harness/kernel_trial.cpp has launches")
    if any("Validation Error" in line for line in said):
        outcome.verdict = "invalid"
    outcome.compilations = len(compiled)
    outcome.fusions = sum(line.endswith(FUSED) for line in compiled)
    outcome.transformations = sorted(
        {name for it in remarks if it[1] for name in it[1].split(", ")}
    )
    if outcome.verdict != "passed":
        outcome.detail = "\n".join(said[:20] + compiled[-1:])
    return outcome


class Runner:
    """Any thread may use it."""

    def __init__(
        self, weft: Installation, scratch: Path, device: str | None, natural: bool, hang: int
    ) -> None:
        self.weft, self.scratch, self.hang = weft, scratch, hang
        self.environment = weft.environment() | NO_CACHES
        self.environment |= {
            "WEFT_LOG": "jit,fusion,loops",
            "WEFT_ADAPT": "1" if natural else "each",
        }
        self.environment["WEFT_EXCLUSIVE"] = "1"  # Otherwise HIP's streams would fuse nothing.
        self.must_fuse = not natural and self.environment.get("WEFT_FUSE") != "0"
        self.environment |= {"POCL_CACHE_DIR": str(scratch), "PYTHONDONTWRITEBYTECODE": "1"}
        self.device = device or self.environment.get("WEFT_DEVICE") or "cpu"
        self.environment["WEFT_DEVICE"] = self.device
        self.precompiling = threading.Lock()

    def execute(self, *command: str | Path, **more: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            env=self.environment | more,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )

    def target(self) -> str:
        """The device, as `weft precompile` names it."""
        listing = self.execute(self.weft.tool, "devices", "--json").stdout
        for device in json.JSONDecoder().raw_decode(listing, listing.index("{"))[0]["devices"]:
            if self.device in (device["id"], device["backend"]):
                return str(
                    device["backend" if device["architecture"] == "spirv" else "architecture"]
                )
        raise ToolError(f'`weft devices` lists no device "{self.device}"')

    def precompile(self, program: Program) -> Path | str:
        """Its folder of code, or why there is none."""
        folder = self.scratch / f"{program.file.name}.kernels"
        with self.precompiling:
            if not folder.exists():
                options = ["--target", self.target(), "--group-size", "64", "--output", str(folder)]
                done = self.execute(self.weft.tool, "precompile", program.file, *options)
                if done.returncode != 0:
                    return f"weft precompile: {done.stdout[-2000:]}"
        return folder

    def run(self, program: Program, cases: list[Case], *options: str) -> list[Outcome]:
        """Those of the first few cases: a process ends at its first fault, or when time is up."""
        more = {}
        if program.family is Family.PRECOMPILED:
            if isinstance(folder := self.precompile(program), str):
                return [Outcome(case.name, "threw", detail=folder) for case in cases]
            more["WEFT_PRECOMPILED"] = str(folder)
        interpreter = [sys.executable] * (program.family is Family.PYTHON)
        arguments = ["--hang", str(self.hang), *options, *(case.name for case in cases)]
        done = self.execute(*interpreter, program.file, *arguments, **more)

        before, *reports = ("\n" + done.stdout).split("\nstart ")
        if not reports:
            raise ToolError(f"{program.file.name} ran no case (status {done.returncode}):{before}")
        outcomes = [outcome_of(report, done.returncode) for report in reports]
        if done.returncode != 0 and not outcomes[-1].is_fault:
            outcomes[-1].verdict = verdict_of_death(done.returncode)
            outcomes[-1].detail = f"after its last case, with status {done.returncode}"
        for outcome in outcomes:
            if more and outcome.compilations > 0 and not outcome.is_fault:
                outcome.verdict, outcome.detail = "compiled", "the precompiled folder did not serve"
        return outcomes
