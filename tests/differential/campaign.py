"""Runs many programs within a time limit, and sums up."""

import dataclasses
import json
import math
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from building import Program
from kinds import Case
from running import Outcome, Runner

CASES_IN_A_PROCESS = 10


@dataclasses.dataclass
class Task:
    program: Program
    cases: list[Case]
    is_required: bool  # However late it is.


def plan(programs: list[Program], kinds_seen: set[str], jobs: int) -> list[Task]:
    """First one case of each kind, and then the others by seed."""
    total = sum(len(program.cases) for program in programs)
    size = max(1, min(CASES_IN_A_PROCESS, total // (2 * jobs)))
    unseen = {case.kind for program in programs for case in program.cases} - kinds_seen
    tasks = []
    for program in programs:
        firsts = {it.kind: it for it in reversed(program.cases) if it.kind in unseen}
        unseen -= firsts.keys()
        rest = [case for case in program.cases if case not in firsts.values()]
        tasks += [Task(program, [case], True) for case in firsts.values()]
        tasks += [Task(program, rest[at : at + size], False) for at in range(0, len(rest), size)]
    return sorted(tasks, key=lambda task: (not task.is_required, task.cases[0].seed))


class Campaign:
    def __init__(self, runner: Runner, log: Path | None) -> None:
        """The outcomes in `log` count as this campaign's, and it adds its own."""
        self.runner, self.log, self.lock = runner, log, threading.Lock()
        lines = log.read_text().splitlines() if log and log.exists() else []
        records = [json.loads(line) for line in lines]
        self.outcomes = {
            it["name"]: Outcome(**it) for it in records if it.pop("device") == runner.device
        }

    def record(self, outcome: Outcome) -> None:
        with self.lock:
            self.outcomes[outcome.name] = outcome
            if outcome.is_fault:
                detail = outcome.detail.replace("\n", "\n    ")
                print(f"{outcome.name} {outcome.verdict}: {detail}", flush=True)
            if self.log:
                with self.log.open("a") as file:
                    record = {"device": self.runner.device} | dataclasses.asdict(outcome)
                    print(json.dumps(record), file=file)

    def run(self, programs: list[Program], jobs: int, seconds: float) -> None:
        deadline = time.monotonic() + seconds

        def perform(task: Task) -> None:
            cases = task.cases
            while cases and ((left := deadline - time.monotonic()) > 0 or task.is_required):
                limit = ["--seconds", str(math.ceil(left))] if 0 < left < math.inf else []
                outcomes = self.runner.run(task.program, cases, *limit)
                for outcome in outcomes:
                    self.record(outcome)
                cases = cases[len(outcomes) :]

        pending = [
            Program(it.file, [case for case in it.cases if case.name not in self.outcomes])
            for it in programs
        ]
        seen = {Case.named(name).kind for name in self.outcomes}
        with ThreadPoolExecutor(jobs) as pool:
            list(pool.map(perform, plan(pending, seen, jobs)))

    def summarise(self, cases: list[Case], kinds: list[str], expected: list[str]) -> bool:
        """Whether all is well: no fault, something compared for each of `kinds`, and each of the
        `expected` transformations in some case."""
        rows = defaultdict(list)
        for case in cases:
            if case.name in self.outcomes:
                rows[case.kind].append(self.outcomes[case.name])
        every = [outcome for row in rows.values() for outcome in row]
        heads = ["cases", "declined", "faults", "compilations", "fusions", "comparisons"]
        print(f"{self.runner.device:12}", *(f"{head:>12}" for head in heads))
        for title, row in [*((kind, rows[kind]) for kind in kinds), ("all", every)]:
            counts = [len(row), sum(it.verdict == "declined" for it in row)]
            counts += [sum(it.is_fault for it in row), sum(it.compilations for it in row)]
            counts += [sum(it.fusions for it in row), sum(it.comparisons for it in row)]
            print(f"{title:12}", *(f"{count:12}" for count in counts))
        applied = Counter(name for outcome in every for name in outcome.transformations)
        for name in sorted(applied.keys() | expected):
            print(f"{applied[name]:25} with {name}")

        faults = [outcome.name for outcome in every if outcome.is_fault]
        idle = [kind for kind in kinds if not any(it.comparisons for it in rows[kind])]
        chains = rows["chains"]
        is_unfused = self.runner.must_fuse and bool(chains) and not any(it.fusions for it in chains)
        if is_unfused:
            print("No chain was fused.")
        if len(every) < len(cases):
            print(f"There was no time for {len(cases) - len(every)} cases.")
        if faults:
            print("Faults:", ",".join(faults))
        if idle:
            print("Nothing agreed for:", ",".join(idle))
        is_complete = (
            bool(every) and not idle and not is_unfused and applied.keys() >= set(expected)
        )
        return is_complete and not faults
