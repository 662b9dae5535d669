import copy
import multiprocessing
import pickle
import signal
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pytest
from conftest import WIFI, parifold

from parifold import (
    Code,
    Decoder,
    DeviceError,
    Encoder,
    HarqBuffer,
    InputError,
    Job,
    devices,
    simulate,
)


def test_recorded_ft8_frames(test_data, device):
    ft8 = test_data / "recordings" / "ft8"
    llrs = np.fromfile(ft8 / "decoded.llr.f32", np.float32).reshape(777, 174)
    known = np.fromfile(ft8 / "decoded.codewords.u8", np.uint8).reshape(777, 174)
    decoder = Decoder(ft8 / "ft8_174_91.alist", iterations=50, device=device)
    bits, ok, iterations = decoder.decode(llrs, output="codeword")
    assert (bits == known).all(axis=1).sum() >= 776
    assert (ok == (bits == known).all(axis=1)).all()
    assert 1 <= iterations.min() < iterations.max() <= 50


def test_any_shape_type_and_layout(link):
    decoder = Decoder(WIFI, device="cpu")
    llrs = link.llrs.reshape(3, 7, 648)
    unaligned = np.frombuffer(b"\0" + llrs.tobytes(), np.float32, offset=1).reshape(llrs.shape)
    forms = [llrs.astype(kind) for kind in ("f2", ">f4", "f8", "g")]
    forms += [(5 * llrs).astype(kind) for kind in ("i1", ">i2", "i4", "i8")]
    forms += [np.asfortranarray(llrs), llrs.repeat(2, -1)[..., ::2], llrs.tolist(), unaligned]
    for values in forms:
        bits, ok, iterations = decoder.decode(values)
        assert (bits == link.messages.reshape(3, 7, 324)).all()
        assert (bits.dtype, ok.dtype, ok.shape, iterations.shape) == ("i1", "?", (3, 7), (3, 7))
        assert ok.all()
    one = decoder.decode(link.llrs[4])
    assert (one.bits.tolist(), one.ok.shape, bool(one.ok)) == (link.messages[4].tolist(), (), True)
    assert [x.shape for x in decoder.decode(np.zeros((2, 0, 648)))] == [(2, 0, 324), (2, 0), (2, 0)]
    # Integers of any width are scaled alike.
    small = (5 * llrs).astype("i1")
    assert (decoder.decode(small).iterations == decoder.decode(small.astype("i8")).iterations).all()


def test_each_kind_of_input(link):
    decoder = Decoder(WIFI, device="cpu")
    hard = link.sent ^ (np.arange(648) % 29 == 0)
    for values, options in [
        (link.samples, {"sigma": link.sigma}),
        (1 / (1 + np.exp(link.llrs)), {"probabilities": True}),
        (-link.llrs, {"positive_is_one": True}),
        (link.llrs / 500, {"llr_scale": 500}),
        (link.llrs / 500, {"llr_scale": "auto"}),
        (hard, {"crossover": 0.04}),
        (hard.astype(bool), {"crossover": 0.04}),
    ]:
        assert (decoder.decode(values, **options).bits == link.messages).all(), options
    packed = decoder.decode(np.packbits(hard, axis=1), crossover=0.04, packed=True)
    assert (packed.bits == np.packbits(link.messages, axis=1)).all()


def test_soft_output_and_outcomes_are_the_commands(link):
    llrs = link.llrs.copy()
    llrs[0, :3] = np.nan
    llrs[1] = 0
    np.save("in.npy", llrs)
    result = Decoder(WIFI, device="cpu").decode(llrs, soft=True, extrinsic=True)
    for kind in ("soft", "extrinsic"):
        parifold("decode", WIFI, "in.npy", "out.npy", "--output", kind, "--device", "cpu", status=1)
        assert (np.load("out.npy") == getattr(result, kind)).all()
    assert (result.nans[0], result.ok[1], result.unsatisfied[1]) == (3, False, 324)


