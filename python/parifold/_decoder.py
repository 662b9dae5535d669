from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple, TypeVar
from weakref import ref

import numpy as np

from . import _native
from ._arguments import PathLike, real_or_none, text, whole, whole_or_none, wrong_type
from ._arrays.libraries import NumPy, library_of
from ._calls.call import Call, plain_call
from ._calls.collector import CallFuture, Collector
from ._calls.spare import SpareMemory
from ._calls.turns import Turns
from ._code import Code, as_code
from ._decoded import Decoded
from ._errors import DeviceWarning, InputError, InputWarning, warn
from ._harq import HarqBuffer
from ._streams import StreamDecoder
from ._symbols import Modulation

Result = TypeVar("Result")


class _JobLimits(NamedTuple):
    family: str
    frames: int
    message_bits: int
    sent_bits: int


def _device_name(device: object) -> object:
    return str(device) if type(device).__module__ == "torch" else device


@contextmanager
def _turns_at_harq(calls: list[Call]) -> Iterator[list[HarqBuffer]]:
    # In one order, so that two threads cannot wait for each other.
    buffers = sorted({call.harq for call in calls if call.harq}, key=id)
    with ExitStack() as locks:
        for harq in buffers:
            locks.enter_context(harq._turns.held())
        yield buffers


class Job:
    """One code's frames in a call of `Decoder.decode_jobs` or `Decoder.submit_jobs`.

    Args:
        code: The code of this transmission, or its name.
        values: The received frames, as for `Decoder.decode`.
        **options: Keyword arguments of `Decoder.decode`, such as `harq`. Two jobs of one call must
            not share a HARQ buffer.
    """

    def __init__(self, code: Code | PathLike, values: Any, **options: Any) -> None:
        if unknown := options.keys() - ((Decoder.decode.__kwdefaults__ or {}).keys() - {"sync"}):
            raise TypeError(f"decoding has no option {min(unknown)!r}")
        self._code = as_code(code)
        self._values = values
        self._options = options


