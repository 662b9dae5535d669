"""One small matrix in every format, written by SciPy and NumPy or spelled out here."""

import io
import json
import struct

import numpy as np
import scipy.io
import scipy.sparse

Z = 7
SHIFTS = np.array([[3, -1, 0, 5, 1], [-1, 2, 6, 0, 4], [1, 1, -1, 2, 0]])
H = np.block([[np.roll(np.eye(Z, dtype=int), s, axis=1) * (s >= 0) for s in row] for row in SHIFTS])
ROWS, COLUMNS = H.nonzero()


def lines_of(rows):
    return [" ".join(map(str, row)) for row in rows]


def matrix_market(matrix, **options):
    file = io.BytesIO()
    scipy.io.mmwrite(file, matrix, **options)
    return file.getvalue().decode().splitlines()


def alist():
    lists = [np.flatnonzero(line) + 1 for line in (*H.T, *H)]
    return lines_of([H.shape[::-1], (3, 4), H.sum(axis=0), H.sum(axis=1), *lists])


def cscmat(matrix, *comments, spell=str):
    lists = matrix.indptr, matrix.indices, matrix.data
    return [
        "# 0.0.2",
        *comments,
        *lines_of([(*matrix.shape, matrix.nnz)]),
        *(" ".join(map(spell, numbers)) for numbers in lists),
    ]


TRIPLETS = lines_of((row + 1, column + 1, 1) for column, row in zip(*H.T.nonzero(), strict=True))
TEXTS = {
    "alist": alist(),
    "qc": lines_of([(5, 3, Z), *SHIFTS]),
    "base": lines_of(SHIFTS),
    "dense": lines_of(H),
    "dense floats": lines_of(H.astype(float)),
    "octave": ["# name: H", "# rows: 21", *lines_of(H)],
    "coordinates": matrix_market(scipy.sparse.coo_array(H.astype(float))),
    "pattern": matrix_market(scipy.sparse.coo_array(H), field="pattern"),
    "array": matrix_market(H),
    "libldpc": [
        "nc: 35",
        "mc: 21",
        f"nnz: {len(ROWS)}",
        *lines_of(zip(ROWS, COLUMNS, strict=True)),
    ],
    "pairs": lines_of(zip(ROWS, COLUMNS, strict=True)),
    "pairs from 1": lines_of(zip(ROWS + 1, COLUMNS + 1, strict=True)),
    "triplets": TRIPLETS,
    "triplets with sizes": [f"21 35 {len(ROWS)}", *TRIPLETS],
    "dashes": [line.replace("-1", "\N{EN DASH}") for line in lines_of([(5, 3, Z), *SHIFTS])],
    "cscmat": cscmat(scipy.sparse.csc_array(H)),
    "cscmat of shifts": cscmat(
        scipy.sparse.csc_array(np.where(SHIFTS == 0, Z, np.maximum(SHIFTS, 0))),
        f"# Quasi cyclic exponents for a binary LDPC matrix with expansion factor {Z}.",
    ),
}


def octave(kind, *lines, name="A"):
    return [f"# name: {name}", f"# type: {kind}", *lines, "", ""]


# As Octave 7.3 lays each type out.
SIZES = ["# rows: 21", "# columns: 35"]
OCTAVE = {
    "full": octave("matrix", *SIZES, *lines_of(H)),
    "bool": octave("bool matrix", *SIZES, *lines_of(H)),
    "sparse": octave("sparse matrix", f"# nnz: {len(ROWS)}", *SIZES, *TRIPLETS),
    "sparse bool": octave("sparse bool matrix", f"# nnz: {len(ROWS)}", *SIZES, *TRIPLETS),
    "integers": octave("uint8 matrix", "# ndims: 2", " 21 35", *map(str, H.T.ravel())),
    "struct": [
        *octave("string", "# elements: 1", "# length: 5", "1 2 3", name="about"),
        *octave("matrix", *SIZES, *lines_of(2 * H), name="G"),
        *octave("scalar struct", "# ndims: 2", " 1 1", "# length: 2", name="code"),
        *octave("matrix", *SIZES, *lines_of(H), name="H"),
        *octave("scalar", "7", name="z"),
    ],
}


def csc_json():
    blocks = scipy.sparse.csc_array(SHIFTS + 1)
    return json.dumps(
        {
            "n_rows": 3,
            "n_columns": 5,
            "qc_expansion_factor": Z,
            "colptr": blocks.indptr.tolist(),
            "rowval": blocks.indices.tolist(),
            "nzval": [int(s) - 1 or Z for s in blocks.data],
        },
        indent=1,
    ).splitlines()


def pchk():
    numbers = [0x5080, *H.shape]
    for row, ones in enumerate(H):
        numbers += [-row - 1, *(np.flatnonzero(ones) + 1)]
    return struct.pack(f"<{len(numbers) + 1}i", *numbers, 0)


def saved(save, *arguments, **options):
    file = io.BytesIO()
    save(file, *arguments, **options)
    return file.getvalue()


BINARIES = {
    "pchk": pchk(),
    "csr": saved(scipy.sparse.save_npz, scipy.sparse.csr_array(H.astype(bool))),
    "csc": saved(scipy.sparse.save_npz, scipy.sparse.csc_matrix(H), compressed=False),
    "coo": saved(scipy.sparse.save_npz, scipy.sparse.coo_array(H.astype(np.float32))),
    "npy": saved(np.save, H.astype(">i2")),
    "npy by columns": saved(np.save, np.asfortranarray(H.astype(float))),
    "dense npz": saved(np.savez, H=H, G=H.T),
    "mat": saved(scipy.io.savemat, {"z": 7, "about": "a code", "check": H.astype(float)}),
    "mat of two": saved(scipy.io.savemat, {"G": 2 * H, "H": H.astype(bool)}, do_compression=True),
    "sparse mat": saved(scipy.io.savemat, {"s": scipy.sparse.csc_array(H.astype(float))}),
    "mat 4": saved(scipy.io.savemat, {"check": H.astype(float)}, format="4"),
    "sparse mat 4": saved(scipy.io.savemat, {"s": scipy.sparse.csc_array(1.0 * H)}, format="4"),
    "struct in a mat": saved(scipy.io.savemat, {"code": {"z": 7, "inner": {"G": 2 * H, "H": H}}}),
    "logical mat": saved(
        scipy.io.savemat, {"s": scipy.sparse.csc_array(H.astype(bool))}, do_compression=True
    ),
}
