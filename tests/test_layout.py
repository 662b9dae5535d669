"""The rules of docs/contributing/architecture.md for folders and names."""

import re
from collections import Counter

from conftest import ROOT

LAYERS = [
    "core",
    "codes",
    "io",
    "plan",
    "stages",
    "backends",
    "runtime",
    "simulation",
    "reconcile",
    "c_api",
]
PRODUCT = ["include", "src", "cli", "adapters", "python"]
SUFFIXES = {".cpp", ".hpp", ".h", ".cu", ".cuh", ".cl"}
DEFINITION = re.compile(
    r"\b(?:struct|class|union|enum(?: class)?)\s+(?:(?:alignas|__attribute__)\([^{]*?\)\s+)?"
    r"(?:\w+::)*(\w+)\s*(?:final\s*)?(?::[^;{()]*)?\{"
)


def files_in(*folders):
    found = [path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file()]
    return [path for path in found if "__pycache__" not in path.parts]


def test_no_folder_has_more_than_20_files():
    counts = Counter(
        path.parent for path in files_in(*PRODUCT, "tests", "bench", "docs", "scripts")
    )
    assert len(counts) > 50
    assert [str(folder) for folder, count in counts.items() if count > 20] == []


def test_no_two_types_have_one_name():
    texts = [path.read_text() for path in files_in(*PRODUCT) if path.suffix in SUFFIXES]
    names = Counter(name for text in texts for name in DEFINITION.findall(re.sub("//.*", "", text)))
    assert len(names) > 400
    assert [name for name, count in names.items() if count > 1] == []


def test_a_layer_includes_only_those_above_it():
    assert sorted(LAYERS) == sorted(path.name for path in (ROOT / "src").iterdir() if path.is_dir())
    upward = [
        f"{path.relative_to(ROOT)} includes {other}/"
        for place, layer in enumerate(LAYERS)
        for path in files_in(f"src/{layer}")
        for other in re.findall(r'#include "(\w+)/', path.read_text())
        if other in LAYERS[place + 1 :]
    ]
    assert upward == []
