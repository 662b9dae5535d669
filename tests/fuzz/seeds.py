"""Write a folder of first inputs for each fuzz target into the given one."""

import sys
from pathlib import Path

import numpy as np

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS / "cli"))

from matrix_samples import BINARIES, OCTAVE, TEXTS, csc_json, saved  # noqa: E402
from resaved import WAYS  # noqa: E402

NAMES = """dvb-s2:modcod=8psk-3/5,n=16200 dvb-t2:modcod=qpsk-1/2,rotated=1
ccsds-turbo:k=1784,rate=1/2,crc=16,randomizer=255 nr:mcs=9,prbs=99,table=qam256,cbgti=01,cbgfi=0
lte:mcs=3,prbs=2,g=400 lte-turbo:k=40,crc=8,fillers=3,e=99,rv=2,ncb=100
lte:tbs=9000,g=11400,qm=6,layers=2,nir=20000
nr-ldpc:bg=2,z=7,rows=9,crc=16,fillers=2,e=96,rv=1,qm=4,ncb=90 wifi:n=648,rate=5/6
nr:tbs=7680,rate=340/1024,g=23040,qm=4,layers=2,tbs-lbrm=9000 wimax:n=576,rate=2/3a,table=copied
dvb-s2:n=16200,rate=3/5,bch=1,qm=3 dvb-s2x:n=32400,rate=1/5 dvb-t2:n=16200,rate=2/3 ccsds-c2:n=8160
ccsds-ar4ja:k=1024,rate=1/2 ccsds-tc:n=128 long:rate=0.9,channel=bsc,seed=2,version=1 uncoded:n=9
long:rate=0.33 long:rate=0.96,version=2"""


def ways(*texts):
    return [save(lines) for lines in texts for save in WAYS.values()]


def forms(*names):
    return ways(*(TEXTS[name] for name in names))


def binaries(*words):
    return [data for name, data in BINARIES.items() if any(word in name for word in words)]


def signs_of(digits):
    bits = np.unpackbits(np.frombuffer(bytes.fromhex(digits), np.uint8))
    return np.where(bits, -30, 30).astype(np.int8)


def dummy_header():
    signs = np.concatenate([signs_of("018d2e82")[6:], signs_of("719d83c953422dfa")])
    return np.stack([signs * np.tile(np.int8([1, -1]), 45), signs], 1)


stored = TESTS / "cli" / "stored"
frames = ways(["1.5 -2 inf", "nan 0 1"], [",0,1,2", "0,1,0,1"], ["0110", "1", "0"])
arrays = [saved(np.save, np.ones((2, 3), kind, "F")) for kind in ("f2", ">i4", "?", "g")]
results = (stored / "results_format_1.csv").read_text().splitlines()
SEEDS = {
    "alist": forms("alist") + ways(["#e=2", "# columns first", *TEXTS["alist"]]),
    "qc": forms("qc") + ways([*TEXTS["qc"], "1 1 0 1 1"]),
    "table": forms("base", "pairs", "triplets"),
    "cscmat": forms("cscmat"),
    "csc_json": ["".join(csc_json()).encode()],
    "matrix_market": forms("coordinates", "pattern", "array"),
    "libldpc": forms("pairs") + ways(["puncture [1]: 2", "shorten [1]: 0", *TEXTS["libldpc"]]),
    "dense_text": forms("dense", "octave"),
    "pchk": binaries("pchk"),
    "npz": binaries("csr", "csc", "coo", "npz"),
    "octave": ["\n".join(lines).encode() for lines in OCTAVE.values()]
    + [b"# name: y\n# type: complex matrix\n# rows: 1\n# columns: 2\n (1,2) (-3.5,Inf)\n"],
    "dem": ways(
        ["error(0.1) D0 L0 ^ D1", "repeat[a] 3 {", "shift_detectors(0, 1) 2", "error(1) D0", "}"],
        ["A title", "detector(1, 2) D3 # Why.", "logical_observable L1"],
    ),
    "b8_frames": [b"\x07\x01\x0f\x02"],
    "any_matrix": forms(*TEXTS),
    "text_frames": [bytes([choice]) + text for choice in (0, 4, 5) for text in frames],
    "npy_frames": [bytes([choice]) + array for choice in (4, 5) for array in arrays],
    "ensemble": ways(
        ["lambda: 2: 0.25, 3: 0.75", "rho: {6: 1}"],
        ["variables: 0.5 p x1^2 x2 + 0.5 x1^4", "checks: 0.5 x1^6 x2"],
    ),
    "harq": [(stored / "harq_format_1.npz").read_bytes()],
    "results": [
        "\n".join(results).replace('"wifi:n=648,rate=1/2"', name).replace(",0.3,", ",1.5,").encode()
        for name in ("other", '"\'=a,""b"')
    ],
    "padded_stream": [b"abcd\0ab\x80\0\0"],
    "bbframes": [bytes.fromhex("00 f00005e00320470000c5" + "00" * 100) * 4],
    "markers": [signs_of("034776c7272895b0" + "00" * 160).tobytes() * 3],
    "cltus": [signs_of("034776c7272895b0" + "00" * 48 + "55" * 20).tobytes() * 3],
    "pl_frames": [dummy_header().tobytes() * 2],
    "key_messages": [b"PFKR\1" + bytes(60)]
    + [bytes([kind, number, 4, 0, 1]) for kind in range(4) for number in range(4)],
    "code_names": [name.encode() for name in NAMES.split()],
}

for target, seeds in SEEDS.items():
    folder = Path(sys.argv[1]) / target
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number}").write_bytes(seed)
