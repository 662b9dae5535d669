"""Classes that stand in for those of Sionna 2, with the same arguments, signs and shapes.

Tensors stay on their device. Hard decisions come from Parifold's fastest decoder that is no worse
than Sionna's, unless you name a rule or a schedule. Soft output follows Sionna's own algorithm.
What Parifold cannot do raises `InputError`.
"""

from collections.abc import Iterable
from typing import Any

import torch
from sionna.phy import nr
from sionna.phy.fec import ldpc, turbo

from ._code import Code
from ._decoded import Decoded
from ._decoder import Decoder
from ._encoder import Encoder
from ._errors import InputError

__all__ = ["LDPC5GDecoder", "LDPC5GEncoder", "LDPCBPDecoder", "TBDecoder", "TurboDecoder"]

Options = dict[str, Any]

SUM_PRODUCT: Options = {"algorithm": "sum-product"}
CHECK_RULES: dict[str, Options] = {
    "boxplus": SUM_PRODUCT,
    "boxplus-phi": SUM_PRODUCT,
    "min": {"algorithm": "min-sum", "scale": 1},
    "minsum": {"algorithm": "min-sum", "scale": 1},
    "offset-minsum": {"algorithm": "min-sum", "offset": 0.5},
}
# The widths that the bit interleaver of `nr-ldpc:` has.
NR_WIDTHS = (1, 2, 4, 6, 8, 10)
LTE_POLYNOMIALS = ("1011", "1101")
# Up to so many iterations, and from this lifting size on, layered adaptive min-sum gains more on
# flooding than it loses to sum-product.
MOST_ADAPTIVE_ITERATIONS = 20
LEAST_ADAPTIVE_Z = 64
LEAST_LLR_MAX = 20


def _refuse(what: str) -> InputError:
    return InputError(f"Parifold has no {what}; use Sionna's own class for that")


def _require_unset(**arguments: object) -> None:
    for name, value in arguments.items():
        if value:
            raise _refuse(name)


class _Decoders:
    """A decoder for each code, device and method that a block has met. A copy starts empty."""

    def __init__(self) -> None:
        self.known: dict[object, Decoder] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Decoders, ()

    def decode(
        self, code: Code | str, logits: Any, method: Options, iterations: int, **options: Any
    ) -> Decoded:
        if logits.requires_grad and torch.is_grad_enabled() and not method["early_stop"]:
            raise _refuse("gradients")
        if iterations == 0:
            raise _refuse("num_iter of 0")
        key = code, str(logits.device), *method.items()
        if key not in self.known:
            self.known[key] = Decoder(code, device=logits.device, **method)
        result: Decoded = self.known[key].decode(
            logits, positive_is_one=True, iterations=iterations, **options
        )
        return result


def _for_output(hard_out: bool) -> Options:
    return {"early_stop": hard_out, "precision": "auto" if hard_out else "f32"}


def _ldpc_method(
    cn_update: object, vn_update: object, cn_schedule: object, hard_out: bool
) -> Options:
    """Without an algorithm, the choice is Parifold's."""
    if not (cn_update is None or (isinstance(cn_update, str) and cn_update in CHECK_RULES)):
        raise _refuse(f"cn_update but {', '.join(CHECK_RULES)}")
    if vn_update != "sum":
        raise _refuse("vn_update but sum")
    if not isinstance(cn_schedule, str | None):
        raise _refuse("cn_schedule of your own")
    if hard_out and cn_update is None and cn_schedule is None:
        return _for_output(hard_out)
    rule = CHECK_RULES[str(cn_update or "boxplus")]
    return rule | {"schedule": cn_schedule or "flooding"} | _for_output(hard_out)


def _clipped(values: Any, limit: float | None) -> Any:
    if limit is not None and limit < LEAST_LLR_MAX:
        raise _refuse(f"llr_max below {LEAST_LLR_MAX}, as it does not clip its messages there")
    return values if limit is None else values.clamp(-limit, limit)


def _nr_name(encoder: Any, sent: int, width: int = 1, rv: int = 0) -> str:
    graph = 1 if encoder.k_ldpc == 22 * encoder.z else 2
    sizes = f"bg={graph},z={encoder.z},fillers={encoder.k_filler}"
    return f"nr-ldpc:{sizes},e={sent},qm={width},rv={rv}"


