import numpy as np
import pytest
from scipy import sparse

from parifold import Code, Decoder, Encoder, HarqBuffer, InputError, Job, simulate

pytestmark = pytest.mark.filterwarnings("ignore::parifold.InputWarning")
TC = Code("ccsds-tc:n=128")


def through_noise(code, frames, ebn0, seed=1):
    """Messages and their LLRs."""
    random = np.random.default_rng(seed)
    messages = random.integers(0, 2, (frames, code.k), np.int8)
    sigma = (2 * code.rate * 10 ** (ebn0 / 10)) ** -0.5
    samples = 1 - 2 * Encoder(code).encode(messages) + random.normal(0, sigma, (frames, code.sent))
    return messages, (2 * samples / sigma**2).astype(np.float32)


def lost(bits, truth):
    return (bits != truth).any(axis=-1)


def test_each_order_loses_fewer_frames_and_touches_only_the_failed_ones(device):
    messages, llrs = through_noise(TC, 3000, 2.5)
    plain = Decoder(TC, device=device).decode(llrs, output="codeword")
    assert plain.osd is None
    losses = [lost(plain.bits[:, :64], messages).sum()]
    for order in range(3):
        result = Decoder(TC, device=device, osd=order).decode(llrs, output="codeword")
        assert np.array_equal(result.osd, ~plain.ok)
        assert np.array_equal(result.ok, plain.ok)
        assert np.array_equal(result.bits[plain.ok], plain.bits[plain.ok])
        assert not (TC.H @ result.bits.T % 2).any()
        assert not result.unsatisfied.any()
        losses.append(lost(result.bits[:, :64], messages).sum())
    assert losses[0] > 1.2 * losses[1] > 3 * losses[2] > 6 * losses[3]
    assert losses[3] < 25


def test_a_short_code_loses_at_most_one_frame_in_1000_at_3_db(device):
    frames = 20_000 if device in ("reference", "opencl:0") else 100_000
    (point,) = simulate(Decoder(TC, device=device, osd=2), ebn0=3, frames=frames)
    assert point.fer <= 0.001


@pytest.mark.parametrize("name", ["ccsds-tc:n=256", "wifi:n=648,rate=1/2", "nr-ldpc:bg=2,z=52"])
def test_every_device_finds_the_words_of_the_cpu(device, name):
    code = Code(name)
    _, llrs = through_noise(code, 60, 1)
    own, cpus = (
        Decoder(code, device=each, osd=2, iterations=2, frames_in_flight=2).decode(llrs, soft=True)
        for each in (device, "cpu")
    )
    assert own.osd.sum() > 50
    assert lost(own.bits, cpus.bits)[own.osd & cpus.osd].sum() <= 2


@pytest.mark.parametrize(
    ("name", "ebn0"), [("nr:tbs=240,rate=1/2,g=512,qm=2", 2), ("wifi:n=1296,rate=1/2", 1.3)]
)
def test_it_does_not_spoil_longer_frames_that_fail_with_a_right_message(name, ebn0):
    without, with_osd = (
        simulate(Decoder(name, device="cpu", osd=osd), ebn0=ebn0, frames=1500)[0]
        for osd in (None, 1)
    )
    assert with_osd.frame_errors < without.frame_errors


def test_a_simulation_by_syndromes_does_not_count_its_words_as_undetected(device):
    (point,) = simulate(Decoder(Code(TC.H), device=device, osd=2), ebn0=1, frames=300)
    assert point.frame_errors > 10 * point.undetected
    assert point.frame_errors > 10


def test_a_result_does_not_depend_on_its_batch(device):
    _, llrs = through_noise(TC, 5000, 2)
    decoder = Decoder(TC, device=device, osd=2)
    whole = decoder.decode(llrs)
    assert np.array_equal(decoder.decode(llrs[::-1]).bits[::-1], whole.bits)
    for frame in np.flatnonzero(whole.osd)[:5]:
        alone = decoder.submit(llrs[frame]).result()
        assert alone.osd
        assert np.array_equal(alone.bits, whole.bits[frame])