def test_a_call_of_many_parts_keeps_its_frames_in_place(device):
    code = Code(WIFI)
    decoder = Decoder(code, device=device, iterations=20)
    random = np.random.default_rng(2)
    frames = 7 * decoder.batch_size // 2 if device == "cpu" else 9
    words = random.integers(0, 2, (frames, 648))
    llrs = random.normal(10 - 20.0 * words, 4)
    result = decoder.decode(llrs, syndrome=Encoder(code).syndrome(words), soft=True)
    assert (result.bits == words).all()
    assert ((result.soft < 0) == words).all()
    assert result.ok.all()


def test_a_slot_of_jobs_and_a_harq_buffer_that_is_saved(device):
    random = np.random.default_rng(3)

    def received(code, payload, sigma):
        return random.normal(1 - 2.0 * Encoder(code).encode(payload), sigma)

    weak, strong = "nr:tbs=8456,rate=0.7,g=12000,qm=4", "nr:tbs=1032,rate=0.3,g=3456,qm=2"
    payloads = [random.integers(0, 2, Code(name).k) for name in (weak, strong)]
    decoder = Decoder.for_jobs("nr", frames=2, message_bits=9999, sent_bits=16000, device=device)
    harq = HarqBuffer()
    first, second = decoder.decode_jobs(
        [
            Job(weak, received(weak, payloads[0], 0.85), sigma=0.85, harq=harq, blocks_ok=True),
            Job(strong, received(strong, payloads[1], 0.8), sigma=0.8),
        ]
    )
    assert (bool(first.ok), first.blocks_ok.tolist(), harq.empty) == (False, [False, False], False)
    assert (second.bits == payloads[1]).all()
    harq.save("harq.npz")
    again = received(weak + ",rv=2", payloads[0], 0.85)
    result = decoder.decode(
        again, sigma=0.85, code=weak + ",rv=2", harq=HarqBuffer.load("harq.npz")
    )
    assert result.ok
    assert (result.bits == payloads[0]).all()


def test_threads_may_share_a_decoder(link):
    decoder = Decoder(WIFI, device="cpu")
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(decoder.decode, np.tile(link.llrs, (10, 1))))
    assert ([result.bits for result in results] == np.tile(link.messages, (10, 1))).all()


def test_bits_take_part_in_arithmetic(link):
    decoded = Decoder(WIFI, device="cpu").decode(link.llrs[0], code=WIFI).bits
    for bits in (decoded, Encoder(WIFI).encode(decoded)):
        assert set(1 - 2 * bits) == {-1, 1}


def test_a_result_is_indexed_and_pickled_but_is_no_verdict(link):
    result = pickle.loads(pickle.dumps(Decoder(WIFI, device="cpu").decode(link.llrs)))
    assert (result[0] == link.messages).all()
    assert result[1].all()
    with pytest.raises(TypeError, match="test its `ok`"):
        bool(result)


def test_mistakes_with_jobs_and_buffers_are_named():
    name = "lte-turbo:k=40"
    with pytest.raises(TypeError, match="no option 'sgima'"):
        Job(name, np.zeros(132), sgima=1)
    with pytest.raises(InputError, match="job 1: values must have 132"):
        Decoder(name).decode_jobs([Job(name, np.zeros(132)), Job(name, np.zeros(131))])
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(HarqBuffer())


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("decodes", [True, False])
def test_the_child_of_a_fork_may_use_and_free_a_decoder(link, decodes):
    decoders = [Decoder(WIFI, device="cpu", threads=2)]
    llrs = np.tile(link.llrs, (50, 1))
    expected = decoders[0].decode(llrs).bits

    def child():
        assert not decodes or (decoders[0].decode(llrs).bits == expected).all()
        decoders.clear()

    assert in_a_forked_child(child) == 0


