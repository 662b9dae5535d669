"""Programs outside the checkout, built against what `cmake --install` gives."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    output_of("cmake", "--install", PROGRAM.parent, "--prefix", folder)
    return folder


def test_a_c_program_builds_through_pkg_config(prefix):
    (package,) = prefix.rglob("parifold.pc")
    libraries = [str(package.parents[1]), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    paths = {"PKG_CONFIG_PATH": package.parent, "LD_LIBRARY_PATH": os.pathsep.join(libraries)}
    flags = output_of("pkg-config", "--cflags", "--libs", "parifold", env=os.environ | paths)
    output_of(
        "cc",
        "-std=c99",
        "-pedantic-errors",
        shutil.copy(ROOT / "examples" / "nr_slot.c", "."),
        *flags.split(),
    )
    assert output_of("./a.out", env=os.environ | paths).endswith("user 2: ACK, right\n")


def test_a_cpp_program_builds_through_find_package_and_catches_our_errors(prefix):
    example = (ROOT / "examples" / "decode.cpp").read_text()
    catching = (
        'try { parifold::Code::parse("wifi:"); return 9; } catch (const parifold::InputError&) {}'
    )
    Path("main.cpp").write_text(example.replace("int main() {", "int main() {" + catching))
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(user CXX)\n"
        "find_package(parifold 0.1 REQUIRED)\n"
        "add_executable(user main.cpp)\ntarget_link_libraries(user parifold::parifold)\n"
    )
    output_of("cmake", "-G", "Ninja", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", "out")
    assert output_of("out/user").startswith("100 of 100 frames decoded")
    assert '"n":648' in output_of(
        prefix / "bin" / "parifold", "info", "wifi:n=648,rate=1/2", "--json"
    )


def test_the_library_exports_the_public_interface_and_no_more(prefix):
    (library,) = prefix.rglob("libparifold.so")
    listing = output_of("nm", "-DC", "--defined-only", "--format=just-symbols", library)
    versions = dict(re.findall(r"(.+)@@(\w+)", listing))
    symbols = list(versions)
    assert set(listing.splitlines()) - {f"{name}@@{versions[name]}" for name in symbols} <= {
        *versions.values()
    }
    assert {name for name in symbols if "::" not in name} == {
        name for name in symbols if versions[name] == "PARIFOLD_C_1"
    }
    headers = prefix / "include" / "parifold"
    in_c = set(re.findall(r"(parifold_\w+)\(", (headers / "parifold.h").read_text()))
    assert {symbol for symbol in symbols if "::" not in symbol} == in_c

    text = "".join(header.read_text() for header in headers.glob("*.hpp"))
    # The headers only name these.
    public = set(re.findall(r"\w+", text)) - {"CodeModel", "Device", "HarqState", "State"}
    public -= set(re.findall(r"friend struct (\w+)", text))
    names = {
        re.split(r"[(\[=]", symbol)[0]
        .removeprefix("typeinfo name for ")
        .removeprefix("typeinfo for ")
        for symbol in symbols
        if "::" in symbol
    }
    assert [name for name in names if not set(re.findall(r"\w+", name)) <= public] == []
    assert {"parifold::simulate", "parifold::devices", "parifold::Decoder::decode"} <= names
