"""Runs the tarball and the wheel with RHEL 8's loader, C library and C++ library."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
import relink
from programs import ROOT, USES_EVERY_LIBRARY, run, write

BUILD = Path(os.environ["WEFT_BUILD_DIR"])

PROGRAM = (
    USES_EVERY_LIBRARY
    + """import os
print(os.confstr("CS_GNU_LIBC_VERSION"))
print(*{line.split()[-1] for line in open("/proc/self/maps") if ".so" in line}, sep="\\n")
"""
)


class OldSystem:
    def __init__(self, prefix, folder):
        self.prefix = prefix
        self.folder = folder
        self.sysroot = prefix / relink.SYSROOT
        self.loader = self.sysroot / "lib64/ld-linux-x86-64.so.2"
        self.path = f"{self.sysroot}/lib64:{prefix}/lib"
        (folder / "loader").symlink_to(self.loader)

    def adopt(self, program):
        """Unlike a command line for the loader, this holds when Weft starts the program too."""
        usual = b"/lib64/ld-linux-x86-64.so.2"
        content = program.read_bytes()
        assert usual in content
        program.write_bytes(content.replace(usual, b"./loader".ljust(len(usual), b"\0"), 1))

    def run(self, *command, **options):
        return run(
            *command, LD_LIBRARY_PATH=self.path, WEFT_DEVICE="cpu", cwd=self.folder, **options
        )

    def python(self, prefix, *arguments, **options):
        # Python's own run path leads to newer ones.
        preload = f"{self.prefix}/lib/libstdc++.so.6 {self.prefix}/lib/libgcc_s.so.1"
        command = [self.loader, "--library-path", self.path, prefix / "bin/python", *arguments]
        return run(*command, LD_PRELOAD=preload, WEFT_DEVICE="cpu", **options)


def or_skip(function, *arguments):
    try:
        return function(*arguments)
    except relink.UnavailableError as reason:
        pytest.skip(str(reason))


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("WEFT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("PYTHONPATH", raising=False)


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return OldSystem(or_skip(relink.old_system, BUILD), tmp_path_factory.mktemp("old"))


@pytest.fixture(scope="module")
def tree(old, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    run(ROOT / "tools/dev/package.sh", BUILD, folder)
    (tarball,) = folder.glob("*.tar.gz")
    run("tar", "-xf", tarball, "-C", folder, "--strip-components=1")
    for program in [folder / "bin/weft", *filter(Path.is_file, folder.glob("lib/weft-*"))]:
        old.adopt(program)
    return folder


@pytest.fixture(scope="module")
def wheel(old, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(ROOT / "tools/dev/wheel.sh", sys.executable, BUILD, folder)
    (file,) = folder.glob("*.whl")
    return file


def test_the_old_system_refuses_the_usual_build(old):
    result = old.run(old.loader, BUILD / "bin/weft", "--version", status=1)
    assert "GLIBC_2.34' not found" in result.stderr and "GLIBCXX_3.4.26' not found" in result.stderr


def test_the_tarball_passes_the_self_test(old, tree):
    result = old.run(tree / "bin/weft", "selftest", "--device", "cpu", LD_DEBUG="libs")
    assert "All checks passed" in result.stdout
    started = set(re.findall(r"calling init: (.*)", result.stdout + result.stderr))
    assert any(path.endswith("libweft-compiler.so") for path in started)
    system = {path for path in started if re.search(r"/lib(c|m|z|gcc_s|stdc\+\+)\.so", path)}
    assert len(system) == 5 and all(path.startswith(str(old.prefix)) for path in system), system


def test_the_tarball_solves_with_its_own_metis_and_profiles_that(old, tree, tmp_path):
    n = 5000
    entries = [f"{i} {i} 4\n" for i in range(1, n + 1)] + [
        f"{i + 1} {i} -1.5\n" for i in range(1, n)
    ]
    matrix = tmp_path / "a.mtx"
    header = f"%%MatrixMarket matrix coordinate real symmetric\n{n} {n} {len(entries)}\n"
    matrix.write_text(header + "".join(entries))
    weft = tree / "bin/weft"
    solve = [weft, "solve", matrix, "--preconditioner", "schwarz"]
    assert "converged" in old.run(*solve).stdout.lower()
    old.run(weft, "profile", "--json", tmp_path / "profile.json", "--", *solve)
    assert json.loads((tmp_path / "profile.json").read_text())["kernels"]


def test_an_exception_crosses_the_tarballs_libraries(old, tree, tmp_path):
    result = old.run(tree / "bin/weft", "solve", tmp_path / "absent.mtx", status=1)
    assert "absent.mtx" in result.stderr


def test_a_c_program_is_built_for_the_old_system_and_runs_there(old, tree, tmp_path):
    program = tmp_path / "program"
    run(
        *("gcc", f"--sysroot={old.sysroot}", f"-B{old.sysroot}/usr/lib64"),
        *(BUILD / "docs-code/c/c-and-fortran.c", "-o", program, f"-I{tree}/include"),
        *(f"-L{old.sysroot}/usr/lib64", f"-L{old.prefix}/lib", f"-L{tree}/lib", "-lweft-c"),
        *(f"-Wl,-rpath,{tree}/lib", f"-Wl,-rpath-link,{tree}/lib:{old.path}"),
    )
    old.adopt(program)
    assert old.run(program).stdout == "10\n"


def test_auditwheel_confirms_the_tag(wheel):
    python = or_skip(relink.from_conda_forge, "python-3.12", "python=3.12") / "bin/python"
    run(python, "-m", "pip", "install", "--quiet", "auditwheel")
    verdict = " ".join(run(python, "-m", "auditwheel", "show", wheel).stdout.split())
    assert wheel.name.endswith(f"-abi3-{relink.TAG}.whl")
    # It names the oldest glibc that would do.
    oldest = re.search(r'consistent with the following platform tag: "manylinux_2_(\d+)_', verdict)
    assert oldest and int(oldest[1]) <= 28, verdict


@pytest.mark.parametrize("version", ["3.11", "3.12", "3.14"])
def test_one_wheel_serves_each_python(old, wheel, version, tmp_path):
    prefix = or_skip(relink.from_conda_forge, f"python-{version}", f"python={version}")
    install = [prefix, "-m", "pip", "install", "--quiet", "--only-binary=:all:"]
    old.python(*install, "--requirement", ROOT / "tools/dev/test-requirements.txt")
    packages = tmp_path / "packages"
    old.python(*install, "--no-deps", "--no-index", "--target", packages, wheel)

    output = old.python(prefix, write(tmp_path, PROGRAM), PYTHONPATH=str(packages)).stdout
    libc, *loaded = output.splitlines()
    names = {Path(path).name for path in loaded}
    assert libc == "glibc 2.28"
    assert {name for name in names if name.startswith("libstdc++")} == {"libstdc++.so.6.0.25"}
    assert ("_core.abi3.so" in names) == (version != "{}.{}".format(*sys.version_info))
    assert not [path for path in loaded if path.startswith(("/usr/lib/", "/lib/"))]

    # These reach all that the stable ABI's extension does in another way.
    if version == "3.14":
        tests = [f"test_{name}.py" for name in ("sharing_host", "kernels")]
        options = ["-q", "-p", "no:cacheprovider"]
        old.python(prefix, "-m", "pytest", *options, *tests, PYTHONPATH=str(packages))
