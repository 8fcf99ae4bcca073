"""The tester notices each sort of fault, shrinks it, and does not pass without having looked."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from building import Builder, build_folder, programs_in
from campaign import Campaign
from installation import Installation
from kernels import UNFUSED, Streaming
from kinds import KINDS, Case, Kind, cases_for
from pieces import statement
from running import Runner, outcome_of
from shrinking import Shrinker, by_masking, by_rebuilding

WRONG = "w1(i) += weft::in_kernel();"
PLANTED = {
    # It would differ if one side fused its operations.
    "sound": "w1(i) += u32((f32(i + 3) * (1 / f32(i + 3)) - 1) * 1e9f + 100);",
    "wrong": WRONG,
    "threw": "if (weft::in_kernel()) delete new int(std::rand());",
    "crashed": "if (!weft::in_kernel()) std::abort();",
    "hung": "for (volatile bool stays = weft::in_kernel(); stays;) {}",
}


def planted(fault):
    class Planted(Streaming):
        sizes = (3, 3)

        def end(self):
            return [*super().end(), statement(fault)]

    return Kind(lambda source: Planted(source, ("u32", 1)), 1)


@pytest.fixture(scope="module")
def weft():
    return Installation.find(Path(os.environ["WEFT_BUILD_DIR"]))


@pytest.fixture(scope="module")
def builder(weft, tmp_path_factory):
    """Its folder holds a masked case for each planted fault."""
    with pytest.MonkeyPatch.context() as patch:
        for name, fault in PLANTED.items():
            patch.setitem(KINDS, name, planted(fault))
        builder = Builder(
            weft, tmp_path_factory.mktemp("programs"), tmp_path_factory.mktemp("a"), ""
        )
        build_folder(builder, [Case(name, 1) for name in PLANTED], masked=True, jobs=1)
        yield builder


@pytest.fixture
def runner(weft, tmp_path):
    return Runner(weft, tmp_path, "cpu", natural=False, hang=600)


def campaign_of(kinds, builder, runner, log=None):
    (program,) = programs_in(builder.folder)
    program.cases[:] = [Case(kind, 1) for kind in kinds]
    campaign = Campaign(runner, log)
    campaign.run([program], jobs=1, seconds=0)
    return campaign


def test_each_sort_of_fault_fails_a_run(builder, runner):
    kinds = ["wrong", "threw", "crashed"]
    campaign = campaign_of(kinds, builder, runner)
    assert [campaign.outcomes[f"{kind}-1"].verdict for kind in kinds] == kinds
    assert not campaign.summarise([Case(kind, 1) for kind in kinds], [], [])


def test_a_hang_is_a_fault(builder, runner):
    runner.hang = 2
    assert campaign_of(["hung"], builder, runner).outcomes["hung-1"].verdict == "hung"


@pytest.mark.parametrize(
    ("death", "verdict"), [(signal.SIGALRM, "hung"), (signal.SIGSEGV, "crashed")]
)
def test_a_death_after_the_last_case_is_named_by_its_signal(builder, runner, death, verdict):
    (program,) = programs_in(builder.folder)
    report = "start sound-1\nend passed 4 25\n"
    runner.execute = lambda *command: subprocess.CompletedProcess(command, -death, report)
    assert [outcome.verdict for outcome in runner.run(program, [Case("sound", 1)])] == [verdict]


def test_a_run_passes_only_if_each_kind_was_compared(builder, runner, tmp_path):
    sound, log = [Case("sound", 1)], tmp_path / "log"
    campaign = campaign_of(["sound"], builder, runner, log)
    assert campaign.summarise(sound, ["sound"], [])
    assert not campaign.summarise(sound, ["sound", "loopy"], [])
    assert not campaign.summarise([], [], [])
    # Two layouts, and then the autotuner's candidates.
    assert campaign.outcomes["sound-1"].compilations >= 5

    assert campaign_of(["sound"], builder, runner, log).outcomes == campaign.outcomes
    assert len(log.read_text().splitlines()) == 1


@pytest.mark.parametrize("masked", [True, False])
def test_a_fault_shrinks_to_its_statement(builder, runner, masked):
    case = Case("wrong", 1)
    if masked:
        attempt = by_masking(case, programs_in(builder.folder, masked=True), runner)
    else:
        attempt = by_rebuilding(case, builder, runner)
    root = case.generate()
    shrinker = Shrinker(root, attempt, jobs=2, seconds=600)
    text = shrinker.shrink(can_rewrite=not masked)

    kept = [piece for piece in root.kept(shrinker.edits) if piece.sort == "statement"]
    assert [piece.render({}) for piece in kept] == [WRONG]
    if not masked:
        assert text.split(UNFUSED)[1].split("#end")[0].strip() == WRONG


def test_a_variant_that_is_new_at_the_last_launch_is_a_fault(builder, runner):
    (program,) = programs_in(builder.folder)
    report = runner.execute(program.file, "sound-1").stdout.removeprefix("start ")
    assert outcome_of(report, 0).verdict == "passed"
    late = report.replace("mark done", "weft: compiled kernel\nmark done")
    assert outcome_of(late, 0).verdict == "unfinished"


def test_every_kind_has_its_turn():
    assert {case.kind for case in cases_for(range(1000, 1100), list(KINDS))} == set(KINDS)


def test_a_case_depends_only_on_its_name():
    code = "from kinds import *; print([Case(kind, 7).generate().render({}) for kind in KINDS])"
    texts = {
        subprocess.check_output([sys.executable, "-Bc", code], env={"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(texts) == 1
