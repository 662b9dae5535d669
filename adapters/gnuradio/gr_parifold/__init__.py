"""Parifold's LDPC and turbo decoders as GNU Radio blocks.

Every block takes these options, besides its own:

    iterations: The most iterations for a frame. 0 means the code's default.
    osd: The order of ordered-statistics decoding for LDPC frames that fail: 0, 1, 2 or None.
    device: "auto", "cpu", "cuda[:N]" or "opencl[:N]".
    threads: The threads that decode on a CPU. 0 means one for each core.
    batch: The frames that are decoded together. 0 leaves the choice to the device.
    max_latency: The most seconds that a frame waits for its batch to fill.
    drop_failed: Leaves the frames that are not ok out of the output.

See docs/how-to/gnuradio.md for the tags and messages.
"""

import os
from collections.abc import Sequence
from typing import Any

from ._blocks import Block, DeviceError, InputError, Output

__all__ = ["Block", "DeviceError", "InputError", "ccsds_receiver", "decoder", "dvb_s2_receiver"]


def decoder(
    code: str | os.PathLike[str],
    input: str = "llrs",
    output: str = "bits",
    *,
    positive_is_one: bool = True,
    auto_scale: bool = False,
    modulation: str | Sequence[complex] = "",
    **options: Any,
) -> Block:
    """Makes a block that decodes frames which follow one another from the first item on.

    Args:
        code: The name of a code, or the path of a matrix file.
        input: "llrs" for floats, or "symbols" for complex numbers.
        output: "bits" for one bit in each byte, "bytes" for packed bits, or "ts" for the transport
            stream of a DVB mode.
        positive_is_one: Whether a positive LLR means 1, as it does in GNU Radio's own blocks.
        auto_scale: Fits the scale of each frame, for soft values that are not true LLRs.
        modulation: The name of the symbols' constellation, or its points in the order of their
            labels. The default is the code's own.
    """
    name = os.fspath(code)
    if "modcod=auto" in name:
        raise InputError(f"{name}: a stream of PLFRAMEs needs the DVB-S2 receiver")
    values = _values(input, positive_is_one, auto_scale, modulation)
    return _block("parifold_decoder", name, values, output, False, None, **options)


def dvb_s2_receiver(
    output: str = "ts", *, gold: int = 0, stream_id: int | None = None, **options: Any
) -> Block:
    """Makes a block that finds and decodes the PLFRAMEs in a stream of DVB-S2 or S2X symbols.

    Args:
        output: "ts" for the transport stream, or "bytes" or "bits" for the BBFRAMEs.
        gold: The number of the Gold code that scrambles the PLFRAMEs.
        stream_id: The transport stream to take (ISI). The default is the first that arrives.
    """
    if stream_id is not None and not 0 <= stream_id <= 255:
        raise InputError(f"stream_id must be from 0 to 255, not {stream_id}")
    code = f"dvb-s2:modcod=auto,gold={gold}"
    values = _values("symbols", False, False, "")
    return _block("parifold_dvb_s2_receiver", code, values, output, True, stream_id, **options)


def ccsds_receiver(
    code: str,
    input: str = "llrs",
    output: str = "bytes",
    *,
    positive_is_one: bool = True,
    auto_scale: bool = False,
    modulation: str = "",
    **options: Any,
) -> Block:
    """Makes a block that finds the markers in a CCSDS stream, and decodes the frames after them.

    The arguments are those of `decoder`. The modulation is "bpsk", the default, or "qpsk". The
    search finds each frame's sign, so `positive_is_one` affects only the tag `inverted`.
    """
    if not code.startswith("ccsds-"):
        raise InputError(f"the CCSDS receiver needs a code such as ccsds-c2, not {code!r}")
    values = _values(input, positive_is_one, auto_scale, modulation)
    return _block("parifold_ccsds_receiver", code, values, output, True, None, **options)


def _values(
    input: str, positive_is_one: bool, auto_scale: bool, modulation: str | Sequence[complex]
) -> dict[str, Any]:
    """The arguments of `Block` that describe its input."""
    if input not in ("llrs", "symbols"):
        raise InputError(f"input must be 'llrs' or 'symbols', not {input!r}")
    if input == "llrs" and len(modulation):
        raise InputError("a modulation applies only to input='symbols'")
    return {
        "takes_symbols": input == "symbols",
        "positive_is_one": positive_is_one and input == "llrs",
        "auto_scale": auto_scale,
        "modulation": modulation if isinstance(modulation, str) else "",
        "points": [] if isinstance(modulation, str) else list(modulation),
    }


def _block(
    name: str,
    code: str,
    values: dict[str, Any],
    output: str,
    sync: bool,
    stream_id: int | None,
    /,
    *,
    iterations: int = 0,
    osd: int | None = None,
    device: str = "auto",
    threads: int = 0,
    batch: int = 0,
    max_latency: float = 0.02,
    drop_failed: bool = False,
) -> Block:
    if output not in Output.__members__:
        raise InputError(f"output must be 'bits', 'bytes' or 'ts', not {output!r}")
    if batch < 0:
        raise InputError(f"batch must be 0 or more, not {batch}")
    if drop_failed and output == "ts":
        raise InputError(
            "drop_failed does not apply to a transport stream, which flags bad packets"
        )
    return Block(
        name=name,
        code=code,
        output=Output.__members__[output],
        sync=sync,
        stream_id=stream_id,
        drop_failed=drop_failed,
        iterations=iterations or None,
        osd=osd,
        device=device,
        threads=threads,
        batch=batch,
        max_latency=max_latency,
        **values,
    )
