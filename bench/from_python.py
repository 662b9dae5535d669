"""Time the Python package: from PyTorch's tensors on CUDA, or what it adds on the CPU."""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from run import GPU_INPUT_BYTES, ROOT, parifold
from workloads import ROWS, Row

from parifold import Code, Decoder, Encoder
from parifold._arrays.libraries import NUMPY
from parifold._calls.call import Call

RUNS = 9
# BPSK's +1 in int8.
AMPLITUDE = 24
DISTINCT_WORDS = 1000


def seconds_of(work: Callable[[], object], times: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(times):
        work()
    return (time.perf_counter() - start) / times


def option_of(row: Row, flag: str) -> str:
    words = row.options.split()
    return words[words.index(flag) + 1]


def decoder_of(row: Row, device: str, threads: int = 0) -> Decoder:
    return Decoder(
        row.code,
        device=device,
        threads=threads,
        iterations=int(option_of(row, "--iterations")),
        early_stop="--no-early-stop" not in row.options,
    )


def words_of(row: Row, code: Code) -> tuple[NDArray[np.int8], NDArray[np.float32], float]:
    """Messages, their BPSK symbols, and the row's sigma."""
    messages = np.random.default_rng(1).integers(0, 2, (DISTINCT_WORDS, code.k), np.int8)
    symbols = 1 - 2 * Encoder(code).encode(messages).astype(np.float32)
    return messages, symbols, (2 * code.rate * 10 ** (float(option_of(row, "--ebn0")) / 10)) ** -0.5


def time_on_cuda(row: Row, program: Path) -> bool:
    import torch

    decoder = decoder_of(row, "cuda")
    code = decoder.code
    messages, symbols, sigma = words_of(row, code)
    copies = -(-GPU_INPUT_BYTES // symbols.size)
    samples = torch.normal(torch.from_numpy(symbols).cuda().expand(copies, -1, -1), sigma)
    llrs = (AMPLITUDE * samples).round().clamp(-127, 127).to(torch.int8)
    wrong = (decoder.decode(llrs).bits != torch.from_numpy(messages).cuda()).any(-1)

    def decode() -> None:
        decoder.decode(llrs)
        torch.cuda.synchronize()

    decode()
    gbps = wrong.numel() * code.k / statistics.median(seconds_of(decode) for _ in range(RUNS)) / 1e9
    options = *row.options.split(), "--device", "cuda", "--input-type", "i8"
    bench = parifold(program, "bench", row.code, *options, "--frames", str(wrong.numel()))
    fer = wrong.float().mean().item()
    print(
        f"{row.name}  {gbps:.2f} Gb/s from PyTorch, {gbps / bench['info_gbps']:.1%} of bench's "
        f"{bench['info_gbps']:.2f}; {wrong.sum().item()} of {wrong.numel()} frames wrong"
    )
    return bool(gbps >= 0.9 * bench["info_gbps"] and fer <= row.fer[1])


def added_by_python(decoder: Decoder, llrs: Any, times: int) -> tuple[float, float]:
    """The seconds of the library's own call, and those that Python adds.

    The two take turns on the same frames, so that a busy machine slows both alike.
    """
    prepared = Call(NUMPY, decoder._spare, False, False, decoder.code, llrs, packed=True).handle
    bare = decoder._handle.decode
    pairs = [
        (
            seconds_of(lambda: bare(prepared, None), times),
            seconds_of(lambda: tuple(decoder.decode(llrs)), times),
        )
        for _ in range(5 * RUNS)
    ]
    return statistics.median(own for own, _ in pairs), statistics.median(
        whole - own for own, whole in pairs
    )


def time_on_cpu(row: Row, threads: int) -> bool:
    decoder = decoder_of(row, "cpu", threads)
    messages, symbols, sigma = words_of(row, decoder.code)
    batch = np.arange(8_000_000 // decoder.code.k) % DISTINCT_WORDS
    samples = np.random.default_rng(2).normal(symbols[batch], sigma)
    llrs = (AMPLITUDE * samples).round().clip(-127, 127).astype(np.int8)
    wrong = (decoder.decode(llrs).bits != messages[batch]).any(-1).sum()
    own, added = added_by_python(decoder, llrs, 1)
    print(
        f"{row.name}  {1e3 * own:.1f} ms, and Python adds {added / own:.1%}; "
        f"{wrong} of {len(batch)} frames wrong"
    )
    return added < 0.05 * own


def time_one_frame() -> bool:
    decoder = Decoder("wifi:n=648,rate=1/2", device="cpu")
    llrs = np.random.default_rng(3).normal(8, 4, 648).astype(np.float32)
    own, added = added_by_python(decoder, llrs, 1000)
    print(f"one Wi-Fi frame  {1e6 * own:.1f} us, and Python adds {1e6 * added:.1f} us")
    return added < 10e-6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "parifold")
    arguments = parser.parse_args()
    rows = {row.name: row for row in ROWS}
    if arguments.device == "cuda":
        met = [time_on_cuda(rows[name], arguments.program) for name in ("N1", "T1")]
    else:
        met = [
            time_on_cpu(rows[name], arguments.threads) for name in ("T1", "N1", "N2", "D1", "W1")
        ]
        met.append(time_one_frame())
    return 0 if all(met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