@pytest.mark.parametrize("fades", [False, True])
def test_it_helps_with_integers_from_qam_and_with_symbols(device, fades):
    random = np.random.default_rng(2)
    messages = random.integers(0, 2, (1000, 64), np.int8)
    sent = Encoder(TC).encode(messages, modulation="16qam")
    gains = random.rayleigh(0.5**0.5, sent.shape) if fades else np.ones(sent.shape)
    noise = (0.1 if fades else 0.15) / gains**2
    symbols = sent + (noise / 2) ** 0.5 * (random.normal(size=(*sent.shape, 2)) @ [1, 1j])
    # The bits of a symbol are the signs of I and Q, and then their sizes.
    axes = np.stack([symbols.real, symbols.imag], -1)
    llrs = np.concatenate([axes, 2 / 10**0.5 - abs(axes)], -1) / noise[..., None]
    integers = np.clip(5 * llrs.reshape(1000, 128), -127, 127).round().astype(np.int8)
    for values, options in (symbols, {"modulation": "16qam", "noise": noise}), (integers, {}):
        without, with_osd = (
            lost(Decoder(TC, device=device, osd=osd).decode(values, **options).bits, messages).sum()
            for osd in (None, 2)
        )
        assert without > max(5 * with_osd, 20)


def test_soft_output_has_the_signs_of_the_word(device):
    _, llrs = through_noise(TC, 200, 1.5)
    options = {"output": "codeword", "soft": True, "extrinsic": True, "llr_scale": 1}
    result = Decoder(TC, device=device, osd=1, precision="f32").decode(llrs, **options)
    assert result.osd.sum() > 50
    assert np.array_equal(result.soft < 0, result.bits == 1)
    assert np.allclose(result.extrinsic, result.soft - llrs, atol=0.01)


def test_toward_a_syndrome_it_is_ok_and_keeps_known_bits(device):
    random = np.random.default_rng(3)
    code = Code(TC.H, punctured=[5, 70], shortened=[0, 9, 100])
    words = random.integers(0, 2, (300, 128))
    words[:, code.shortened_positions] = 0
    sent = np.delete(words, [0, 5, 9, 70, 100], axis=1)
    llrs = 2 * (1 - 2 * sent + random.normal(0, 0.95, sent.shape)) / 0.95**2
    llrs[:, :4] = (1 - 2 * sent[:, :4]) * np.inf
    syndromes = words @ TC.H.T % 2
    result = Decoder(code, device=device, osd=2).decode(llrs, syndrome=syndromes)
    assert result.ok.all()
    assert result.osd.sum() > 100
    assert np.array_equal(result.bits @ TC.H.T % 2, syndromes)
    assert np.array_equal(
        result.bits[:, [0, 1, 2, 3, 4, 9, 100]], words[:, [0, 1, 2, 3, 4, 9, 100]]
    )


def test_a_syndrome_that_no_word_has_stays_failed(device):
    decoder = Decoder(Code([[1, 1, 0], [0, 1, 1], [1, 0, 1]]), device=device, osd=2)
    result = decoder.decode([1.0, 2.0, 3.0], syndrome=[[1, 0, 0], [1, 1, 0]])
    assert result.ok.tolist() == [False, True]
    assert not result.osd.any()


def with_crc24a(payload):
    remainder = 0
    for bit in [*payload, *[0] * 24]:
        remainder = remainder << 1 | bit
        remainder ^= 0x1864CFB if remainder >> 24 else 0
    return [*payload, *map(int, f"{remainder:024b}")]


