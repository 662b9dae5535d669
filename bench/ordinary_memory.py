"""Time decoding from ordinary memory and files on CUDA, and encoding. It needs PyTorch.

The yardstick is a plain cudaMemcpy of the same pageable input. A row must take its input at 3 times
that rate, and the command at half of that, unless this is more than 80% of what the card decodes.
"""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from from_python import AMPLITUDE, option_of, seconds_of
from numpy.typing import NDArray
from run import ROOT, TEST_DATA, matrix_of, parifold
from workloads import ROWS, Row

from parifold import Code, Decoder, Encoder

RUNS = 5
TIMES_THE_YARDSTICK = 3
SHARE_OF_THE_CARD = 0.8
# The values in a run. Long frames need many more to keep the card busy.
VALUES = 1 << 30
LONG_FRAMES = 4096
# The command's file repeats the frames until it has this many bytes.
FILE_BYTES = 1 << 32
# The least Gb/s of messages for encoding N1's code.
ENCODING_MUSTS = {"PyTorch on CUDA": 20, "one core, packed bits": 1}


def median_seconds(work: Callable[[], object], runs: int = RUNS) -> float:
    work()
    return statistics.median(seconds_of(work) for _ in range(runs))


class Case:
    """A row's decoder, and its frames on the card."""

    def __init__(self, row: Row, matrices: Path, device: str) -> None:
        import torch

        self.row, self.name, self.device = row, str(matrix_of(row, matrices)), device
        flags = row.options.split()
        self.flags = flags[2:]
        self.code = code = Code(self.name)
        self.decoder = Decoder(
            code,
            device=device,
            iterations=int(option_of(row, "--iterations")),
            early_stop="--no-early-stop" not in flags,
            schedule="flooding" if "flooding" in flags else "layered",
        )
        self.bits = code.n if row.whole_frame else code.k
        self.frames = LONG_FRAMES if row.whole_frame else VALUES // code.sent
        self.words = torch.randint(2, (self.frames, self.bits), dtype=torch.int8, device="cuda")
        encoder = Encoder(code)
        if row.whole_frame:
            is_sent = np.isin(np.arange(code.n), code.punctured_positions, invert=True)
            sigma, sent = float(flags[1]), self.words[:, torch.from_numpy(is_sent).cuda()]
            self.syndromes = encoder.syndrome(self.words).cpu().numpy()
        else:
            sigma = (2 * code.rate * 10 ** (float(flags[1]) / 10)) ** -0.5
            sent, self.syndromes = encoder.encode(self.words), None
        self.sigma = sigma
        self.samples = torch.randn(sent.shape, device="cuda").mul_(sigma).add_(1 - 2 * sent)

    def values(self, element: str) -> NDArray[Any]:
        import torch

        array = np.empty(self.samples.shape, element)
        for host, samples in zip(
            torch.from_numpy(array).chunk(8), self.samples.chunk(8), strict=True
        ):
            if element == "int8":
                host.copy_((AMPLITUDE * samples).round_().clamp_(-127, 127).to(host.dtype))
            else:
                host.copy_((2 / self.sigma**2 * samples).to(host.dtype))
        return array

    def bench(self, program: Path, input_type: str) -> dict[str, Any]:
        options = *self.row.options.split(), "--device", self.device, "--input-type", input_type
        return parifold(program, "bench", self.name, *options, "--frames", str(self.frames))


