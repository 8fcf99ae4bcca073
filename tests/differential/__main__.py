"""Compares random kernels under Weft with the same text run serially. See docs/differential.md."""

import argparse
import math
import os
import sys
import tempfile
from pathlib import Path

from building import Builder, Program, build_folder, flags_for, programs_in
from campaign import Campaign
from installation import Installation, ToolError
from kinds import KINDS, USUAL_KINDS, Case, cases_for
from running import Runner
from shrinking import Shrinker, by_masking, by_rebuilding
from sources import source


def seed_range(text: str) -> range:
    first, end = text.split(":")
    return range(int(first), int(end))


def kind_list(text: str) -> list[str]:
    if unknown := set(text.split(",")) - KINDS.keys():
        raise argparse.ArgumentTypeError(f"{unknown.pop()} is not among {','.join(KINDS)}")
    return text.split(",")


def case_list(text: str) -> list[Case]:
    return [Case.named(name) for name in text.split(",")]


def parser() -> argparse.ArgumentParser:
    common, choosing, building, running = (
        argparse.ArgumentParser(add_help=False) for _ in range(4)
    )
    add = common.add_argument
    add("--weft", type=Path, metavar="FOLDER", help="Weft's build; by default the one on PATH")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="processes at once")
    add = choosing.add_argument
    add("--seeds", type=seed_range, metavar="FIRST:END", help="one case for each")
    add("--kinds", type=kind_list, metavar="KIND,...", help=f"of {', '.join(KINDS)}")
    add("--cases", type=case_list, metavar="NAME,...", help="in place of those, as in loopy-17")
    building.add_argument("--flags", default="", help="more for the compiler, as in --flags=-g")
    add = running.add_argument
    add("--device", help="by default WEFT_DEVICE, or else cpu")
    add("--seconds", type=float, default=math.inf, help="start nothing new after these")
    add("--hang", type=int, default=600, metavar="SECONDS", help="a longer case has hung")
    add("--natural", action="store_true", help="leave the variants to the real autotuner")
    add("--expect", action="append", default=[], metavar="TRANSFORMATION", help="fail without it")

    whole = argparse.ArgumentParser(prog="differential", description=__doc__)
    commands = whole.add_subparsers(dest="command", required=True)

    def command(
        name: str, purpose: str, *parts: argparse.ArgumentParser
    ) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose, parents=parts)

    add = command("build", "Make a folder of programs", common, choosing, building).add_argument
    add("folder", type=Path)
    add("--masked", action="store_true", help="so that shrink needs no compiler")
    add = command("run", "Run a folder's programs", common, choosing, running).add_argument
    add("folder", type=Path)
    add("--log", type=Path, help="a line for each case; those already there are not run again")
    command("fuzz", "Build and run", common, choosing, building, running).set_defaults(log=None)
    add = command("shrink", "Print a small failing program", common, building, running).add_argument
    add("case", type=Case.named)
    add("--masked", type=Path, metavar="FOLDER", help="use these programs, and no compiler")
    command("show", "Print a case's program").add_argument("case", type=Case.named)
    return whole


def build(options: argparse.Namespace, folder: Path, scratch: Path, masked: bool) -> list[Program]:
    if not options.cases and not options.seeds:
        raise ToolError("give --cases, or --seeds with a range that is not empty")
    cases = options.cases or cases_for(options.seeds, options.kinds or USUAL_KINDS)
    builder = Builder(Installation.find(options.weft), folder, scratch, options.flags)
    return build_folder(builder, cases, masked, options.jobs)


def runner(options: argparse.Namespace, scratch: Path) -> Runner:
    weft = Installation.find(options.weft)
    return Runner(weft, scratch, options.device, options.natural, options.hang)


def run(options: argparse.Namespace, programs: list[Program], scratch: Path) -> bool:
    def is_wanted(case: Case) -> bool:
        filters = [(case, options.cases), (case.seed, options.seeds), (case.kind, options.kinds)]
        return all(allowed is None or value in allowed for value, allowed in filters)

    programs = [Program(it.file, list(filter(is_wanted, it.cases))) for it in programs]
    cases = [case for program in programs for case in program.cases]
    if missing := set(options.cases or []) - set(cases):
        raise ToolError(f"the folder has no case {missing.pop().name}")
    campaign = Campaign(runner(options, scratch), options.log)
    campaign.run(programs, options.jobs, options.seconds)
    present = [kind for kind in KINDS if any(case.kind == kind for case in cases)]
    return campaign.summarise(cases, options.kinds or present, options.expect)


def shrink(options: argparse.Namespace, scratch: Path) -> None:
    case: Case = options.case
    running = runner(options, scratch)
    if options.masked:
        attempt = by_masking(case, programs_in(options.masked, masked=True), running)
    else:
        attempt = by_rebuilding(
            case, Builder(running.weft, scratch, scratch, options.flags), running
        )
    shrinker = Shrinker(case.generate(), attempt, options.jobs, options.seconds)
    text = shrinker.shrink(can_rewrite=not options.masked)
    print(source({case: text}), end="")
    how = f"on {running.device}, with {flags_for(case) or 'no flags'}"
    summary = f"{case.name} {shrinker.outcome.verdict} {how}, after {shrinker.attempts} attempts"
    print(f"{summary}:\n{shrinker.outcome.detail}", file=sys.stderr)


def perform(options: argparse.Namespace, scratch: Path) -> bool:
    match options.command:
        case "build":
            build(options, options.folder, scratch, options.masked)
        case "run":
            return run(options, programs_in(options.folder), scratch)
        case "fuzz":
            return run(options, build(options, scratch / "programs", scratch, False), scratch)
        case "shrink":
            shrink(options, scratch)
        case "show":
            print(source({options.case: options.case.generate().render({})}), end="")
    return True


def main() -> int:
    options = parser().parse_args()
    try:
        with tempfile.TemporaryDirectory(prefix="weft-differential-") as scratch:
            return 0 if perform(options, Path(scratch)) else 1
    except ToolError as error:
        print(f"differential: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
