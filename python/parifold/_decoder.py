from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple, TypeVar
from weakref import ref

import numpy as np

from . import _native
from ._arguments import PathLike, real_or_none, text, whole, whole_or_none, wrong_type
from ._call import Call, plain_call
from ._code import Code, as_code
from ._collector import CallFuture, Collector
from ._decoded import Decoded
from ._errors import DeviceWarning, InputError, InputWarning, warn
from ._harq import HarqBuffer
from ._libraries import NumPy, library_of
from ._spare import SpareMemory
from ._turns import Turns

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
    """One LTE or NR code's part in `Decoder.decode_jobs`. `options` are those of `decode`."""

    def __init__(self, code: Code | PathLike, values: Any, **options: Any) -> None:
        if unknown := options.keys() - (Decoder.decode.__kwdefaults__ or {}).keys():
            raise TypeError(f"decoding has no option {min(unknown)!r}")
        self._code = as_code(code)
        self._values = values
        self._options = options


class Decoder:
    """Decodes frames of one code on one device. Threads that share one take turns.

    The options are the command's:

    - `iterations`: the most for a frame. The default depends on the code.
    - `device`: "auto", "reference", "cpu", "cuda[:N]" or "opencl[:N]". If "auto" passes over a
      faster device, a `DeviceWarning` says why. Like cards share each call if they are listed, as
      in "cuda:0,cuda:1" or "cuda:all".
    - `algorithm`: "auto", "sum-product", "adaptive-min-sum", "min-sum", "max-log-map" or
      "log-map".
    - `schedule`: "layered" or "flooding".
    - `scale`, `offset`: min-sum's, which they select for a standard's code. `scale` also serves
      adaptive min-sum, if that is named, and turbo's extrinsic LLRs.
    - `precision`: "auto", or "f32" for exact soft output.
    - `threads`: those that decode on a CPU, or stage a GPU's arrays; 0 is one for each core.
    - `frames_in_flight`, `kernel`: for measurements.
    - `input_all`: a frame of input has all n variables, not only those that are sent.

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
    ) -> None:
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
        )
        if isinstance(code, _JobLimits):
            self._code = None
            self._handle = _native.Decoder.of_jobs(*code, options)
        else:
            self._code = as_code(code)
            self._handle = _native.Decoder.of_code(self._code._handle, options)
        self._turns = Turns("decoder")
        self._collector = Collector()
        self._spare = SpareMemory()
        if message := self._handle.device_warning():
            warn(DeviceWarning(message))

    @classmethod
    def for_jobs(
        cls, family: str, *, frames: int, message_bits: int, sent_bits: int, **options: Any
    ) -> Decoder:
        """A decoder with no code of its own, for `decode_jobs` of the family "lte" or "nr".

        It is made ready for calls of this size, counted over all their jobs. Larger ones work too.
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
        if self._code is None:
            raise InputError("a decoder of jobs has no code of its own; name one with code=")
        return self._code

    @property
    def device(self) -> str:
        """The device in use, such as "cuda:0"; never "auto"."""
        return self._handle.device()

    @property
    def kernel(self) -> str:
        """The kernel that large calls use. Its name may change between releases."""
        return self._handle.kernel()

    @property
    def batch_size(self) -> int:
        """How many frames a call should have to keep the device busy."""
        return self._handle.batch_size()

    def decode(
        self,
        values: Any,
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
        packed: bool = False,
        iterations: int | None = None,
    ) -> Decoded:
        """Decode one frame, or any batch of them with the sent bits along the last axis.

        `values` are LLRs, where positive means 0, in an array of NumPy, PyTorch, CuPy or JAX. Or:

        - `probabilities=True`: each is that of a 1.
        - `sigma`: BPSK samples, +1 for 0, with this much Gaussian noise.
        - `crossover`: hard bits, each wrong with this probability.
        - Either of those two may be an array, with a value for each frame.
        - `llr_scale` multiplies LLRs or samples, which are then taken as true. "auto" fits each
          frame's scale. That is the default for integers, and for a standard's default decoder.
        - `positive_is_one` flips the sign of LLRs or samples.

        An `InputWarning` says if many frames fail that another sign, scale or order would decode.

        What is decoded, and what comes back:

        - `syndrome`: m bits for each frame to decode toward. One frame of values may serve all.
        - `output`: the bits to give: "message", "codeword" (the default with a syndrome) or "sent".
          Where `code.k_is_bound`, the message's place is unknown, and it gives all n bits.
        - `soft`, `extrinsic`: also give the posterior LLRs of all n variables, or those of the sent
          bits less the input.
        - `blocks_ok`: also give each LTE or NR code block's verdict.
        - `harq`, `code`: earlier transmissions to add this one to, and this one's LTE or NR code if
          it is not the decoder's.
        - `packed`: all bits, in and out, are bytes as `numpy.packbits` makes them.
        - `iterations`: the most for a frame, in place of the decoder's.

        >>> hamming = Code([[1, 1, 0, 1, 1, 0, 0], [1, 0, 1, 1, 0, 1, 0], [0, 1, 1, 1, 0, 0, 1]])
        >>> decoder = Decoder(hamming)
        >>> result = decoder.decode([-4.0, 3.0, 0.5, -5.0, 4.0, -3.0, 2.0], soft=True)
        >>> print(result.bits, result.ok, result.soft[2] < 0)
        [1 0 1 1] True True
        """
        if (
            type(values) is np.ndarray
            and code is None
            and harq is None
            and syndrome is output is None
            and iterations is None
            and sigma is crossover is llr_scale is None
            and not (soft or extrinsic or blocks_ok or probabilities or positive_is_one or packed)
            and not self._input_all
            and (plain := plain_call(self._spare, self._code or self.code, values))
        ):
            self._decode(self._handle.decode, plain[0], None)
            return plain[1]
        library = self._library_for(values)
        its_code = self.code if code is None else as_code(code)
        call = Call(
            library, self._spare, self._input_all, its_code, values,
            syndrome, output, soft, extrinsic, blocks_ok, harq,
            probabilities, sigma, crossover, llr_scale, positive_is_one, packed, iterations,
        )  # fmt: skip
        if harq is not None or not self._is_own(its_code):
            return self._run_jobs([call])[0]
        self._decode(self._handle.decode, call.handle, library.stream)
        return call.finished()

    def decode_jobs(self, jobs: Iterable[Job]) -> list[Decoded]:
        """Decode blocks of many LTE or NR codes in one call, such as the users of a slot.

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
        """Start `decode`, and return a `concurrent.futures.Future` of its result.

        The input must not change until that is done. Calls end in their order, and a ninth waits
        for the first.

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
        """The same for `decode_jobs`. Any use of one of its HARQ buffers waits for the call."""
        calls = self._calls_for(jobs)
        if not calls:
            return self._collector.future_of(lambda _: [])
        return self._submit(calls, False, lambda: [call.finished() for call in calls])

    def reserve(self, harq: HarqBuffer, message_bits: int) -> None:
        """Empty the buffer, and give it the memory for any transport block of up to that size."""
        if not isinstance(harq, HarqBuffer):
            raise wrong_type("harq", "a HarqBuffer", harq)
        with harq._turns.held():
            self._turns.run(self._handle.reserve, harq._handle, whole("message_bits", message_bits))

    def _call_for(self, job: Job) -> Call:
        library = self._library_for(job._values)
        return Call(library, self._spare, self._input_all, job._code, job._values, **job._options)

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