def in_a_forked_child(action):
    process = multiprocessing.get_context("fork").Process(target=action, daemon=True)
    process.start()
    process.join(60)
    return process.exitcode


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_decoder_that_was_in_use_at_a_fork_raises_in_the_child(link):
    decoder = Decoder(WIFI, device="cpu", threads=1)
    is_inside, may_end = threading.Event(), threading.Event()

    def wait(_):
        is_inside.set()
        may_end.wait()

    def child():
        with pytest.raises(InputError, match="in use when the process forked"):
            decoder.decode(link.llrs)

    with ThreadPoolExecutor() as pool:
        pool.submit(simulate, decoder, ebn0=1, frames=9, progress=wait)
        is_inside.wait()
        status = in_a_forked_child(child)
        may_end.set()
    assert status == 0


@pytest.mark.filterwarnings("ignore:.*fork")
def test_after_a_fork_a_decoder_works_or_raises(device):
    name, llrs, harq = "lte-turbo:k=40", np.full(132, 2.0), HarqBuffer()
    decoders = [Decoder(name, device=device)]
    decoders[0].decode(llrs, harq=harq)

    def child():
        for action in (
            lambda: decoders[0].decode(llrs),
            lambda: harq.save("h.npz"),
            lambda: Decoder(name, device=device).decode(llrs),
        ):
            with nullcontext() if device in ("reference", "cpu") else pytest.raises(DeviceError):
                action()
        decoders.clear()
        assert Decoder(name).decode(llrs).ok

    with warnings.catch_warnings(action="ignore"):
        assert in_a_forked_child(child) == 0


@pytest.mark.parametrize(
    ("name", "kernel", "iterations"),
    [("cpu", "auto", 2000), ("cuda:0", "auto", 20_000), ("cuda:0", "streamed", 2000)],
)
def test_ctrl_c_stops_a_long_call(link, name, kernel, iterations):
    if name not in [device.name for device in devices()]:
        pytest.skip(f"no {name} here")
    options = {"iterations": iterations, "early_stop": False, "threads": 1}
    decoder = Decoder(WIFI, device=name, kernel=kernel, **options)
    # The system gives no memory for zeros that are only read.
    llrs = np.zeros((500_000, 648), np.int8)
    # The timer's thread can run only if the call has let go of the GIL.
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        decoder.decode(llrs)
    assert (decoder.decode(link.llrs[0]).bits == link.messages[0]).all()


@pytest.mark.parametrize(
    ("values", "options", "error", "message"),
    [
        (np.zeros((648, 3)), {}, InputError, r"shape is \(648, 3\); its transpose"),
        (1.5, {}, InputError, "shape is"),
        (np.zeros(648, complex), {}, InputError, "for symbols, give the modulation"),
        (np.zeros(648, np.uint8), {}, InputError, "hard bits need crossover"),
        (np.full(648, 0.5), {"crossover": 0.1}, InputError, "0 or 1, not 0.5"),
        (np.zeros(648), {"crossover": 0.7}, InputError, "not 0.7"),
        (np.zeros(648), {"sigma": "high"}, TypeError, "not 'high'"),
        (np.zeros(648), {"sigma": 1, "probabilities": True}, InputError, "only one of"),
        (np.zeros(648, int), {"probabilities": True}, InputError, "cannot be integers"),
        (np.full(648, -1, np.int8), {"crossover": 0.1}, InputError, "0 or 1, not -1"),
        (np.zeros(648), {"output": "soft"}, InputError, "soft=True gives that"),
        (np.zeros((2, 648)), {"syndrome": np.zeros(324)}, InputError, r"batch of \(2,\)"),
        (np.zeros(648), {"harq": HarqBuffer()}, InputError, "needs an LTE or NR code"),
    ],
)
def test_bad_input_shows_the_offending_value(values, options, error, message):
    with pytest.raises(error, match=message):
        Decoder(WIFI, device="cpu").decode(values, **options)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"iterations": -3}, InputError, "-3"),
        ({"iterations": 2.5}, TypeError, "not 2.5"),
        ({"algorithm": "minsum"}, InputError, "'min-sum'.*not 'minsum'"),
        ({"device": "cuda:99"}, DeviceError, "cuda"),
    ],
)
def test_bad_options_show_the_offending_value(options, error, message):
    with pytest.raises(error, match=message):
        Decoder(WIFI, **options)