class Decoder:
    """Decodes frames of one code on one device.

    Threads may share a decoder, but their calls run one at a time. The options match those of the
    `parifold` command.

    Args:
        code: A `Code`, a code's name, the path of a matrix file, or a `stim.DetectorErrorModel`.
        iterations: The iteration limit for a frame. The default depends on the code.
        device: "auto", "reference", "cpu", "cuda[:N]" or "opencl[:N]". To split each call among
            GPUs of the same model, list them, as in "cuda:0,cuda:1" or "cuda:all".
        algorithm: "auto", "sum-product", "adaptive-min-sum", "min-sum", "relay", "max-log-map" or
            "log-map".
        schedule: The order in which an LDPC decoder updates its messages: "layered" or "flooding".
        early_stop: If false, every frame runs to the iteration limit.
        scale: The factor that scales the messages of min-sum, or a turbo code's extrinsic LLRs. It
            also applies to adaptive min-sum, if `algorithm` names that. For a standard LDPC code,
            giving `scale` or `offset` makes min-sum the default algorithm.
        offset: The offset that min-sum subtracts from the magnitude of each message.
        precision: "auto", or "f32" for exact soft output.
        threads: The number of threads that decode on a CPU, or that copy arrays to and from a GPU.
            0 means one thread for each core.
        frames_in_flight: The most frames that are decoded at the same time, for measurements. 0
            lets the device choose.
        kernel: The name of a kernel to force, for measurements.
        input_all: If true, each frame of input holds all n variables instead of the sent bits.
        osd: The order, 0, 1 or 2, of ordered-statistics decoding for the LDPC frames that fail.
            Toward a codeword, such a frame is `ok` only if a CRC confirms it. The default is none,
            or 2 for a detector error model unless `algorithm` is given.
        relay_seed: The seed of Relay-BP's memory strengths.

    Raises:
        InputError: An option is invalid or does not suit the code.
        DeviceError: The named device is absent, out of memory or failing.

    Warns:
        DeviceWarning: "auto" had to skip a faster device. The warning says why.

    Examples:
        >>> decoder = Decoder("lte-turbo:k=40", iterations=4, device="cpu")
        >>> decoder.device, decoder.code.sent
        ('cpu', 132)
    """

    _code: Code | None
    _handle: _native.Decoder

    def __init__(
        self,
        code: Code | PathLike,
        *,
        iterations: int | None = None,
        device: str = "auto",
        algorithm: str = "auto",
        schedule: str = "layered",
        early_stop: bool = True,
        scale: float | None = None,
        offset: float | None = None,
        precision: str = "auto",
        threads: int = 0,
        frames_in_flight: int = 0,
        kernel: str = "auto",
        input_all: bool = False,
        osd: int | None = None,
        relay_seed: int = 0,
    ) -> None:
        if isinstance(osd, bool):
            raise wrong_type("osd", "an order of 0, 1 or 2, or None", osd)
        self._input_all = bool(input_all)
        options = _native.Options(
            whole_or_none("iterations", iterations),
            text("device", _device_name(device)),
            text("algorithm", algorithm),
            text("schedule", schedule),
            bool(early_stop),
            real_or_none("scale", scale),
            real_or_none("offset", offset),
            text("precision", precision),
            whole("threads", threads),
            whole("frames_in_flight", frames_in_flight),
            text("kernel", kernel),
            self._input_all,
            whole_or_none("osd", osd),
            whole("relay_seed", relay_seed),
        )
        if isinstance(code, _JobLimits):
            self._code = None
            self._handle = _native.Decoder.of_jobs(*code, options)
        else:
            self._code = as_code(code)
            self._handle = _native.Decoder.of_code(self._code._handle, options)
        self._has_osd = self._handle.has_osd()
        self._turns = Turns("decoder")
        self._collector = Collector()
        self._spare = SpareMemory()
        if message := self._handle.device_warning():
            warn(DeviceWarning(message))

    @classmethod
    def for_jobs(
        cls, family: str, *, frames: int, message_bits: int, sent_bits: int, **options: Any
    ) -> Decoder:
        """Create a decoder of jobs, which has no code of its own and takes any code of a family.

        The decoder reserves memory for calls of the given size. Each size is a total over all the
        jobs of a call of `decode_jobs`. A larger call still works.

        Args:
            family: "lte" or "nr".
            frames: The number of transport blocks or single code blocks.
            message_bits: The number of message bits.
            sent_bits: The number of sent bits.
            **options: Keyword arguments of `Decoder`.
        """
        limits: Any = _JobLimits(
            text("family", family),
            whole("frames", frames),
            whole("message_bits", message_bits),
            whole("sent_bits", sent_bits),
        )
        return cls(limits, **options)

    @property
    def code(self) -> Code:
        """The decoder's code. A decoder of jobs has none, and raises `InputError`."""
        if self._code is None:
            raise InputError("this decoder was made for jobs, and has no code; name one with code=")
        return self._code

    @property
    def device(self) -> str:
        """The name of the device in use, such as "cuda:0". The name is never "auto"."""
        return self._handle.device()

    @property
    def kernel(self) -> str:
        """The name of the kernel that decodes large calls. Names may change between releases."""
        return self._handle.kernel()

    @property
    def batch_size(self) -> int:
        """The number of frames that a call needs to keep the device busy."""
        return self._handle.batch_size()

    def decode(
        self,
        values: Any = None,
        *,
        syndrome: Any = None,
        output: str | None = None,
        soft: bool = False,
        extrinsic: bool = False,
        blocks_ok: bool = False,
        code: Code | PathLike | None = None,
        harq: HarqBuffer | None = None,
        probabilities: bool = False,
        sigma: Any = None,
        crossover: Any = None,
        llr_scale: float | str | None = None,
        positive_is_one: bool = False,
        packed: bool | str = False,
        iterations: int | None = None,
        symbols: bool = False,
        modulation: Modulation = None,
        noise: Any = None,
        sync: bool = False,
    ) -> Any:
        """Decode one frame, or a batch of frames of any shape.

        Args:
            values: A NumPy, PyTorch, CuPy or JAX array whose last axis has one value for each sent
                bit. By default the values are LLRs, and a positive LLR means 0. A complex array
                holds symbols instead, of any scale. For a detector error model, give each shot's
                detection events here. With `syndrome`, the values replace the model's priors.
            syndrome: The syndromes to decode toward, with m bits for each frame. A single frame of
                `values` may be combined with any number of syndromes.
            output: The bits to return: "message", "codeword" or "sent". The default is "message",
                or "codeword" with a syndrome. If `code.k_is_bound` is true, the message's positions
                are unknown, so "message" returns all n bits. "ts" gives the transport stream in a
                DVB mode's frames. "observables" is the default for a detector error model, and
                gives their predicted flips.
            soft: If true, the result also has the posterior LLRs of all n variables.
            extrinsic: If true, the result also has the posterior LLR minus the input LLR for each
                sent bit.
            blocks_ok: If true, the result also says whether each LTE or NR code block passed.
            code: The grant or mode of this transmission, if it differs from the decoder's code.
            harq: A buffer of earlier transmissions, which the decoder combines with this one.
            probabilities: If true, each value is the probability that its bit is 1.
            sigma: Says that the values are BPSK samples, with bit 0 sent as +1, and gives the
                standard deviation of their Gaussian noise. An array gives one for each frame.
            crossover: Says that the values are hard bits, and gives the probability that a bit is
                wrong. An array gives one for each frame.
            llr_scale: A factor that multiplies LLRs or samples. The decoder takes the products at
                face value. "auto" fits a scale to each frame instead. Fitting is the default for
                integer input, and for a standard code's default decoder.
            positive_is_one: If true, a positive LLR or sample means 1.
            packed: If true, all input and output bits are packed into bytes, as by
                `numpy.packbits`. "big" says the same, and "little" is Stim's order. A detector
                error model needs one of those two.
            iterations: The iteration limit for this call. It overrides the decoder's limit.
            symbols: If true, real values are symbols too, with I and Q in turn.
            modulation: The constellation of symbols, unless the code's name fixes it. Give a name
                such as "16qam", or the complex points in the order of their labels.
            noise: The variance of the complex noise in symbols. An array gives one for each frame
                or for each symbol. By default it is estimated for each frame.
            sync: If true, the values are a stream in which the frames are searched for, as
                `StreamDecoder` describes.

        Returns:
            A `Decoded`, with the decoded bits and each frame's outcome. A frame that cannot be
            decoded is not an error. Its `ok` is false. With `sync=True`, `output="ts"` or the code
            `dvb-s2:modcod=auto`, the result is a `DecodedStream` instead.

        Raises:
            InputError: An array has the wrong shape or invalid values, or the options conflict.
            DeviceError: The device fails or runs out of memory.

        Warns:
            InputWarning: Many frames fail, but would decode with another sign, scale or order.

        Examples:
            >>> rows = [[1, 1, 0, 1, 1, 0, 0], [1, 0, 1, 1, 0, 1, 0], [0, 1, 1, 1, 0, 0, 1]]
            >>> hamming = Code(rows)
            >>> decoder = Decoder(hamming)
            >>> result = decoder.decode([-4.0, 3.0, 0.5, -5.0, 4.0, -3.0, 2.0], soft=True)
            >>> print(result.bits, result.ok, result.soft[2] < 0)
            [1 0 1 1] True True
        """
        if (
            sync
            or output == "ts"
            or (self._code is not None and self._code._has_any_mode and code is None)
        ):
            if (
                soft
                or extrinsic
                or blocks_ok
                or probabilities
                or packed == "little"
                or any(given is not None for given in (syndrome, code, harq, iterations))
            ):
                raise InputError(
                    "a stream takes no syndrome, code, harq, probabilities, iterations or "
                    "packed='little', and gives no soft, extrinsic or blocks_ok"
                )
            stream = StreamDecoder(
                self, sync=sync, output=output or "message", symbols=symbols,
                modulation=modulation, noise=noise, sigma=sigma, crossover=crossover,
                llr_scale=llr_scale, positive_is_one=positive_is_one, packed=bool(packed),
            )  # fmt: skip
            return stream._decode_whole(values)
        if (
            type(values) is np.ndarray
            and code is None
            and harq is None
            and syndrome is output is None
            and iterations is None
            and sigma is crossover is llr_scale is modulation is noise is None
            and not (soft or extrinsic or blocks_ok or probabilities or positive_is_one or packed)
            and not (symbols or self._input_all or self._has_osd)
            and not (self._code or self.code)._is_error_model
            and (plain := plain_call(self._spare, self._code or self.code, values))
        ):
            self._decode(self._handle.decode, plain[0], None)
            return plain[1]
        library = self._library_for(syndrome if values is None else values)
        its_code = self.code if code is None else as_code(code)
        call = Call(
            library, self._spare, self._input_all, self._has_osd, its_code, values,
            syndrome, output, soft, extrinsic, blocks_ok, harq,
            probabilities, sigma, crossover, llr_scale, positive_is_one, packed, iterations,
            symbols, modulation, noise,
        )  # fmt: skip
        if harq is not None or not self._is_own(its_code):
            return self._run_jobs([call])[0]
        self._decode(self._handle.decode, call.handle, library.stream)
        return call.finished()

    def decode_jobs(self, jobs: Iterable[Job]) -> list[Decoded]:
        """Decode frames of several codes in one call: LTE grants, NR grants or DVB modes.

        For example, one call can decode all the users of a slot.

        Returns:
            One result for each job, in the order of the jobs.

        Raises:
            InputError: A job is invalid. No job is then decoded, and no HARQ buffer changes.

        Examples:
            >>> import numpy as np
            >>> decoder = Decoder.for_jobs("lte", frames=2, message_bits=2000, sent_bits=4000)
            >>> zeros = Job("lte:tbs=256,g=600,qm=2", np.full(600, 2.0))
            >>> silence = Job("lte:tbs=1000,g=2400,qm=4", np.zeros(2400))
            >>> [bool(result.ok) for result in decoder.decode_jobs([zeros, silence])]
            [True, False]
        """
        calls = self._calls_for(jobs)
        return self._run_jobs(calls) if calls else []

    def submit(self, values: Any, **options: Any) -> Future[Decoded]:
        """Start a call like `decode`, and return while the call is in flight.

        The input must not change until the call is done. Calls end in the order of submission. Up
        to eight calls can be in flight, and submitting a ninth waits for the first.

        Args:
            values: The received frames, as for `decode`.
            **options: Keyword arguments of `decode`.

        Returns:
            A `concurrent.futures.Future` of the result. It cannot be cancelled.

        Examples:
            >>> decoder = Decoder("lte-turbo:k=40")
            >>> futures = [decoder.submit(np.full(132, 3.0)) for _ in range(4)]
            >>> [bool(future.result().ok) for future in futures]
            [True, True, True, True]
        """
        named = options.pop("code", None)
        job = Job(self.code if named is None else named, values, **options)
        call = self._call_for(job)
        return self._submit([call], call.harq is None and self._is_own(job._code), call.finished)

    def submit_jobs(self, jobs: Iterable[Job]) -> Future[list[Decoded]]:
        """Start a call like `decode_jobs`, and return a future of its results.

        The rules of `submit` apply. Any other use of the call's HARQ buffers waits until the call
        is done.
        """
        calls = self._calls_for(jobs)
        if not calls:
            return self._collector.future_of(lambda _: [])
        return self._submit(calls, False, lambda: [call.finished() for call in calls])

    def reserve(self, harq: HarqBuffer, message_bits: int) -> None:
        """Clear `harq`, and allocate its memory for transport blocks of up to `message_bits`."""
        if not isinstance(harq, HarqBuffer):
            raise wrong_type("harq", "a HarqBuffer", harq)
        with harq._turns.held():
            self._turns.run(self._handle.reserve, harq._handle, whole("message_bits", message_bits))

    def _call_for(self, job: Job) -> Call:
        library = self._library_for(job._values)
        return Call(
            library,
            self._spare,
            self._input_all,
            self._has_osd,
            job._code,
            job._values,
            **job._options,
        )

    def _calls_for(self, jobs: Iterable[Job]) -> list[Call]:
        calls = []
        for index, job in enumerate(jobs):
            if not isinstance(job, Job):
                raise wrong_type("each job", "a Job", job)
            try:
                calls.append(self._call_for(job))
            except (InputError, TypeError) as error:
                raise type(error)(f"job {index}: {error}") from None
        if len({call.library.stream for call in calls}) > 1:
            raise InputError("the values of one call must all be on the host, or all in one stream")
        return calls

    def _submit(
        self, calls: list[Call], is_own: bool, result: Callable[[], Result]
    ) -> Future[Result]:
        handles = [call.handle for call in calls]
        gpu, stream = calls[0].library.gpu, calls[0].library.stream
        submission = None
        with _turns_at_harq(calls):
            if stream is None:
                submission = self._turns.run(_native.Submission, self._handle, handles, is_own)
            elif is_own:
                self._decode(self._handle.decode, handles[0], stream)
            else:
                self._decode(self._handle.decode_jobs, handles, stream)

        def collect(future: CallFuture[Result]) -> Result:
            if submission is not None:
                submission.wait()
                # The search for a mistake would wait behind any other call.
                if self._collector.last is future:
                    hint = self._turns.run_if_free(submission.explain_failures, self._handle)
                    if hint:
                        warn(InputWarning(hint))
            elif gpu is not None and stream is not None:
                _native.wait(gpu, stream)
            return result()

        future = self._collector.future_of(collect)
        for call in calls:
            if call.harq is not None:
                call.harq._in_flight = ref(future)
        return future

    def _is_own(self, code: Code) -> bool:
        own = self._code
        if own is None or code is own:
            return code is own
        # Arrays of any content share a name.
        return code.name == own.name and (not own.has_matrix or code.fingerprint == own.fingerprint)

    def _library_for(self, values: object) -> NumPy:
        library = library_of(values)
        if library.gpu is not None and f"cuda:{library.gpu}" not in self.device.split(","):
            raise InputError(
                f"the values are on cuda:{library.gpu}, but the decoder is on {self.device}"
            )
        if library.gpu is not None:
            library.may_wait = not self._handle.has_used_a_stream()
        return library

    def _run_jobs(self, calls: list[Call]) -> list[Decoded]:
        with _turns_at_harq(calls) as buffers:
            calls_before = [harq._handle.last_call() for harq in buffers]
            try:
                handles = [call.handle for call in calls]
                self._decode(self._handle.decode_jobs, handles, calls[0].library.stream)
                return [call.finished() for call in calls]
            except BaseException:
                # Ctrl-C is raised only after the decoding, whose result the caller then never sees.
                for harq, before in zip(buffers, calls_before, strict=True):
                    if harq._handle.last_call() != before:
                        harq._handle.undo_call()
                raise

    def _decode(self, work: Callable[..., str], calls: object, stream: int | None) -> None:
        if (last := self._collector.last) is not None and stream is None:
            last.outwait()
        if hint := self._turns.run(work, calls, stream):
            warn(InputWarning(hint))

    def __repr__(self) -> str:
        return f"<Decoder of {self._code.name if self._code else 'jobs'} on {self.device}>"
