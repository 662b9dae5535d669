import csv
import gzip
import hashlib
import subprocess
import sys
from pathlib import Path

import scipy.sparse
from conftest import ROOT, WIFI, json_lines, parifold, refusal


def test_every_public_matrix_has_its_published_size_rank_and_edges(test_data):
    with (test_data / "matrices" / "index.tsv").open() as file:
        index = list(csv.DictReader(file, delimiter="\t"))
    assert len(index) == 22
    for row in index:
        path = test_data / "matrices" / row["file"]
        options = ("--z", 7) if "bare base matrix" in row["quirk"] else ()
        (info,) = json_lines("info", path, *options)
        assert [info[key] for key in ("n", "m", "edges")] == [
            int(row[key]) for key in ("n", "m", "edges")
        ], path
        assert not row["rank"] or info["k"] == info["n"] - int(row["rank"]), path

        # Without its name, and gzipped.
        Path("unnamed").write_bytes(gzip.compress(path.read_bytes(), 1))
        parifold("convert", "unnamed", "h.npz", *options)
        edges = scipy.sparse.load_npz("h.npz").tocoo()
        pairs = "".join(map("{} {}\n".format, edges.row.tolist(), edges.col.tolist()))
        assert hashlib.sha256(pairs.encode()).hexdigest()[:16] == row["edge_hash"], path
    (info,) = json_lines("info", test_data / "matrices" / "libldpc_h.txt")
    assert info["punctured_positions"] == list(range(256, 384))


def test_info_describes_the_example():
    (info,) = json_lines("info", WIFI)
    assert (info["sent"], info["rate"], info["k_is_bound"]) == (648, 0.5, False)
    assert info["message_positions"] == list(range(324))
    assert info["check_degrees"] == {"7": 216, "8": 108}
    assert "message positions   0-323\n" in parifold("info", WIFI).stdout.decode()


def test_a_long_code_has_a_bound_for_k_and_points_to_syndromes():
    generator = ROOT / "bench" / "make_long_code.py"
    subprocess.run([sys.executable, generator, "G1", "long.alist", "6000"], check=True)
    (info,) = json_lines("info", "long.alist")
    assert (info["n"], info["sent"], info["k"], info["k_is_bound"]) == (72000, 60000, 30000, True)
    assert "at least 30000 (the bound" in parifold("info", "long.alist").stdout.decode()
    assert "use syndrome decoding" in refusal("encode", "long.alist", "in.bin", "out.bin")

    Path("zeros.i8").write_bytes(b"\x10" * 60000)
    parifold("decode", "long.alist", "zeros.i8", "out.u8")
    assert Path("out.u8").read_bytes() == bytes(72000)

    parifold("convert", "long.alist", "standard.alist")
    assert json_lines("info", "standard.alist")[0] == info | {"code": "standard.alist"}
    (point,) = json_lines("simulate", "long.alist", "--sigma", 0.9, "--frames", 4)
    assert point["frame_errors"] == 0


def test_a_bad_matrix_is_named_with_its_line():
    Path("cut.alist").write_text("".join(WIFI.read_text().splitlines(keepends=True)[:100]))
    assert "cut.alist: line 100: the file ends before column 96 of 648" in refusal(
        "info", "cut.alist"
    )
    assert "none.alist: cannot open: No such file" in refusal("info", "none.alist")
    assert "is a folder" in refusal("info", ".")
    assert "h.mat: a matrix is saved as .alist, .qc, .mtx or" in refusal("convert", WIFI, "h.mat")
