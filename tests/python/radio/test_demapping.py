"""Symbols of any scale and type, against exact LLRs from NumPy."""

import numpy as np
import pytest
from known_answers import as_integers, random_bits, with_noise

from parifold import (
    Code,
    Decoder,
    Encoder,
    HarqBuffer,
    InputError,
    InputWarning,
    Job,
    constellation,
)

CODE = "wifi:n=1944,rate=1/2"
OWN_POINTS = np.array([0, 2, 2j, -2, -2j, 3 + 3j, -3 + 3j, 5 - 1j])
# Each with an Es/N0 at which the code is safe.
MODULATIONS = {
    "bpsk": 1,
    "qpsk": 4,
    "8psk": 8,
    "16qam": 9.5,
    "16apsk-3/4": 9.5,
    "64qam": 14.5,
    "256apsk-3/4": 19,
    "1024qam": 24,
}


def exact_llrs(symbols, points, variances):
    width = len(points).bit_length() - 1
    metrics = -(abs(symbols[..., None] - points) ** 2) / np.asarray(variances)[..., None]
    ones = (np.arange(len(points))[:, None] >> np.arange(width)[::-1] & 1).astype(float)
    likelihoods = np.exp(metrics - metrics.max(-1, keepdims=True)) + 1e-300
    return np.log(likelihoods @ (1 - ones) / (likelihoods @ ones)).reshape(len(symbols), -1)


def llrs_of(device, symbols, **options):
    """The posterior less the extrinsic LLR is the demapper's."""
    decoder = Decoder(CODE, device=device, algorithm="sum-product", precision="f32", iterations=1)
    result = decoder.decode(symbols, soft=True, extrinsic=True, **options)
    return result.soft - result.extrinsic


def link(modulation, esn0, frames=4):
    messages = random_bits(frames, 972)
    return messages, with_noise(Encoder(CODE).encode(messages, modulation=modulation), esn0)


@pytest.mark.filterwarnings("ignore::parifold.InputWarning")
@pytest.mark.parametrize("name", [*MODULATIONS, "own"])
def test_the_llrs_are_exact(device, name):
    modulation = OWN_POINTS if name == "own" else name
    points = (
        OWN_POINTS / np.sqrt(np.mean(abs(OWN_POINTS) ** 2))
        if name == "own"
        else constellation(name)
    )
    esn0 = MODULATIONS.get(name, 9) - 2
    symbols, noise = link(modulation, esn0)[1], 10 ** (-esn0 / 10)
    expected = exact_llrs(symbols, points, noise)[:, :1944]
    found = llrs_of(device, symbols, modulation=modulation, noise=noise)
    np.testing.assert_allclose(found.clip(-15, 15), expected.clip(-15, 15), atol=0.02)


@pytest.mark.filterwarnings("ignore::parifold.InputWarning")
@pytest.mark.parametrize("shape", [(4, 1), (4,), (4, 486), (486,)])
def test_a_variance_for_each_frame_or_symbol_is_used(device, shape):
    random = np.random.default_rng(2)
    given = 0.1 * np.exp(random.normal(size=shape))
    variances = np.broadcast_to(given[:, None] if shape == (4,) else given, (4, 486))
    symbols = link("16qam", 99)[1] + np.sqrt(variances) * with_noise(np.zeros((4, 486)), 0)
    found = llrs_of(device, symbols, modulation="16qam", noise=given)
    expected = exact_llrs(symbols, constellation("16qam"), variances)
    np.testing.assert_allclose(found.clip(-15, 15), expected.clip(-15, 15), atol=0.02)


@pytest.mark.parametrize(("modulation", "esn0"), MODULATIONS.items())
def test_symbols_of_any_scale_and_type_are_decoded(device, modulation, esn0):
    messages, symbols = link(modulation, esn0)
    decoder = Decoder(CODE, device=device)
    inputs = [
        symbols,
        symbols.astype(complex) * 1e-6,
        symbols * np.array([[0.5], [1.2], [3e4], [1]], np.float32),
        as_integers(symbols, 3000),
        as_integers(symbols, 50, np.int8),
        np.asfortranarray(symbols),
    ]
    for number, values in enumerate(inputs):
        result = decoder.decode(values, symbols=True, modulation=modulation)
        assert result.ok.all(), number
        assert np.array_equal(result.bits, messages), number


def test_a_variance_on_the_scale_of_scaled_symbols_is_understood(device):
    messages, symbols = link("64qam", 14.5)
    result = Decoder(CODE, device=device).decode(
        as_integers(symbols, 700), symbols=True, modulation="64qam", noise=700**2 * 10**-1.45
    )
    assert np.array_equal(result.bits, messages)


@pytest.mark.parametrize(
    ("name", "esn0"),
    [
        ("nr:mcs=2,prbs=12", -4.2),
        ("nr:mcs=22,prbs=4", 13.3),
        ("nr:mcs=24,prbs=3,table=qam256", 22.1),
        ("dvb-s2:modcod=32apsk-3/4,n=16200", 12.65),
        ("dvb-t2:modcod=16qam-1/2,n=16200,rotated=1", 5.2),
    ],
)
def test_estimating_the_noise_costs_under_a_tenth_of_a_db(name, esn0):
    code = Code(name)
    messages = random_bits(400, code.k)
    sent, decoder = Encoder(code).encode(messages, symbols=True), Decoder(code, device="cpu")
    known = decoder.decode(with_noise(sent, esn0), noise=10 ** (-esn0 / 10))
    assert 0.5 < known.ok.mean() < 0.98
    for gain in (1, 13):
        assert decoder.decode(gain * with_noise(sent, esn0 + 0.1)).ok.sum() >= known.ok.sum()


