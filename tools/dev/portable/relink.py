"""Links the programs and libraries of an installed tree again, for RHEL 8's glibc and libstdc++.

    relink.py BUILD TREE

It prints the manylinux tag that they then meet. Where it cannot do that, it prints nothing, says
why, and leaves the tree as it is.

The build's own objects and commands are used, so nothing of Weft is compiled twice. What the old
libstdc++ lacks comes from the new one's archive, as with Red Hat's toolsets. Exceptions and
locales stay in the shared library, which a process must have only once.
"""

import fcntl
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
CACHE = HERE.parents[2] / ".cache"
TAG = "manylinux_2_28_x86_64"
OLD_PACKAGES = [
    "sysroot_linux-64=2.28",
    "kernel-headers_linux-64=4.18",
    "libstdcxx-ng=8.5",
    "libgcc-ng=8.5",
    "libzlib=1.2.11",
    "metis=5.1.0",
    "patchelf=0.17",
]
SYSROOT = "x86_64-conda-linux-gnu/sysroot"
# Under a name of its own, so that a program which links METIS still gets the site's.
METIS = "libweft-metis.so"
NO_INSTALLER = 127  # From conda.sh.
NOTICES = {"METIS-copyright": "libmetis5", "zstd-copyright": "libzstd-dev"}


class UnavailableError(Exception):
    """This machine cannot do it, which is no fault of the build."""


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, text=True, check=True).stdout


def from_conda_forge(name: str, *arguments: str) -> Path:
    """Returns the prefix of an environment, which it installs the first time."""
    prefix = CACHE / name
    CACHE.mkdir(exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (prefix / "complete").exists():
            return prefix
        command = [str(HERE.parent / "conda.sh"), "create", str(prefix), *arguments]
        status = subprocess.run(command, check=False).returncode
        if status == NO_INSTALLER:
            raise UnavailableError("there is no micromamba, mamba or conda")
        if status != 0:
            raise UnavailableError(f"conda-forge's {name} could not be installed")
        (prefix / "complete").touch()
    return prefix


def old_system(build: Path) -> Path:
    """Another toolchain's headers would ask for more than old_glibc.c has."""
    clang = Path(output_of(build / "bin/weft", "c++", "-print-prog-name=clang").strip()).resolve()
    host = (platform.machine(), platform.libc_ver()[1])
    if host != ("x86_64", "2.36") or not clang.is_relative_to("/usr/lib"):
        raise UnavailableError("that takes Debian 12's own clang, on x86-64")
    if not (build / "build.ninja").exists():
        raise UnavailableError("that takes a build by Ninja")
    return from_conda_forge("glibc-2.28", "--no-deps", *OLD_PACKAGES)


def dynamic_entries(file: Path, kind: str) -> list[str]:
    return re.findall(rf"\({kind}\).*\[(.*)\]", output_of("readelf", "--dynamic", file))


def is_elf(file: Path) -> bool:
    if file.is_symlink() or not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"


class Linker:
    def __init__(self, build: Path, old: Path, work: Path) -> None:
        self.build, self.old, self.work = build, old, work
        shutil.copyfile(old / "lib/libmetis.so", work / METIS)
        output_of(old / "bin/patchelf", "--set-soname", METIS, work / METIS)

    def replacement_for(self, word: str) -> str:
        """Takes a word of the build's command."""
        name = Path(word).name
        if re.fullmatch(r"lib/lib\S+\.so[.\d]*", word):
            return str(self.link(word))
        if name == "libmetis.so":
            return str(self.work / METIS)
        if name == "libz.so" or word == "-lz":
            return str(self.old / "lib/libz.so.1")
        return "-l:libzstd.a" if name == "libzstd.so" or word == "-lzstd" else word

    def link(self, target: str) -> Path:
        """Links one of the build's files, stripped and with the run path of an installed one."""
        result = self.work / Path(target).name
        if result.exists():
            return result
        line = output_of("ninja", "-t", "commands", "-s", target, cwd=self.build)
        compiler, *words = shlex.split(next(part for part in line.split("&&") if " -o " in part))
        del words[words.index("-o") : words.index("-o") + 2]
        words = [self.replacement_for(w) for w in words if not w.startswith("-Wl,-rpath,")]

        sysroot = self.old / SYSROOT
        glue = self.work / "old_glibc.o"
        gcc = Path(output_of(compiler, "-print-file-name=crtbeginS.o").strip()).resolve().parent
        old = [compiler, f"--sysroot={sysroot}", f"--gcc-install-dir={gcc}"]
        if not glue.exists():
            options = ["-xc", "-c", "-O2", "-fPIC", "-fvisibility=hidden", "-ffunction-sections"]
            output_of(*old, *options, HERE / "old_glibc.c", "-o", glue)
        folders = [sysroot / "usr/lib64", self.old / "lib", "/usr/lib/x86_64-linux-gnu"]
        output_of(
            *old,
            f"-B{folders[0]}",
            *(f"-L{folder}" for folder in folders),
            *words,
            glue,
            "-nostdlib++",
            self.old / "lib/libstdc++.so.6",
            gcc / "libstdc++.a",
            *("-lpthread", "-ldl", "-lrt", "-lm"),
            "-Wl,--exclude-libs=libstdc++.a,--exclude-libs=libzstd.a,--gc-sections,--strip-all",
            *self.run_path_and_identity(target),
            *("-o", result),
            cwd=self.build,
        )
        return result

    def run_path_and_identity(self, target: str) -> list[str]:
        folder = {"bin": "/../lib", "python": "/lib"}.get(Path(target).parts[0], "")
        # A precompiled folder knows the compiler by its id, and must serve both forms of it.
        ids = re.findall(r"Build ID: (\w+)", output_of("readelf", "--notes", self.build / target))
        return [f"-Wl,-rpath,$ORIGIN{folder}", *(f"-Wl,--build-id=0x{each}" for each in ids)]

    def replace(self, file: Path) -> None:
        places = (self.build / each / file.name for each in ("bin", "lib", "python/weft", "python"))
        target = next(filter(Path.exists, places)).resolve().relative_to(self.build)
        shutil.copyfile(self.link(str(target)), file)
        # An extension's link allows any undefined name, which would fail only on the old system.
        if target.parts[0] == "python":
            names = output_of("nm", "--dynamic", "--undefined-only", "--format=posix", file)
            if missing := re.findall(r"^(?!_?Py)([^@ \n]+) U", names, re.MULTILINE):
                sys.exit(f"{file.name} needs what RHEL 8 lacks: {', '.join(missing)}")
        if METIS in dynamic_entries(file, "NEEDED"):
            shutil.copyfile(self.work / METIS, file.parent / METIS)
            for name, package in NOTICES.items():
                notice = Path("/usr/share/doc", package, "copyright")
                if notice.exists():
                    shutil.copyfile(notice, file.parent / name)


def main() -> None:
    build, tree = (Path(argument).resolve() for argument in sys.argv[1:])
    try:
        old = old_system(build)
    except UnavailableError as reason:
        print(f"The binaries need this system's glibc, not RHEL 8's: {reason}.", file=sys.stderr)
        return
    for file in list(tree.rglob("libmetis.so*")):
        file.unlink()
    with tempfile.TemporaryDirectory() as work:
        linker = Linker(build, old, Path(work))
        for file in sorted(filter(is_elf, tree.rglob("*"))):
            linker.replace(file)
    print(TAG)


if __name__ == "__main__":
    main()
