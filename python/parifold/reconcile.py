"""Key reconciliation: two parties turn correlated raw data into one key.

Messages are bytes, and carrying them is your job. Authenticating them, and the privacy
amplification of the key, are your job too.

Examples:
    >>> import numpy as np
    >>> random = np.random.default_rng(1)
    >>> alice = random.integers(0, 2, 100_000)
    >>> bob = alice ^ (random.random(alice.size) < 0.03)
    >>> sender, receiver = Sender(alice, qber=0.03), Receiver(bob, qber=0.03)
    >>> message = sender.start()
    >>> while message is not None:
    ...     message = sender.step(receiver.step(message))
    >>> print((receiver.key == alice).all(), round(receiver.qber, 2))
    True 0.03
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import real_or_none, text, whole, wrong_type
from ._arrays.frames import HOST_TYPES, bit_frames, is_complex, real_type_of
from ._arrays.libraries import NumPy
from ._calls.turns import Turns
from ._errors import DeviceWarning, InputError, InputWarning, warn

__all__ = ["Party", "Receiver", "Sender"]

Bytes = bytes | bytearray | memoryview


class Party:
    """What a `Sender` and a `Receiver` have in common. Give exactly one of `qber` and `snr`.

    Args:
        data: This party's raw bits, or its Gaussian samples. Bits are an array of 0 and 1, or are
            packed in `bytes`. Samples may have any scale and mean, and must not change until the
            party is done. A complex sample counts as two.
        qber: For bits: roughly the share in which the two keys differ, from 0 to 0.25. The
            receiver measures the true share, unless `one_way` is set.
        snr: For samples: the signal-to-noise ratio, from 0.0001 to 10, not in decibels.
        dimensions: The number of samples that are rotated together: 1, 2, 4 or 8. The sender's
            choice counts.
        one_way: Allows only one message and its answer. More bits are then leaked, and a frame
            that fails is dropped.
        packed: Says that `data` is uint8 with eight bits in each, and makes `key` such an array
            too. `bytes` imply this.
        device: "auto", "cpu", "cuda[:N]" or "opencl[:N]". The two parties' devices may differ.
        threads: The number of threads on the host. 0 means one thread for each core.

    Raises:
        InputError: An option is invalid, or the data does not suit the options.
        DeviceError: The named device is absent or failing.
    """

    def __init__(
        self,
        data: Any,
        *,
        qber: float | None = None,
        snr: float | None = None,
        dimensions: int = 8,
        one_way: bool = False,
        packed: bool = False,
        device: str = "auto",
        threads: int = 0,
    ) -> None:
        if isinstance(data, Bytes):
            data, packed = np.frombuffer(data, np.uint8), True
        self._is_packed = bool(packed)
        # The library reads samples where they are, so they must stay alive.
        self._values = NumPy().array(data).reshape(-1)
        length = self._values.size * (8 if packed else 1)
        if snr is None or packed:
            if not packed and self._values.dtype == np.uint8 and self._values.max(initial=0) > 1:
                raise InputError("the key must be 0 or 1; for packed bits, give packed=True")
            self._values, _ = bit_frames(NumPy(), "the key", self._values, length, packed)
        else:
            self._values = _samples_in(self._values)
        self._handle = _native.Party(
            isinstance(self, Sender),
            self._values,
            length if packed else None,
            real_or_none("qber", qber),
            real_or_none("snr", snr),
            whole("dimensions", dimensions),
            bool(one_way),
            text("device", device),
            whole("threads", threads),
        )
        self._has_bits = snr is None
        self._turns = Turns("party")
        if message := self._handle.device_warning():
            warn(DeviceWarning(message))

    def _step(self, message: Bytes) -> bytes:
        if not isinstance(message, Bytes):
            raise wrong_type("a message", "bytes", message)
        answer = self._turns.run(self._handle.step, np.frombuffer(message, np.uint8))
        if self.done and self.key_bits == 0:
            warn(InputWarning(self._handle.no_frame_kept()))
        return answer

    def _count(self, name: str) -> int:
        return self._turns.run(self._handle.counts)[name]

    @property
    def done(self) -> bool:
        """Whether the key is complete. A receiver must still send its last message."""
        return self._turns.run(self._handle.done)

    @cached_property
    def key(self) -> NDArray[np.uint8]:
        """The reconciled key, without any frame that failed. It exists once the party is `done`."""
        packed = np.frombuffer(self._turns.run(self._handle.key), np.uint8)
        return packed if self._is_packed else np.unpackbits(packed, count=self.key_bits)

    @property
    def key_bits(self) -> int:
        """The length of `key` in bits, even if it is packed."""
        return self._count("key_bits")

    @property
    def leaked_bits(self) -> int:
        """The bits that the messages reveal about `key`, which must be amplified away."""
        return self._count("leaked_bits")

    @property
    def round_trips(self) -> int:
        """The number of the sender's messages that have been answered."""
        return self._count("round_trips")

    @property
    def qber(self) -> float | None:
        """The exact share of wrong bits in the kept frames. It is None for samples or no frame."""
        kept = self.kept_values
        return self._count("errors") / kept if kept and self._has_bits else None

    @property
    def frames(self) -> int:
        """The number of frames that are finished."""
        return self._count("frames")

    @property
    def dropped_frames(self) -> int:
        """The number of those frames that failed, and are left out of the key."""
        return self._count("dropped_frames")

    @property
    def kept_values(self) -> int:
        """The number of raw bits or samples in the frames that are kept."""
        return self._count("kept_values")

    @property
    def kept_ranges(self) -> list[tuple[int, int]]:
        """The start and the stop of each run of those values. A complex sample counts as two."""
        return self._turns.run(self._handle.kept_ranges)

    @property
    def nans(self) -> int:
        """The number of this party's samples that were NaN or infinite. They count as unknown."""
        return self._count("nans")

    @property
    def device(self) -> str:
        """The name of the device in use. It is never "auto"."""
        return self._handle.device()


class Sender(Party):
    """The party whose data defines the key. It takes the arguments of `Party`.

    That is Alice for a key of bits, and Bob in the reverse reconciliation of samples.
    """

    def start(self) -> bytes:
        """Return the first message.

        Raises:
            InputError: The key is too short, or the sender has started already.
        """
        return self._turns.run(self._handle.start)

    def step(self, message: Bytes) -> bytes | None:
        """Take the receiver's message, and return the next one, or None once the key is complete.

        Raises:
            InputError: As for `Receiver.step`.
        """
        return self._step(message) or None


class Receiver(Party):
    """The party that decodes, and so needs the faster device. It takes the arguments of `Party`."""

    def step(self, message: Bytes) -> bytes:
        """Take the sender's message, and return the answer.

        Raises:
            InputError: The message is damaged, cut, repeated or too long. The party can then still
                take the right message. After any other error, it takes no more.
        """
        return self._step(message)


def _samples_in(array: NDArray[Any]) -> NDArray[Any]:
    if is_complex(array):
        array = NumPy().components(array)
    if real_type_of("the samples", array) == "bool":
        raise InputError("a key of bits needs qber, and Gaussian samples need snr")
    is_known = array.dtype.name in HOST_TYPES and array.dtype.isnative
    return np.ascontiguousarray(array, None if is_known else np.float32)
