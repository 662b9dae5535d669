"""GNU Radio's DVB transmitters, for the Python that has GNU Radio.

The standard input is a JSON list of transmissions. Each names a transport stream and the file for
its symbols, and has gr-dtv's names for its mode.
"""

import json
import sys

from gnuradio import blocks, dtv, gr


def outer_blocks(standard, size, rate, points, mode):
    return [
        dtv.dvb_bbheader_bb(standard, size, rate, dtv.RO_0_35, mode, dtv.INBAND_OFF, 168, 4000000),
        dtv.dvb_bbscrambler_bb(standard, size, rate),
        dtv.dvb_bch_bb(standard, size, rate),
        dtv.dvb_ldpc_bb(standard, size, rate, points),
    ]


def s2_blocks(size, rate, points, pilots=None, gold=0):
    chain = [
        *outer_blocks(dtv.STANDARD_DVBS2, size, rate, points, dtv.INPUTMODE_NORMAL),
        dtv.dvbs2_interleaver_bb(size, rate, points),
        dtv.dvbs2_modulator_bc(size, rate, points, dtv.INTERPOLATION_OFF),
    ]
    if pilots is None:
        return chain
    framer = dtv.dvbs2_physical_cc(size, rate, points, dtv.dvbs2_pilots_t(pilots), gold)
    # It puts a zero after each symbol.
    return [*chain, framer, blocks.keep_m_in_n(gr.sizeof_gr_complex, 1, 2, 0)]


def t2_blocks(size, rate, points, rotated, efficient):
    return [
        *outer_blocks(dtv.STANDARD_DVBT2, size, rate, points, dtv.dvbt2_inputmode_t(efficient)),
        dtv.dvbt2_interleaver_bb(size, rate, points),
        dtv.dvbt2_modulator_bc(size, points, dtv.dvbt2_rotation_t(rotated)),
    ]


for transmission in json.load(sys.stdin):
    source = blocks.file_source(1, transmission.pop("packets"), False)
    sink = blocks.file_sink(gr.sizeof_gr_complex, transmission.pop("symbols"))
    mode = [getattr(dtv, name) for name in transmission.pop("mode")]
    chain = (t2_blocks if "rotated" in transmission else s2_blocks)(*mode, **transmission)
    graph = gr.top_block()
    graph.connect(source, *chain, sink)
    graph.run()
    sink.close()
