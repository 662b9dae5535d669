"""One code's part in a call: its checked input, and the arrays that it fills."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from .. import _native
from .._arguments import real, real_or_none, whole_or_none, wrong_type
from .._arrays.frames import (
    HOST_TYPES,
    batch_of,
    bit_frames,
    broadcasts,
    is_complex,
    is_lowest_bit_first,
    packed_bytes,
    real_type_of,
    reversed_bits,
    soft_values,
)
from .._arrays.libraries import NUMPY, TYPES, Array, NumPy, Shape
from .._code import Code
from .._decoded import ARRAYS, Decoded
from .._errors import InputError
from .._harq import HarqBuffer
from .._symbols import Modulation, constellation_of, variances
from .spare import SpareMemory

# As `Selection` in C++.
SELECTIONS = {"message": 1, "codeword": 2, "sent": 3, "observables": 4}
READY_TYPES = {np.dtype(name) for name in HOST_TYPES}
BIT, COUNT = TYPES["int8"], TYPES["int32"]


# Most callers ask for the same again and again.
_reading = lru_cache(maxsize=16)(_native.Reading)
LLRS = _reading("llrs", None, None, False, False, None, None)


def reading_of(
    probabilities: bool,
    are_symbols: bool,
    sigma: object,
    crossover: object,
    scale: object,
    positive_is_one: bool,
    constellation: _native.Constellation | None,
    variance: object,
) -> _native.Reading:
    if are_symbols and (probabilities or sigma is not None or crossover is not None):
        raise InputError("complex symbols take noise=, and not probabilities, sigma or crossover")
    if not are_symbols and (constellation is not None or variance is not None):
        raise InputError(
            "modulation and noise are for complex symbols, and these values are real; if they are "
            "I and Q in turn, give symbols=True"
        )
    if probabilities + (sigma is not None) + (crossover is not None) > 1:
        raise InputError(f"give only one of {probabilities=}, {sigma=} and {crossover=}")
    kind, name, noise = (
        "probabilities" if probabilities else "symbols" if are_symbols else "llrs",
        "sigma",
        sigma,
    )
    if sigma is not None:
        kind = "samples"
    elif crossover is not None:
        kind, name, noise = "bits", "crossover", crossover
    is_auto = isinstance(scale, str) and scale == "auto"
    return _reading(
        kind,
        None if _is_an_array(noise) else real_or_none(name, noise),
        None if scale is None or is_auto else real("llr_scale", scale),
        is_auto,
        positive_is_one,
        constellation,
        None if _is_an_array(variance) else real_or_none("noise", variance),
    )


def _is_an_array(noise: object) -> bool:
    return isinstance(noise, list | tuple) or bool(getattr(noise, "shape", ()))


def _noise_of_each_frame(library: NumPy, name: str, noise: object, batch: Shape) -> Array:
    """Broadcast to the batch. It may have the frames' axis too, with a length of 1."""
    array = library.array(noise)
    real_type_of(name, array)
    shape = tuple(array.shape)
    if len(shape) == len(batch) + 1 and shape[-1] == 1:
        array = array[..., 0]
    if not broadcasts(tuple(array.shape), batch):
        raise InputError(f"{name} has the shape {shape}, but the frames are a batch of {batch}")
    return library.converted(library.broadcast(array, batch), "float32")


def _bits_in(code: Code, output: str) -> int:
    if output not in SELECTIONS:
        hint = f"; {output}=True gives that" if output in ("soft", "extrinsic") else ""
        raise InputError(
            f"output must be 'message', 'codeword', 'sent' or 'observables', not {output!r}{hint}"
        )
    return code._handle.selected_bits(SELECTIONS[output])


def plain_call(
    spare: SpareMemory, code: Code, values: Array
) -> tuple[_native.Call, Decoded] | None:
    """The same as `Call` without options, for an array that needs no converting; else None.

    For one short frame, `Call` would take longer than the decoding.
    """
    shape = values.shape
    if values.dtype not in READY_TYPES or shape[-1:] != (code.sent,) or not values.flags.carray:
        return None
    result = Decoded()
    result.soft = result.extrinsic = result.blocks_ok = result.osd = None
    bits = result.bits = spare.empty("bits", (*shape[:-1], _bits_in(code, "message")), BIT)
    outcomes = result._outcomes = spare.empty("outcomes", (*shape[:-1], 4), COUNT)
    arrays = values, None, None, bits, outcomes, None, None, None, None
    return _native.Call(
        code._handle, LLRS, SELECTIONS["message"], None, None, False, *arrays
    ), result


