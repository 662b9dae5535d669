"""Run clang-tidy on the given sources, and through them on the headers.

A source that passed is not checked again until it, a header or the configuration changes.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path("build")
TIDY = BUILD / "tidy"
GNU_RADIO = Path("adapters/gnuradio")
PASSED = TIDY / "passed"
STUBS = TIDY / "stubs"
# Clang's CUDA wrapper includes these, which newer toolkits no longer have or always install.
MISSING_CUDA_HEADERS = ("texture_fetch_functions.h", "curand_mtgp32_kernel.h")
OWN_FLAGS = ("-std=c++20", "-Iinclude", "-Isrc")


def flags_for(source: Path, entry: dict[str, str] | None) -> list[str] | None:
    """What tells clang-tidy how to parse `source`; None if this machine cannot."""
    if entry is not None and source.suffix == ".cpp":
        # Under the build's -Werror, a warning that .clang-tidy turns off would still be an error.
        return ["-p", str(TIDY), "--extra-arg=-Wno-error"]
    if entry is not None:
        toolkit = Path(entry["command"].split()[0]).resolve().parents[1]
        cuda = ["-xcuda", "--cuda-host-only", "-nocudalib", f"--cuda-path={toolkit}"]
        headers = ["-isystem", str(STUBS), "-isystem", str(toolkit / "include" / "cccl")]
        return ["--", *cuda, *headers, "-Wno-unknown-cuda-version", *OWN_FLAGS]
    # Of the sources that a build leaves out, only the stand-in for CUDA needs no toolkit.
    return ["--", *OWN_FLAGS] if source.name == "absent.cpp" else None


def sources_of(unit: Path) -> list[Path]:
    """The developers' preset compiles a folder's sources as one unit, which includes them."""
    if unit.parent.name != "Unity":
        return [unit]
    return [Path(name).resolve() for name in re.findall(r'#include "(.*)"', unit.read_text())]


def included_files() -> dict[Path, list[Path]]:
    """The project's files that each source was last built from."""
    found: dict[Path, list[Path]] = {}
    listing = subprocess.check_output(["ninja", "-C", BUILD, "-t", "deps"], text=True)
    for block in listing.strip().split("\n\n"):
        paths = [(BUILD / line.strip()).resolve() for line in block.splitlines()[1:]]
        if paths and paths[0].exists():
            own = [path for path in paths if path.is_relative_to(Path.cwd()) and path.exists()]
            found |= dict.fromkeys(sources_of(paths[0]), own)
    # The blocks for GNU Radio are only configured, so any header that they can see counts.
    headers = sorted([*GNU_RADIO.glob("*.hpp"), *Path("include/parifold").glob("*.hpp")])
    return found | {source.resolve(): [source, *headers] for source in GNU_RADIO.glob("*.cpp")}


def check(source: Path, flags: list[str], inputs: list[Path] | None) -> bool:
    settings = [folder / ".clang-tidy" for folder in source.parents]
    read = [*filter(Path.exists, settings), Path(__file__), *(inputs or [])]
    content = bytes(source) + b"".join(path.read_bytes() for path in read)
    stamp = PASSED / hashlib.sha256(content).hexdigest()
    if inputs and stamp.exists():
        return True
    command = ["clang-tidy-22", "--quiet", str(source), *flags]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode == 0:
        stamp.touch()
    else:
        print(run.stdout or run.stderr, end="", flush=True)
    return run.returncode == 0


def main() -> int:
    for folder in (PASSED, STUBS):
        folder.mkdir(parents=True, exist_ok=True)
    for name in MISSING_CUDA_HEADERS:
        (STUBS / name).touch()
    entry_of = {}
    databases = [BUILD / "compile_commands.json", *BUILD.glob("gnuradio/compile_commands.json")]
    for entry in (entry for path in databases for entry in json.loads(path.read_text())):
        # Clang cannot read GCC's precompiled header, and without it a missing include shows.
        command = re.sub(r" -include \S*cmake_pch.hxx", "", entry["command"])
        for source in sources_of(Path(entry["file"]).resolve()):
            own_command = command.replace(entry["file"], str(source))
            entry_of[source] = entry | {"file": str(source), "command": own_command}
    (TIDY / "compile_commands.json").write_text(json.dumps(list(entry_of.values())))
    inputs_of = included_files()

    def result_of(name: str) -> bool | None:
        source = Path(name).resolve()
        flags = flags_for(source, entry_of.get(source))
        return None if flags is None else check(source, flags, inputs_of.get(source))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(result_of, sys.argv[1:]))
    print(
        f"clang-tidy: {results.count(True)} files clean, {results.count(False)} with findings, "
        f"{results.count(None)} left out of this build"
    )
    return 1 if False in results else 0


if __name__ == "__main__":
    sys.exit(main())