def yardstick(array: NDArray[Any]) -> float:
    """In bytes a second."""
    import torch

    host = torch.from_numpy(array.reshape(-1)[: (1 << 30) // array.itemsize])
    card = torch.empty_like(host, device="cuda")
    seconds = median_seconds(lambda: (card.copy_(host), torch.cuda.synchronize()), 3)
    return float(host.nbytes / seconds)


def time_command(case: Case, program: Path, values: NDArray[Any]) -> float:
    """Its seconds for the case's frames, from when the decoder is ready. The file is cached."""
    copies = 1 if case.syndromes is not None else -(-FILE_BYTES // values.nbytes)
    with tempfile.TemporaryDirectory() as folder:
        path, syndromes = Path(folder, "in"), Path(folder, "syndromes.bin")
        command = ["decode", case.name, str(path), f"{folder}/out.bin", "--device", case.device]
        command += [*case.flags, "--input-type", case.row.input_type]
        with path.open("wb") as file:
            for _ in range(copies):
                values.tofile(file)
        if case.syndromes is not None:
            np.packbits(case.syndromes, axis=-1).tofile(syndromes)
            command += ["--syndrome", str(syndromes)]
        runs = [parifold(program, *command, statuses=(0, 1)) for _ in range(3)]
    return float(statistics.median(run["seconds"] - run["start_seconds"] for run in runs) / copies)


def time_row(case: Case, program: Path) -> bool:
    import torch

    own_type = "int8" if case.row.input_type == "i8" else "float32"
    key = "frame_gbps" if case.row.whole_frame else "info_gbps"
    torch.cuda.empty_cache()
    bench = case.bench(program, case.row.input_type)
    print(f"{case.row.name}: {bench[key]:.2f} Gb/s on the card, {bench['host_' + key]:.2f} pinned")
    gigabits = case.frames * case.bits / 1e9
    words = case.words.cpu().numpy()
    met = []

    def report(what: str, gbps: float, values: NDArray[Any], rate: float, share: float = 1) -> None:
        plain = gigabits * rate / values.nbytes
        must = share * min(TIMES_THE_YARDSTICK * plain, SHARE_OF_THE_CARD * bench[key])
        met.append(gbps >= must)
        print(
            f"    {what:<24}{gbps:7.2f} Gb/s, {gbps / plain:5.2f} times a copy at "
            f"{rate / 1e9:4.1f} GB/s; must {must:5.2f}: {'met' if met[-1] else 'MISSED'}",
            flush=True,
        )

    for element in ("int8", "float32", "float64"):
        values = case.values(element)
        rate = yardstick(values)
        torch.cuda.empty_cache()

        def decode(values: NDArray[Any] = values) -> NDArray[Any]:
            bits: NDArray[Any] = case.decoder.decode(values, syndrome=case.syndromes).bits
            return bits

        if element == own_type:
            report(f"bench, pageable {element}", bench[f"pageable_{key}"], values, rate)
            seconds = time_command(case, program, values)
            report(f"command, file of {element}", gigabits / seconds, values, rate, share=0.5)
        wrong = (decode() != words).any(-1).mean()
        report(f"NumPy {element}", gigabits / median_seconds(decode), values, rate)
        print(f"    {'':<24}{wrong:7.4f} of the frames are wrong")
        met.append(wrong <= case.row.fer[1])
        del values, decode
    return all(met)


def time_encoding(on_cuda: bool) -> bool:
    encoder = Encoder("nr-ldpc:bg=1,z=384", threads=1)
    messages = np.random.default_rng(1).integers(0, 256, (40_000, encoder.code.k // 8), np.uint8)
    seconds = {
        "one core, packed bits": median_seconds(lambda: encoder.encode(messages, packed=True))
    }
    if on_cuda:
        import torch

        tensor = torch.from_numpy(np.unpackbits(messages, axis=-1)).cuda()
        seconds["PyTorch on CUDA"] = median_seconds(
            lambda: (encoder.encode(tensor), torch.cuda.synchronize())
        )
    print("encoding N1's code")
    met = []
    for what, each in seconds.items():
        gbps, must = 8 * messages.size / each / 1e9, ENCODING_MUSTS[what]
        met.append(gbps >= must)
        print(f"    {what:<24}{gbps:7.2f} Gb/s; must {must}: {'met' if met[-1] else 'MISSED'}")
    return all(met)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=["N1", "T1", "W1", "M1", "G1"])
    parser.add_argument("--device", default="cuda", help="with cpu, only one core's encoding")
    parser.add_argument("--matrices", type=Path, default=TEST_DATA / "matrices")
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "parifold")
    arguments = parser.parse_args()
    rows = {row.name: row for row in ROWS}
    rows["N1"] = replace(rows["N1"], options="--ebn0 1.3 --iterations 10")
    on_gpu = arguments.device != "cpu"
    met = [time_encoding(on_gpu)]
    for name in arguments.rows if on_gpu else []:
        case = Case(rows[name], arguments.matrices, arguments.device)
        met.append(time_row(case, arguments.program))
        del case
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