class Call:
    """The options are those of `Decoder.decode`."""

    __slots__ = ("handle", "harq", "is_little", "library", "result")

    def __init__(
        self,
        library: NumPy,
        spare: SpareMemory,
        input_all: bool,
        has_osd: bool,
        code: Code,
        values: object,
        syndrome: object = None,
        output: str | None = None,
        soft: bool = False,
        extrinsic: bool = False,
        blocks_ok: bool = False,
        harq: HarqBuffer | None = None,
        probabilities: bool = False,
        sigma: object = None,
        crossover: object = None,
        llr_scale: float | str | None = None,
        positive_is_one: bool = False,
        packed: bool | str = False,
        iterations: int | None = None,
        symbols: bool = False,
        modulation: Modulation = None,
        noise: object = None,
    ) -> None:
        length = code.n if input_all else code.sent
        self.is_little = is_lowest_bit_first(packed, code._is_error_model)
        packed = bool(packed)
        if code._is_error_model and syndrome is None:
            values, syndrome = None, values
        has_priors = values is None and code._is_error_model
        array = None if has_priors else library.array(values)
        batch: Shape
        constellation = constellation_of(modulation)
        are_symbols = bool(symbols) or (not has_priors and is_complex(array))
        if has_priors:
            if probabilities or are_symbols or sigma is not None or crossover is not None:
                raise InputError(
                    "a model's values are its detection events; to give other priors, give the "
                    "events as syndrome="
                )
            batch = ()
        elif are_symbols:
            count = _native.Constellation.of_code(code._handle, constellation).symbols(length)
            if is_complex(array):
                batch_of("values", array, count, "symbols")
                array = library.components(array)
            array = soft_values(library, array)[0]
            batch = batch_of("values", array, 2 * count, "values of I and Q")
        elif crossover is None:
            array, were_integers = soft_values(library, array)
            batch = batch_of("values", array, length, "soft values")
            if were_integers and probabilities:
                raise InputError("probabilities cannot be integers")
            if were_integers and llr_scale is None:
                llr_scale = "auto"
        else:
            array, batch = bit_frames(library, "hard bits", array, length, packed, self.is_little)
        reading = LLRS
        is_plain = sigma is crossover is llr_scale is noise is None and constellation is None
        if probabilities or positive_is_one or are_symbols or not is_plain:
            reading = reading_of(
                bool(probabilities), are_symbols, sigma, crossover, llr_scale,
                bool(positive_is_one), constellation, noise,
            )  # fmt: skip

        if syndrome is not None:
            code._handle.require_matrix()
            syndrome, its_batch = bit_frames(
                library,
                "detection events" if has_priors else "syndrome",
                library.array(syndrome),
                code.m,
                packed,
                self.is_little,
            )
            if math.prod(batch) == 1 and broadcasts(batch, its_batch):
                batch = its_batch
            if its_batch != batch:
                raise InputError(
                    f"the values are a batch of {batch}, but the syndromes of {its_batch}"
                )
        if are_symbols:
            noise = variances(library, noise, batch, count) if _is_an_array(noise) else None
        else:
            name, noise = ("sigma", sigma) if crossover is None else ("crossover", crossover)
            noise = (
                _noise_of_each_frame(library, name, noise, batch) if _is_an_array(noise) else None
            )
        if harq is not None and not isinstance(harq, HarqBuffer):
            raise wrong_type("harq", "a HarqBuffer", harq)
        toward_a_syndrome = "observables" if code._is_error_model else "codeword"
        output = output or ("message" if syndrome is None else toward_a_syndrome)
        bits = _bits_in(code, output)

        def empty(kind: str, length: int, element: str) -> Array:
            return library.output(spare, kind, (*batch, length), element)

        result = self.result = Decoded()
        self.library = library
        result.bits = (
            empty("bits", packed_bytes(bits), "uint8") if packed else empty("bits", bits, "int8")
        )
        result._outcomes = empty("outcomes", 4, "int32")
        result.soft = empty("soft", code.n, "float32") if soft else None
        result.extrinsic = empty("extrinsic", length, "float32") if extrinsic else None
        result.blocks_ok = empty("blocks_ok", code.blocks, "bool") if blocks_ok else None
        result.osd = library.output(spare, "osd", batch, "bool") if has_osd else None

        arrays: Sequence[object] = (
            array, noise, syndrome, result.bits,
            result._outcomes, result.soft, result.extrinsic, result.blocks_ok, result.osd,
        )  # fmt: skip
        if library is not NUMPY:
            arrays = [None if each is None else library.lent(each) for each in arrays]
        self.harq = harq
        buffer = None if harq is None else harq._handle
        iterations = whole_or_none("iterations", iterations)
        self.handle = _native.Call(
            code._handle, reading, SELECTIONS[output], buffer, iterations, packed, *arrays
        )

    def finished(self) -> Decoded:
        """After the decoder has run it."""
        result = self.result
        if self.library.allocates_for_the_caller:
            for name in ARRAYS:
                if (array := getattr(result, name)) is not None:
                    setattr(result, name, self.library.handed_over(array))
        if self.is_little:
            result.bits = reversed_bits(result.bits)
        return result
