"""Arrays of other libraries. Each test is skipped without its library, or without a GPU."""

import numpy as np
import pytest
from conftest import WIFI

from parifold import Code, Decoder, Encoder, HarqBuffer, InputError, InputWarning, devices

needs_cuda = pytest.mark.skipif(
    "cuda:0" not in [d.name for d in devices()], reason="no cuda:0 here"
)


@pytest.fixture(
    params=[
        "torch on the cpu",
        *(pytest.param(name, marks=needs_cuda) for name in ("torch", "cupy", "jax")),
    ]
)
def library(request):
    """The decoder's device, and the ways there and back."""
    module = pytest.importorskip(request.param.split()[0])
    if request.param == "cupy":
        return "cuda", module.asarray, module.asnumpy
    if request.param == "jax":
        return "cuda", module.numpy.asarray, np.asarray
    device = "cuda" if request.param == "torch" else "cpu"
    return device, lambda x: module.as_tensor(x, device=device), lambda x: x.cpu().numpy()


@pytest.mark.parametrize("name", [WIFI, "nr-ldpc:bg=2,z=7", "lte:tbs=9000,g=20000,qm=2"])
def test_results_are_of_the_inputs_kind_and_equal_numpys(library, name):
    device, there, back = library
    code = Code(name)
    decoder = Decoder(code, device=device)
    random = np.random.default_rng(1)
    messages = random.integers(0, 2, (3, 5, code.k))
    llrs = random.normal(5 - 10.0 * Encoder(code).encode(messages), 3)
    options = {"soft": True, "extrinsic": True, "blocks_ok": name != WIFI}
    for values in (llrs.astype("f4"), llrs.astype("f2"), llrs.astype("i1"), llrs.astype("i4")):
        expected = decoder.decode(values, **options)
        assert (expected.bits == messages).all()
        turned = there(values.transpose(2, 0, 1).copy()).swapaxes(0, 1).swapaxes(1, 2)
        for tensor in (there(values), turned):
            result = decoder.decode(tensor, **options)
            for field in ("bits", "ok", "iterations", "nans", *filter(options.get, options)):
                ours = getattr(result, field)
                assert (type(ours), ours.device) == (type(tensor), tensor.device)
                np.testing.assert_array_equal(back(ours), getattr(expected, field), strict=True)
    assert back(decoder.decode(there(values)[1, 3]).bits).tolist() == messages[1, 3].tolist()
    assert decoder.decode(there(values)[:0]).ok.shape == (0, 5)


def test_hard_bits_and_syndromes(library):
    device, there, back = library
    code = Code("long:rate=0.7,channel=bsc,n=140000")
    random = np.random.default_rng(2)
    keys = random.integers(0, 2, (3, code.sent), np.uint8)
    noisy = keys ^ (random.random(keys.shape) < 0.03)
    syndromes = Encoder(code).syndrome_from_sent(keys)
    decoder = Decoder(code, device=device)
    for values, syndrome in [(noisy, there(syndromes)), (noisy.astype(bool), syndromes)]:
        result = decoder.decode(there(values), crossover=0.03, syndrome=syndrome, output="sent")
        assert (back(result.bits) == keys).all()
    with pytest.raises(InputError, match="0 or 1, not 2"):
        decoder.decode(there(2 * noisy.astype("i4")), crossover=0.03)


def test_harq(library):
    device, there, back = library
    codes = [Code(f"lte:tbs=9000,g=11400,qm=6,rv={rv}") for rv in (0, 2)]
    random = np.random.default_rng(3)
    payloads = random.integers(0, 2, (4, 9000))
    decoder, harq = Decoder(codes[0], device=device), HarqBuffer()
    results = []
    for code in codes:
        samples = random.normal(1 - 2.0 * Encoder(code).encode(payloads), 0.8).astype("f4")
        results.append(decoder.decode(there(samples), sigma=0.8, code=code, harq=harq))
    assert not back(results[0].ok).any()
    assert (back(results[1].bits) == payloads).all()


@needs_cuda
@pytest.mark.parametrize("on_its_own_stream", [False, True])
@pytest.mark.parametrize("kernel", ["auto", "streamed"])
def test_pytorchs_stream_is_kept_and_its_input_is_not_copied(link, on_its_own_stream, kernel):
    torch = pytest.importorskip("torch")
    decoder = Decoder(WIFI, device="cuda", kernel=kernel)
    source = torch.from_numpy(link.llrs).cuda().repeat(1000, 1, 1)
    llrs = torch.zeros_like(source)
    decoder.decode(llrs)
    torch.cuda.synchronize()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    with torch.cuda.stream(torch.cuda.Stream() if on_its_own_stream else None):
        # The input is right only after a long wait, and only for a moment.
        torch.cuda._sleep(300_000_000)
        llrs.copy_(source)
        result = decoder.decode(llrs)
        llrs.zero_()
        assert torch.cuda.max_memory_allocated() - before < llrs.nbytes / 4
        assert (result.bits.cpu().numpy() == link.messages).all()
    with pytest.raises(InputError, match="on cuda:0, but the decoder is on cpu"):
        Decoder(WIFI, device="cpu").decode(llrs)


@needs_cuda
def test_cupys_stream_is_kept(link):
    cupy = pytest.importorskip("cupy")
    decoder = Decoder(WIFI, device="cuda")
    source, llrs = cupy.asarray(link.llrs), cupy.zeros_like(cupy.asarray(link.llrs))
    ballast = cupy.zeros(1 << 28, cupy.float32)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True):
        for _ in range(100):
            ballast += 1
        llrs[...] = source
        result = decoder.decode(llrs)
        llrs[...] = 0
        assert (result.bits.get() == link.messages).all()


