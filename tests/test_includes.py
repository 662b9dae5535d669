"""From GCC 13 on, other standard headers no longer bring <cstdint>. An older one cannot tell."""

import re
from functools import cache

from conftest import ROOT

FOLDERS = [ROOT / name for name in ("include", "src", "cli", "adapters", "python", "examples")]


@cache
def own_includes(path):
    names = re.findall(r'#include [<"](.+)[>"]', path.read_text())
    places = [folder / name for name in names for folder in [path.parent, *FOLDERS]]
    return [place for place in places if place.is_file()]


def reaches_cstdint(path, seen=()):
    return "#include <cstdint>" in path.read_text() or any(
        reaches_cstdint(other, (*seen, path)) for other in own_includes(path) if other not in seen
    )


def test_code_with_sized_integers_includes_their_header():
    users = [
        path
        for folder in FOLDERS
        for path in folder.rglob("*")
        if path.suffix in (".cpp", ".hpp", ".cu", ".cuh")
        and re.search(r"std::u?int\d+_t", path.read_text())
    ]
    assert len(users) > 100
    assert [str(path.relative_to(ROOT)) for path in users if not reaches_cstdint(path)] == []
