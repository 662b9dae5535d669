"""Measures the DVB-S2 receiver block on one core, behind gr-dtv's transmitter and noise.

Run it with the Python that has GNU Radio, after installing adapters/gnuradio. The time is the CPU
time of the block's thread, from GNU Radio's performance counters.
"""

import os
import statistics

import numpy as np
from gnuradio import analog, blocks, dtv, gr, parifold

# Each mode's constellation, its rate, and the Es/N0 that EN 302 307-1 requires for it.
MODES = [("QPSK", "1/2", 1.0), ("8PSK", "3/4", 7.91), ("16APSK", "3/4", 10.21)]
MARGIN_DB = 1
PACKETS = 10_000
RUNS = 3


def measure(points: str, code_rate: str, esn0: float) -> tuple[float, float]:
    """Returns the symbols and the stream's bits for each second of the block's CPU time."""
    packets = np.random.default_rng(1).integers(0, 128, (PACKETS, 188), np.uint8)
    packets[:, 0] = 0x47
    size, rate = dtv.FECFRAME_NORMAL, getattr(dtv, "C" + code_rate.replace("/", "_"))
    code, mode = (dtv.STANDARD_DVBS2, size, rate), (size, rate, getattr(dtv, f"MOD_{points}"))
    channel, sink = blocks.add_cc(), blocks.vector_sink_b()
    receiver = parifold.dvb_s2_receiver(device="cpu", threads=1)
    # The adder cuts the last frame short, which needs no warning.
    receiver.set_log_level("error")
    graph = gr.top_block()
    graph.connect(
        blocks.vector_source_b(packets.ravel()),
        dtv.dvb_bbheader_bb(*code, dtv.RO_0_35, dtv.INPUTMODE_NORMAL, dtv.INBAND_OFF, 168, 4000000),
        dtv.dvb_bbscrambler_bb(*code),
        dtv.dvb_bch_bb(*code),
        dtv.dvb_ldpc_bb(*code, dtv.MOD_OTHER),
        dtv.dvbs2_interleaver_bb(*mode),
        dtv.dvbs2_modulator_bc(*mode, dtv.INTERPOLATION_OFF),
        dtv.dvbs2_physical_cc(*mode, dtv.PILOTS_ON, 0),
        # The framer puts a zero after each symbol.
        blocks.keep_m_in_n(gr.sizeof_gr_complex, 1, 2, 0),
        channel,
        receiver,
        sink,
    )
    graph.connect(analog.noise_source_c(analog.GR_GAUSSIAN, 10 ** (-esn0 / 20), 1), (channel, 1))
    graph.run()
    received = np.array(sink.data(), np.uint8)
    if receiver.failed() or not np.array_equal(received, packets.ravel()[: len(received)]):
        raise SystemExit(f"{points} {code_rate}: the transport stream came back damaged")
    seconds = receiver.pc_work_time_total() / gr.high_res_timer_tps()
    return receiver.nitems_read(0) / seconds, 8 * len(received) / seconds


def main() -> None:
    os.environ |= {"GR_CONF_PERFCOUNTERS_ON": "True", "GR_CONF_PERFCOUNTERS_CLOCK": "thread"}
    print("| Mode | Es/N0 | Million symbols/s | Transport stream |\n|---|---|---|---|")
    for points, rate, required in MODES:
        esn0 = required + MARGIN_DB
        runs = [measure(points, rate, esn0) for _ in range(RUNS)]
        symbols, bits = (statistics.median(column) / 1e6 for column in zip(*runs, strict=True))
        print(f"| {points} {rate} | {esn0:.1f} dB | {symbols:.1f} | {bits:.0f} Mb/s |")


if __name__ == "__main__":
    main()
