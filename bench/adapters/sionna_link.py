"""Compare Sionna's decoders with those of `parifold.sionna`, on the same input.

`decoder` times the 5G decoder alone. `link` runs Sionna's PUSCH link over a fading channel, with
only its decoder swapped. Sionna's decoder is timed with and without `torch.compile`.
"""

import argparse
import json
import statistics
import time
import warnings
from collections.abc import Callable
from typing import Any

import torch
from sionna import phy

import parifold
import parifold.sionna

RUNS = 5


def seconds_of(work: Callable[[], object]) -> float:
    times = []
    for _ in range(RUNS + 1):
        start = time.perf_counter()
        work()
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def lost(bits: Any, truth: Any) -> int:
    return int((bits != truth).any(-1).sum())


def time_decoders(batch: int, compiles: bool) -> None:
    """Each has the batch that suits it: Sionna's messages take far more memory."""
    k, n, ebn0 = 8448, 25344, 0.8
    encoder = parifold.sionna.LDPC5GEncoder(k, n)
    messages = torch.randint(2, (16 * batch, k), device=phy.config.device).float()
    variance = n / (2 * k * 10 ** (ebn0 / 10))
    sent = 2 * encoder(messages) - 1
    logits = 2 * (sent + variance**0.5 * torch.randn_like(sent)) / variance
    theirs = phy.fec.ldpc.LDPC5GDecoder(encoder)
    decoders = {"parifold": parifold.sionna.LDPC5GDecoder(encoder), "sionna": theirs}
    if compiles:
        decoders["sionna, compiled"] = torch.compile(theirs)
    for name, decoder in decoders.items():
        parts = logits.split(len(logits) if name == "parifold" else batch)
        seconds = seconds_of(lambda: decoder(parts[0]))  # noqa: B023
        errors = lost(torch.cat([decoder(part) for part in parts]), messages)
        speed = len(parts[0]) * k / seconds / 1e9
        print(json.dumps({"decoder": name, "gbps": speed, "lost": errors, "of": len(logits)}))


def run_link(batch: int, batches: int) -> None:
    config = phy.nr.PUSCHConfig()
    config.carrier.n_size_grid, config.tb.mcs_index = 106, 16
    transmitter = phy.nr.PUSCHTransmitter(config)
    fading = phy.channel.RayleighBlockFading(num_rx=1, num_rx_ant=4, num_tx=1, num_tx_ant=1)
    channel = phy.channel.OFDMChannel(fading, transmitter.resource_grid)
    decoders = {"parifold": parifold.sionna.TBDecoder(transmitter._tb_encoder), "sionna": None}
    for name, decoder in decoders.items():
        receiver = phy.nr.PUSCHReceiver(transmitter, tb_decoder=decoder)

        def errors_at(snr: float, receiver: Any = receiver) -> int:
            grid, payloads = transmitter(batch)
            noise = 10 ** (-snr / 10)
            return lost(receiver(channel(grid, noise), noise), payloads)

        # Both decoders meet the same blocks, fades and noise.
        phy.config.seed = 1
        curve = {snr: sum(errors_at(snr) for _ in range(batches)) for snr in range(4, 15, 2)}
        speed = batch / seconds_of(lambda: errors_at(10))
        point = {"decoder": name, "blocks_per_second": speed, "lost": curve, "of": batch * batches}
        print(json.dumps(point))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["decoder", "link"])
    parser.add_argument("--batch", type=int, default=256, help="the frames in a call of Sionna's")
    parser.add_argument("--batches", type=int, default=4, help="at each point of the link's curve")
    parser.add_argument("--no-compile", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", parifold.InputWarning)
    torch.manual_seed(1)
    with torch.no_grad():
        if arguments.case == "decoder":
            time_decoders(arguments.batch, not arguments.no_compile)
        else:
            run_link(arguments.batch, arguments.batches)


if __name__ == "__main__":
    main()
