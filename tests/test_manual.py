"""Runs the shell and Python blocks of the manual, page by page, in an empty folder.

A `text` block that follows one in its section is its output, but numbers may differ by device.
Before a block, `<!-- not run: why -->` leaves it out, and `<!-- file: NAME -->` adds it to a file.
A page with `<!-- needs: PyTorch with CUDA -->` is skipped without those.
"""

import contextlib
import doctest
import io
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT

BLOCK = re.compile(
    r"(?:<!-- (not run|file): (.*) -->\n+)?^```(\w+)\n((?s:.*?))^```$|^#+ ", re.MULTILINE
)
RUNNABLE = ("sh", "python", "pycon")


def blocks_of(page):
    """The kind, the file's name and the text of each block. A heading is an empty block."""
    return [
        (mark or language, name, text)
        for mark, name, language, text in BLOCK.findall(page.read_text())
    ]


PAGES = [
    page
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    if "contributing" not in page.parts and any(kind in RUNNABLE for kind, *_ in blocks_of(page))
]


def write_script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def _as_if_installed(monkeypatch):
    """The build stands in for an installation, and the folder for a checkout."""
    here, build = Path.cwd(), PROGRAM.parent
    Path("examples").symlink_to(ROOT / "examples")
    plot = "from parifold._plotting.command import main; raise SystemExit(main())"
    write_script(here / "bin" / "parifold-plot", f'exec "{sys.executable}" -c "{plot}" "$@"')
    write_script(here / "scripts" / "run", f'exec "{ROOT}/scripts/run" "$@"')
    # That is the command which is running this test.
    write_script(here / "scripts" / "test", "")
    Path("parifold.pc").write_text(
        "Name: parifold\nDescription: the build\nVersion: 0\n"
        f"Cflags: -I{ROOT}/include\nLibs: -L{build} -Wl,-rpath,{build} -lparifold\n"
    )
    monkeypatch.setenv(
        "PATH", f"{here}/bin:{build}:{Path(sys.executable).parent}", prepend=os.pathsep
    )
    monkeypatch.setenv("PYTHONPATH", str(build / "python"))
    monkeypatch.setenv("PKG_CONFIG_PATH", str(here))


def output_of(language, text, names):
    if language == "sh":
        return subprocess.check_output(["bash", "-euo", "pipefail", "-c", text], text=True)
    if language == "pycon":
        examples = doctest.DocTestParser().get_doctest(text, names, "block", None, 0)
        assert doctest.DocTestRunner().run(examples, clear_globs=False).failed == 0
        names.update(examples.globs)
        return ""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(text, names)
    return output.getvalue()


def without_what_varies(output):
    output = re.sub(r"\b(cpu|cuda:\d+|opencl:\d+)\b", "device", output)
    return re.sub(r"\d[\d.,]*(e[-+]?\d+)?", "0", output).split()


@pytest.mark.usefixtures("_as_if_installed")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_page_does_what_it_says(page):
    if "<!-- needs: PyTorch with CUDA -->" in page.read_text():
        torch = pytest.importorskip("torch")
        if not torch.cuda.is_available():
            pytest.skip("no GPU for PyTorch here")
    if "import stim" in page.read_text():
        pytest.importorskip("sinter")
    names, output = {}, None
    for kind, name, text in blocks_of(page):
        if kind == "file":
            with Path(name).open("a") as file:
                file.write(text)
        if kind == "text" and output:
            assert without_what_varies(output) == without_what_varies(text), output
        output = output_of(kind, text, names) if kind in RUNNABLE else None
        print(output or "", end="")
