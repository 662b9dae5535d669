"""Decoders for sinter, which measures the logical error rates of Stim's circuits.

Examples:
    >>> sorted(decoders())
    ['parifold-osd', 'parifold-relay']
"""

from typing import Any

import numpy as np
import sinter
import stim
from numpy.typing import NDArray

from ._decoder import Decoder

__all__ = ["SinterDecoder", "decoders"]


class _CompiledDecoder(sinter.CompiledDecoder):  # type: ignore[misc]
    def __init__(self, model: stim.DetectorErrorModel, options: dict[str, Any]) -> None:
        self.bytes = (model.num_observables + 7) // 8
        has_work = model.num_detectors != 0 and model.num_observables != 0
        self.decoder = Decoder(model, **options) if has_work else None

    def decode_shots_bit_packed(
        self, *, bit_packed_detection_event_data: NDArray[np.uint8]
    ) -> NDArray[np.uint8]:
        events = bit_packed_detection_event_data
        if self.decoder is None:
            return np.zeros((len(events), self.bytes), np.uint8)
        flips: NDArray[np.uint8] = self.decoder.decode(events, packed="little").bits
        return flips


class SinterDecoder(sinter.Decoder):  # type: ignore[misc]
    """A decoder with your own options, for sinter's `custom_decoders`.

    Each of sinter's processes opens the device for itself, and several can share a card.

    Args:
        **options: Keyword arguments of `Decoder`. `threads` defaults to 1, as sinter starts a
            process for each core.
    """

    def __init__(self, **options: Any) -> None:
        self.options = {"threads": 1} | options

    def compile_decoder_for_dem(self, *, dem: stim.DetectorErrorModel) -> sinter.CompiledDecoder:
        """Return the decoder of one model. Sinter calls this."""
        return _CompiledDecoder(dem, self.options)


def decoders(**options: Any) -> dict[str, sinter.Decoder]:
    """Return sinter's `custom_decoders`.

    "parifold-relay" is Relay-BP, and "parifold-osd" is sum-product. Both give the shots that they
    leave unexplained to OSD of order 2.

    Args:
        **options: Keyword arguments of `Decoder` for both, such as `device`.
    """
    return {
        "parifold-relay": SinterDecoder(**options),
        "parifold-osd": SinterDecoder(**{"algorithm": "sum-product", "osd": 2} | options),
    }
