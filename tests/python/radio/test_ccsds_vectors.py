"""CCSDS's turbo codes, randomizers and markers, against other encoders and a real spacecraft."""

import numpy as np
import pytest
from known_answers import RADIO, from_hex, has_digest, load, seeded_bits, with_noise

from parifold import Code, Decoder, Encoder, InputWarning

RANDOMIZERS = {"tm-255": 255, "tm-131071": 131071, "tc-255": "tc"}
MOON = "ccsds-turbo:k=1784,rate=1/4"


def vectors():
    turbo = [
        {**vector, "code": f"ccsds-turbo:k={vector['k']},rate={vector['rate']}"}
        for vector in load("ccsds_turbo")["vectors"]
    ]
    return turbo + load("ccsds_framing")["vectors"]


def test_codewords_and_frames_are_the_known_ones():
    assert len(vectors()) == 25
    for vector in vectors():
        message = seeded_bits(vector["seed"], vector["k"])
        assert has_digest(Encoder(vector["code"]).encode(message), vector["codeword"]), vector
        for randomizer, digest in vector["framed"].items():
            code = Code(vector["code"], randomizer=RANDOMIZERS[randomizer])
            assert has_digest(Encoder(code).encode(message, sync=True), digest), code.name


def test_the_known_frames_are_decoded(device):
    for vector in vectors()[:: 3 if device.startswith(("reference", "opencl")) else 1]:
        message = seeded_bits(vector["seed"], vector["k"])
        code = Code(vector["code"], randomizer=RANDOMIZERS[min(vector["framed"])])
        sent = Encoder(code).encode(np.tile(message, (3, 1)), sync=True).ravel()
        samples = with_noise(
            2.0 * sent - 1, 10 * np.log10(code.rate) + (2 if "turbo" in code.name else 6)
        ).real
        result = Decoder(code, device=device).decode(samples, sync=True)
        assert list(result.ok & result.inverted) == [True] * 3, code.name
        assert (result.bits == message).all(), code.name


def test_the_randomizers_are_the_known_sequences():
    for name, known in load("ccsds_framing")["randomisers"].items():
        code = Code("ccsds-tc:n=512" if name == "tc-255" else MOON, randomizer=RANDOMIZERS[name])
        sent = Encoder(code).encode(np.zeros(code.k))
        assert np.array_equal(sent[:256], from_hex(known["first_256"]))


def from_the_moon():
    messages = [from_hex(frame["message"]) for frame in load("dslwp_b_turbo")["frames"]]
    return np.fromfile(RADIO / "dslwp_b_turbo.i8", np.int8).reshape(8, -1), np.array(messages)


def test_all_frames_from_the_moon_are_decoded(device):
    soft, messages = from_the_moon()
    result = Decoder(Code(MOON, randomizer=255), device=device).decode(soft)
    assert result.ok.all()
    assert np.array_equal(result.bits, messages)


@pytest.mark.parametrize(
    ("mistake", "hint"),
    [
        ("", "randomizer=255"),
        (",randomizer=131071", "randomizer=255"),
        (",crc=16", "randomizer=255"),
        (",crc=16,randomizer=255", "leave out crc=16"),
    ],
)
def test_a_wrong_randomizer_or_crc_is_named(mistake, hint):
    with pytest.warns(InputWarning, match=hint):
        result = Decoder(MOON + mistake, device="cpu").decode(from_the_moon()[0])
    assert not result.ok.any()
