import ast
import doctest
import importlib
import runpy
from pathlib import Path

import pytest
from conftest import ROOT

from parifold import _native

PACKAGE = ROOT / "python" / "parifold"
WITH_EXAMPLES = sorted(
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts)
    for path in PACKAGE.rglob("*.py")
    if ">>>" in path.read_text()
)


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_docstrings_examples(name):
    module = importlib.import_module(f"parifold.{name}".removesuffix(".__init__"))
    failed, attempted = doctest.testmod(module)
    assert (failed, attempted > 0) == (0, True)


def test_the_stubs_name_all_that_the_extension_has():
    def public(names):
        return {name for name in names if not name.startswith("_")}

    stubs = [
        node
        for node in ast.parse((PACKAGE / "_native.pyi").read_text()).body
        if hasattr(node, "name")
    ]
    assert {node.name for node in stubs} | {"version"} == public(dir(_native))
    for node in stubs:
        if isinstance(node, ast.ClassDef):
            assert {member.name for member in node.body} - {"__init__"} == public(
                dir(getattr(_native, node.name))
            )


def test_the_curve_example():
    curves = runpy.run_path(ROOT / "examples" / "curve.py")["curves"]
    assert [curve[0].fer > 0.5 > 0.002 >= curve[-1].fer for curve in curves] == [True] * 3
    assert Path("curve.png").read_bytes().startswith(b"\x89PNG")


def test_the_key_reconciliation_example(capsys):
    runpy.run_path(ROOT / "examples" / "reconcile.py")
    assert capsys.readouterr().out.startswith("equal keys of 1000000 bits, of which 29")