class LDPC5GEncoder(ldpc.LDPC5GEncoder):  # type: ignore[misc]
    """Sionna's `LDPC5GEncoder`."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._encoders: dict[int, Encoder] = {}

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def call(self, bits: Any, /, *, rv: Iterable[int] | None = None) -> Any:
        """Encode the messages, for each redundancy version if `rv` lists some."""
        if bits.requires_grad and torch.is_grad_enabled():
            raise _refuse("gradients")
        messages = bits if self._check_input else bits != 0
        if rv is None:
            return self._encode(messages, 0).to(bits.dtype)
        if not (versions := list(rv)):
            raise InputError("rv must list at least one redundancy version")
        return torch.stack([self._encode(messages, each) for each in versions], -2).to(bits.dtype)

    def _encode(self, messages: Any, rv: int) -> Any:
        width = self.num_bits_per_symbol or 1
        if rv not in self._encoders:
            name = _nr_name(self, self.n, width if width in NR_WIDTHS else 1, rv)
            self._encoders[rv] = Encoder(name)
        sent = self._encoders[rv].encode(messages)
        return sent if width in NR_WIDTHS else sent[..., self.out_int]


class LDPCBPDecoder(ldpc.LDPCBPDecoder):  # type: ignore[misc]
    """Sionna's `LDPCBPDecoder`. `cn_update` and `cn_schedule` default to Parifold's choice."""

    def __init__(
        self,
        pcm: Any,
        cn_update: str | None = None,
        vn_update: str = "sum",
        cn_schedule: str | None = None,
        hard_out: bool = True,
        num_iter: int = 20,
        llr_max: float | None = 20.0,
        v2c_callbacks: None = None,
        c2v_callbacks: None = None,
        return_state: bool = False,
        precision: str | None = None,
        device: str | None = None,
        **options: Any,
    ) -> None:
        method = _ldpc_method(cn_update, vn_update, cn_schedule, hard_out)
        _require_unset(
            v2c_callbacks=v2c_callbacks, c2v_callbacks=c2v_callbacks, return_state=return_state
        )
        super().__init__(
            pcm, hard_out=hard_out, num_iter=num_iter, llr_max=llr_max, precision=precision,
            device=device, **options,
        )  # fmt: skip
        self._code, self._method, self._decoders = Code(pcm), method, _Decoders()

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def call(self, llr_ch: Any, /, *, num_iter: int | None = None, msg_v2c: None = None) -> Any:
        """Return the bits or the logits of all n variables."""
        if msg_v2c is not None:
            raise _refuse("msg_v2c")
        result = self._decoders.decode(
            self._code, _clipped(llr_ch, self.llr_max), self._method,
            self.num_iter if num_iter is None else num_iter,
            output="codeword", soft=not self._hard_out,
        )  # fmt: skip
        values = result.bits if self._hard_out else _clipped(-result.soft, self.llr_max)
        return values.to(self.dtype)


class LDPC5GDecoder(ldpc.LDPC5GDecoder):  # type: ignore[misc]
    """Sionna's `LDPC5GDecoder`. `cn_update` and `cn_schedule` default to Parifold's choice."""

    def __init__(
        self,
        encoder: Any,
        cn_update: str | None = None,
        vn_update: str = "sum",
        cn_schedule: str | None = None,
        hard_out: bool = True,
        return_infobits: bool = True,
        num_iter: int = 20,
        llr_max: float | None = 20.0,
        v2c_callbacks: None = None,
        c2v_callbacks: None = None,
        prune_pcm: bool = True,
        return_state: bool = False,
        harq_mode: bool = False,
        precision: str | None = None,
        device: str | None = None,
        **options: Any,
    ) -> None:
        method = _ldpc_method(cn_update, vn_update, cn_schedule, hard_out)
        _require_unset(
            v2c_callbacks=v2c_callbacks, c2v_callbacks=c2v_callbacks, return_state=return_state
        )
        super().__init__(
            encoder, hard_out=hard_out, return_infobits=return_infobits, num_iter=num_iter,
            llr_max=llr_max, prune_pcm=prune_pcm, harq_mode=harq_mode, precision=precision,
            device=device, **options,
        )  # fmt: skip
        self._method, self._decoders = method, _Decoders()

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def call(
        self,
        llr_ch: Any,
        /,
        *,
        rv: Iterable[int] | None = None,
        num_iter: int | None = None,
        msg_v2c: None = None,
    ) -> Any:
        """Return the bits or the logits of the message, or of the n sent bits."""
        if msg_v2c is not None:
            raise _refuse("msg_v2c")
        encoder = self.encoder
        width = encoder.num_bits_per_symbol or 1
        is_deinterleaved_here = width != 1 and (self._harq_mode or width not in NR_WIDTHS)
        logits = llr_ch[..., encoder.out_int_inv] if is_deinterleaved_here else llr_ch
        if self._harq_mode:
            logits = self._circular_buffer(logits, [0] if rv is None else list(rv))
        logits = _clipped(logits.detach() if self._hard_out else logits, self.llr_max)
        name = _nr_name(encoder, logits.shape[-1], 1 if is_deinterleaved_here else width)
        values = self._decode(name, logits, self.num_iter if num_iter is None else num_iter)
        if not self._return_infobits:
            values = values[..., : encoder.n]
            values = values[..., encoder.out_int] if is_deinterleaved_here else values
        return values.to(self.dtype)

    def _decode(self, name: str, logits: Any, iterations: int) -> Any:
        method, wants_message = self._method, self._return_infobits
        if not wants_message:
            # A frame stops early once its message is right, when its parity may not be yet.
            method = SUM_PRODUCT | method | _for_output(hard_out=False)
        if iterations > MOST_ADAPTIVE_ITERATIONS or self.encoder.z < LEAST_ADAPTIVE_Z:
            # A rule that the caller has named still wins.
            method = SUM_PRODUCT | method
        result = self._decoders.decode(
            name, logits, method, iterations, llr_scale=1,
            soft=wants_message and not self._hard_out, extrinsic=not wants_message,
        )  # fmt: skip
        if wants_message and self._hard_out:
            return result.bits
        # Sionna gives the decoder's own view of the sent bits, not the message encoded again.
        soft = -result.soft[..., : self.encoder.k] if wants_message else logits - result.extrinsic
        return soft >= 0 if self._hard_out else _clipped(soft, self.llr_max)

    def _circular_buffer(self, logits: Any, versions: list[int]) -> Any:
        starts = self.encoder.get_start_positions_comp(versions)
        if len(versions) == 1 and not (logits.dim() >= 3 and logits.shape[-2] == 1):
            logits = logits.unsqueeze(-2)
        if logits.dim() < 2 or logits.shape[-2] != len(versions):
            raise InputError(f"rv lists {len(versions)} versions, but the shape is {logits.shape}")
        padded = torch.nn.functional.pad(logits, (0, self.encoder.n_cb_comp - self.encoder.n))
        return sum(padded[..., i, :].roll(start, -1) for i, start in enumerate(starts))


class TBDecoder(nr.TBDecoder):  # type: ignore[misc]
    """Sionna's `TBDecoder`. `cn_update` defaults to Parifold's choice."""

    def __init__(
        self,
        encoder: Any,
        num_bp_iter: int = 20,
        cn_update: str | None = None,
        vn_update: str = "sum",
        precision: str | None = None,
        device: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(encoder, num_bp_iter, precision=precision, device=device, **options)
        # Sionna picks the base graph by each code block's own rate, which `nr:` cannot express.
        self._decoder = LDPC5GDecoder(
            encoder.ldpc_encoder, cn_update, vn_update, num_iter=num_bp_iter, precision=precision,
            device=device,
        )  # fmt: skip


class TurboDecoder(turbo.TurboDecoder):  # type: ignore[misc]
    """Sionna's `TurboDecoder`, for LTE's code: a constraint length of 4, and its interleaver."""

    def __init__(
        self,
        encoder: Any = None,
        gen_poly: tuple[str, str] | None = None,
        rate: float = 1 / 3,
        constraint_length: int | None = None,
        interleaver: str = "3GPP",
        terminate: bool = False,
        num_iter: int = 6,
        hard_out: bool = True,
        algorithm: str = "map",
        precision: str | None = None,
        device: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(
            encoder, gen_poly, rate, constraint_length, interleaver, terminate, num_iter, hard_out,
            algorithm, precision, device, **options,
        )  # fmt: skip
        if tuple(self.gen_poly) != LTE_POLYNOMIALS:
            raise _refuse(f"gen_poly but {LTE_POLYNOMIALS}, of constraint_length 4")
        if type(self._internal_interleaver).__name__ != "Turbo3GPPInterleaver":
            raise _refuse("interleaver but 3GPP")
        rule = {"algorithm": "max-log-map" if algorithm == "maxlog" else "log-map", "scale": 1}
        self._method, self._decoders = rule | _for_output(hard_out), _Decoders()

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def call(self, llr_ch: Any, /) -> Any:
        """Return the bits or the logits of the message."""
        if llr_ch.shape[-1] != self._n:
            self.build(llr_ch.shape)
        logits = llr_ch.reshape(-1, self._n)
        if self.coderate != 1 / 3:
            logits = self.depuncture(logits)
        # Without termination, nothing is known of the tail.
        logits = torch.nn.functional.pad(logits, (0, 3 * self.k + 12 - logits.shape[-1]))
        result = self._decoders.decode(
            f"lte-turbo:k={self.k}", logits, self._method, self._num_iter, llr_scale=1,
            soft=not self._hard_out,
        )  # fmt: skip
        values = result.bits if self._hard_out else -result.soft[:, : 3 * self.k : 3]
        return values.to(self.dtype).reshape(*llr_ch.shape[:-1], self.k)
