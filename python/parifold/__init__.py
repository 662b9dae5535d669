"""A fast decoder for low-density parity-check (LDPC) codes and turbo codes.

The usual input is a log-likelihood ratio (LLR) for each bit, ln(P(0) / P(1)). A positive LLR means
0.

Examples:
    >>> import numpy as np
    >>> code = Code("wifi:n=648,rate=1/2")
    >>> random = np.random.default_rng(1)
    >>> messages = random.integers(0, 2, (100, code.k))
    >>> samples = random.normal(1 - 2.0 * Encoder(code).encode(messages), 0.6)
    >>> bits, ok, iterations = Decoder(code).decode(2 * samples / 0.6**2)
    >>> print(ok.all(), (bits == messages).all())
    True True
"""

from . import _native, reconcile
from ._code import Code
from ._decoded import Decoded
from ._decoder import Decoder, Job
from ._devices import Device, devices
from ._encoder import Encoder
from ._ensemble import Ensemble, make_code
from ._errors import DeviceError, DeviceWarning, Error, InputError, InputWarning
from ._harq import HarqBuffer
from ._plotting.figure import plot
from ._results import Failures, Point, read_results
from ._simulation import simulate
from ._streams import DecodedStream, StreamDecoder, StreamEncoder, StreamTotals
from ._symbols import constellation

__version__: str = _native.version
__all__ = [
    "Code",
    "Decoded",
    "DecodedStream",
    "Decoder",
    "Device",
    "DeviceError",
    "DeviceWarning",
    "Encoder",
    "Ensemble",
    "Error",
    "Failures",
    "HarqBuffer",
    "InputError",
    "InputWarning",
    "Job",
    "Point",
    "StreamDecoder",
    "StreamEncoder",
    "StreamTotals",
    "constellation",
    "devices",
    "make_code",
    "plot",
    "read_results",
    "reconcile",
    "simulate",
]