@needs_cuda
def test_jax_is_waited_for(link):
    jax = pytest.importorskip("jax")

    @jax.jit
    def late(llrs, ballast):
        return llrs * jax.lax.fori_loop(0, 50, lambda _, x: x @ x, ballast)[0, 0]

    result = Decoder(WIFI, device="cuda").decode(late(link.llrs, jax.numpy.eye(4096)))
    assert (np.asarray(result.bits) == link.messages).all()


class OnlyDlpack:
    """A tensor on cuda:0, without the array API."""

    def __dlpack_device__(self):
        return 2, 0


class LikeTensorFlows(OnlyDlpack):
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values


class RefusesToBeCopied(OnlyDlpack):
    def __array__(self, dtype=None, copy=None):
        raise TypeError("implicit conversion is not allowed")


def test_a_cuda_tensor_without_the_array_api_goes_through_the_host(link, device):
    decoder = Decoder(WIFI, device=device)
    result = decoder.decode(LikeTensorFlows(link.llrs), soft=True)
    np.testing.assert_array_equal(result.bits, link.messages)
    np.testing.assert_array_equal(result.soft, decoder.decode(link.llrs, soft=True).soft)
    assert result.ok.all()


@pytest.mark.parametrize("kind", [OnlyDlpack, RefusesToBeCopied])
def test_a_cuda_tensor_that_cannot_be_read_is_refused_with_a_way_out(kind):
    with pytest.raises(InputError, match=f"cannot copy a {kind.__name__} .*from_dlpack"):
        Decoder(WIFI, device="cpu").decode(kind())


def test_a_decoders_first_call_names_mistakes_and_no_later_one_passes_them(library):
    device, there, back = library
    name = "nr-ldpc:bg=2,z=32"
    sent = Encoder(name).encode(np.random.default_rng(2).integers(0, 2, (4, 320)))
    decoder = Decoder(name, device=device)
    with pytest.raises(InputError, match="give crossover="):
        decoder.decode(there(sent))
    with pytest.raises(InputError, match="must be 0 or 1, not -1"):
        decoder.decode(there(1 - 2 * sent), crossover=0.1)
    with pytest.warns(InputWarning, match="try positive_is_one=True"):
        decoder.decode(there(8 * sent - 4))
    if device == "cuda":
        assert not back(decoder.decode(there(sent)).ok).any()


def test_priors_and_noise_are_shared_or_per_frame(library):
    device, there, back = library
    errors = np.eye(6, 648, dtype="i1").reshape(2, 3, 648)
    result = Decoder(WIFI, device=device).decode(
        there(np.zeros(648, "i1")),
        crossover=there(np.array([0.01, 0.02, 0.03], "f4")),
        syndrome=there(Encoder(WIFI).syndrome(errors)),
    )
    assert (back(result.bits) == errors).all()


@pytest.mark.parametrize("name", [WIFI, "nr-ldpc:bg=2,z=7", "lte:tbs=9000,g=20000,qm=2"])
def test_the_encoder_gives_the_inputs_kind(library, name):
    _, there, back = library
    encoder = Encoder(name)
    messages = np.random.default_rng(4).integers(0, 2, (3, 15, encoder.code.k))
    expected = encoder.encode(messages)
    for element in ("i4", "f4", "u1", "?"):
        tensor = there(messages.astype(element))
        sent = encoder.encode(tensor)
        assert (type(sent), sent.device) == (type(tensor), tensor.device)
        np.testing.assert_array_equal(back(sent), expected, strict=True)
    packed = encoder.encode(there(np.packbits(messages, axis=-1)), packed=True)
    np.testing.assert_array_equal(back(packed), np.packbits(expected, axis=-1), strict=True)
    if name == WIFI:
        words = expected ^ np.eye(15, 648, dtype="i1")
        assert (back(encoder.syndrome(there(words))) == encoder.syndrome(words)).all()
    with pytest.raises(InputError, match="0 or 1, not 2"):
        encoder.encode(there(2 * messages.astype("i4")))


def test_a_submitted_tensor_gives_a_future_of_tensors(library, link):
    device, there, back = library
    decoder = Decoder(WIFI, device=f"{device},{device}")
    futures = [decoder.submit(there(link.llrs)) for _ in range(3)]
    for future in futures:
        assert (back(future.result().bits) == link.messages).all()


@pytest.mark.parametrize(
    "name",
    [
        "nr:mcs=16,prbs=25,rnti=1,nid=7",
        "dvb-s2:modcod=128apsk-3/4",
        "dvb-s2:modcod=bpsk-s-1/5",
        "dvb-t2:modcod=64qam-3/5,n=16200,rotated=1",
        "ccsds-turbo:k=1784,rate=1/2,randomizer=255",
        "ccsds-ar4ja:k=1024,rate=1/2,randomizer=131071",
    ],
)
def test_symbols_stay_on_their_device(library, name):
    device, there, back = library
    code = Code(name)
    messages = np.random.default_rng(1).integers(0, 2, (2, 3, code.k), np.int8)
    encoder, decoder = Encoder(code), Decoder(code, device=device)
    symbols = encoder.encode(there(messages), symbols=True)
    assert type(symbols) is type(there(messages))
    np.testing.assert_allclose(back(symbols), encoder.encode(messages, symbols=True), atol=1e-6)
    for noise in (None, 1e-3, there(np.full(symbols.shape, 1e-3, np.float32))):
        assert np.array_equal(back(decoder.decode(symbols, noise=noise).bits), messages)