def test_faded_symbols_are_weighed_by_their_variances(device):
    code = Code("lte:mcs=20,prbs=6,g=4968,rnti=61,cell=7,subframe=3")
    messages = random_bits(8, code.k)
    powers = np.random.default_rng(3).exponential(size=(8, code.symbols))
    sent = Encoder(code).encode(messages, symbols=True)
    equalised = with_noise(np.sqrt(powers) * sent, 15) / np.sqrt(powers)
    for gain in (1, 40):
        result = Decoder(code, device=device).decode(
            gain * equalised, noise=gain**2 * 10**-1.5 / powers
        )
        assert np.array_equal(result.bits, messages)


@pytest.mark.parametrize("modulation", ["qpsk", "64qam", "16apsk-3/4"])
def test_frames_without_noise_or_variety_are_decoded(device, modulation):
    messages = np.stack([np.zeros(972), np.ones(972), random_bits(972)])
    sent = Encoder(CODE).encode(messages, modulation=modulation)
    for symbols in (sent, with_noise(sent, 25)):
        result = Decoder(CODE, device=device).decode(symbols, modulation=modulation)
        assert result.ok.all()
        assert np.array_equal(result.bits, messages)


@pytest.mark.filterwarnings("ignore::parifold.InputWarning")
def test_damaged_symbols_are_unknown_and_silence_is_not_ok(device):
    messages, symbols = link("16qam", 11, 5)
    symbols[0, :20], symbols[0, 20] = np.nan, np.inf
    symbols[1, ::40] = 0
    symbols[2], symbols[3] = 0, np.nan
    symbols[4, 7] = 1e6
    result = Decoder(CODE, device=device).decode(symbols, modulation="16qam")
    assert list(result.ok) == [True, True, False, False, True]
    assert np.array_equal(result.bits[result.ok], messages[result.ok])
    assert list(result.nans) == [84, 0, 0, 1944, 0]


@pytest.mark.parametrize(("mistake", "word"), [(np.conj, "conjugat"), (lambda s: 1j * s, "270")])
def test_turned_symbols_are_named(mistake, word):
    with pytest.warns(InputWarning, match=word):
        Decoder(CODE, device="cpu").decode(mistake(link("16qam", 12)[1]), modulation="16qam")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "modulation"),
        ({"modulation": "17qam"}, "17qam"),
        ({"modulation": "qpsk"}, "972"),
        ({"modulation": [1, 1j, -1]}, "points"),
        ({"modulation": [1, 1]}, "same|equal|different"),
        ({"modulation": "16qam", "noise": -1}, "noise"),
        ({"modulation": "16qam", "noise": np.ones(5)}, "shape"),
        ({"modulation": "16qam", "sigma": 1}, "sigma"),
    ],
)
def test_mistakes_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        Decoder(CODE, device="cpu").decode(link("16qam", 12)[1], **options)


def test_only_the_lost_groups_of_blocks_are_sent_again(device):
    first = Code("nr:mcs=20,prbs=100")
    again = Code(f"nr:mcs=31,prbs=30,tbs={first.k},bg=1,rv=0,cbgti=0100")
    message = random_bits(first.k)
    decoder = Decoder(first, device=device)
    harq = HarqBuffer()
    symbols = with_noise(Encoder(first).encode(message, symbols=True), 16)
    blocks = 7
    symbols[2 * first.symbols // blocks + 9 : 4 * first.symbols // blocks - 9] = 0
    lost = decoder.decode(symbols, harq=harq, blocks_ok=True)
    assert list(lost.blocks_ok) == [True, True, False, False, True, True, True]

    # Two of the seven blocks are in the second group, and they share all the bits.
    whole = Code(f"nr:tbs={first.k},bg=1,qm=6,g={again.sent // 2 * blocks}")
    bits = Encoder(again).encode(message)
    assert np.array_equal(bits, Encoder(whole).encode(message)[again.sent : 2 * again.sent])
    symbols = with_noise(Encoder(again).encode(message, symbols=True), 16)
    (result,) = decoder.decode_jobs([Job(again, symbols, harq=harq)])
    assert result.ok
    assert np.array_equal(result.bits, message)


def test_groups_that_were_punctured_by_other_traffic_are_flushed(device):
    grant = "nr:mcs=20,prbs=100"
    message, other = random_bits(2, Code(grant).k)
    decoder = Decoder(grant, device=device)
    encoder = Encoder(grant)
    spoilt = encoder.encode(message, symbols=True)
    spoilt[:2000] = encoder.encode(other, symbols=True)[3000:5000]
    for flag, expected in (("1", False), ("0", True)):
        harq = HarqBuffer()
        decoder.decode(with_noise(spoilt, 25), harq=harq)
        again = f"nr:mcs=31,prbs=30,tbs={len(message)},bg=1,cbgti=1000,cbgfi={flag}"
        symbols = with_noise(Encoder(again).encode(message, symbols=True), 13.5)
        assert decoder.decode(symbols, code=again, harq=harq).ok == expected
