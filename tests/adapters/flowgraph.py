"""Runs one of Parifold's blocks in a flowgraph, for the Python that has GNU Radio.

The argument is a JSON object with the block's name and options. The input is the file `input`, and
the results go to `results.json`.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pmt
from gnuradio import blocks, digital, gr, parifold


class PausingSource(gr.sync_block):
    """Gives its values, and then nothing, but never ends."""

    def __init__(self, values):
        super().__init__("pausing_source", [], [values.dtype])
        self.values = values

    def work(self, _, outputs):
        piece, self.values = np.split(self.values, [len(outputs[0])])
        outputs[0][: len(piece)] = piece
        time.sleep(0 if len(piece) else 0.01)
        return len(piece)


def run(block, options, dtype, pause_until=None, demapper=None, runs=1, head=None):
    values = np.fromfile("input", dtype)
    finite = blocks.vector_source_c if values.dtype.kind == "c" else blocks.vector_source_f
    source = PausingSource(values) if pause_until else finite(values)
    decoder = getattr(parifold, block)(**options)
    before = []
    if demapper:
        constellation = getattr(digital, demapper)()
        before.append(digital.constellation_soft_decoder_cf(constellation.base()))
    after = [blocks.head(1, head)] if head else []
    sink, messages, graph = blocks.vector_sink_b(), blocks.message_debug(), gr.top_block()
    graph.connect(source, *before, decoder, *after, sink)
    graph.msg_connect(decoder, "outcomes", messages, "store")
    if pause_until:
        graph.start()
        if pause_until.get("lock"):
            while decoder.nitems_read(0) < len(values):
                time.sleep(0.01)
            graph.lock()
            graph.unlock()
        give_up = time.monotonic() + pause_until["seconds"]
        while len(sink.data()) < pause_until["bytes"] and time.monotonic() < give_up:
            time.sleep(0.01)
        output = sink.data()
        graph.stop()
        graph.wait()
    else:
        graph.run()
        for _ in range(runs - 1):
            source.rewind()
            graph.run()
        output = sink.data()
    tags = {}
    for tag in sink.tags():
        tags.setdefault(str(tag.key), []).append(pmt.to_python(tag.value))
    return {
        "output": output,
        "tags": tags,
        "offsets": [tag.offset for tag in sink.tags() if str(tag.key) == "ok"],
        "outcomes": [
            pmt.to_python(messages.get_message(i)) for i in range(messages.num_messages())
        ],
        "counts": [decoder.frames(), decoder.failed()],
    }


try:
    results = run(**json.loads(sys.argv[1]))
except (parifold.InputError, parifold.DeviceError) as error:
    results = {"error": f"{type(error).__name__}: {error}"}
Path("results.json").write_text(json.dumps(results))