@pytest.mark.parametrize(
    "name", ["nr:tbs=64,rate=1/2,g=180,qm=2", "nr-ldpc:bg=2,z=8,crc=24a,e=180"]
)
def test_a_crc_confirms_its_words_and_rejects_silence(device, name):
    code = Code(name)
    random = np.random.default_rng(4)
    messages = random.integers(0, 2, (400, code.k)).tolist()
    sent = Encoder(code).encode(
        [with_crc24a(m[:-24]) for m in messages] if "24a" in name else messages
    )
    llrs = 2 * (1 - 2 * sent + random.normal(0, 0.92, sent.shape)) / 0.92**2
    llrs[0], llrs[1, 40:] = 0, 0
    llrs[1, :40] = 5
    plain = Decoder(code, device=device).decode(llrs)
    result = Decoder(code, device=device, osd=2).decode(llrs, output="sent", soft=True)
    assert not lost(result.bits, sent)[result.ok].any()
    assert not result.ok[:2].any()
    assert result.osd[~result.ok].all()
    assert np.array_equal(Decoder(code, device=device, osd=2).decode(llrs).osd, ~plain.ok)
    assert (
        Decoder(code, device=device, osd=2, precision="f32").decode(llrs).ok.sum() > plain.ok.sum()
    )
    assert (~plain.ok).sum() > 1.5 * (~result.ok).sum()
    assert (result.ok & result.osd).sum() > 20


def test_noise_passes_a_crc_less_than_once_in_10000_frames():
    code = Code("nr:tbs=24,rate=1/2,g=80,qm=2")
    noise = np.random.default_rng(5).normal(0, 3, (40_000, 80))
    result = Decoder(code, device="cpu", osd=2, iterations=3).decode(noise)
    assert result.ok.sum() < 4


def test_jobs_and_harq_take_it(device):
    first, again = (Code(f"nr:tbs=64,rate=1/2,g=110,qm=2,rv={rv}") for rv in (0, 2))
    other = Code("nr:tbs=4000,rate=1/4,g=16000,qm=2")
    messages, llrs = through_noise(first, 100, 1.5)
    _, later = through_noise(again, 100, 1.5)
    long_messages, long_llrs = through_noise(other, 2, 3)
    decoder, harq = Decoder(first, device=device, osd=2), HarqBuffer()
    early, clean = decoder.decode_jobs([Job(first, llrs, harq=harq), Job(other, long_llrs)])
    assert np.array_equal(clean.bits, long_messages)
    assert clean.osd.tolist() == [False, False]
    late = decoder.decode(later, code=again, harq=harq)
    assert (early.ok & early.osd).any()
    assert late.ok.sum() > early.ok.sum()
    assert not lost(late.bits, messages)[late.ok].any()


def test_it_takes_100000_variables():
    random = np.random.default_rng(6)
    n, m = 100_000, 2000
    rows = (random.integers(0, m, n)[:, None] + random.integers(1, 30, (n, 3)).cumsum(1)) % m
    matrix = sparse.csr_array((np.ones(3 * n, int), (rows.ravel(), np.arange(n).repeat(3))))
    syndrome = matrix @ (random.random(n) < 0.002) % 2
    decoder = Decoder(Code(matrix), device="cpu", osd=2, iterations=2)
    result = decoder.decode(np.full(n, 6.2), syndrome=syndrome)
    assert (result.ok, result.osd) == (True, True)
    assert np.array_equal(matrix @ result.bits % 2, syndrome)


def has_ft8s_crc(word):
    remainder = 0
    for bit in [*word[:77], 0, 0, 0, 0, 0, *word[77:91]]:
        remainder = remainder << 1 | bit
        remainder ^= 0x6757 if remainder >> 14 else 0
    return remainder == 0 and any(word)


def test_it_finds_160_of_the_ft8_messages_that_ft8_lib_missed(device, test_data):
    folder = test_data / "recordings" / "ft8"
    llrs = np.fromfile(folder / "undecoded.llr.f32", np.float32).reshape(-1, 174)
    decoder = Decoder(folder / "ft8_174_91.alist", device=device, osd=2)
    found = sum(map(has_ft8s_crc, decoder.decode(llrs, output="codeword").bits.tolist()))
    print("valid CRCs:", found)
    assert found >= 160


@pytest.mark.parametrize(
    ("code", "osd", "cause"), [(TC, 3, "order of OSD"), ("lte-turbo:k=40", 1, "only to LDPC")]
)
def test_a_wrong_option_is_refused(code, osd, cause):
    with pytest.raises(InputError, match=cause):
        Decoder(code, osd=osd)


def test_false_is_not_an_order():
    with pytest.raises(TypeError, match="an order"):
        Decoder(TC, osd=False)
