"""The decoders of the CCSDS turbo code."""

import binascii

import numpy as np
import pytest
from known_answers import random_bits, with_noise

from parifold import Code, Decoder, Encoder

pytestmark = pytest.mark.filterwarnings("ignore::parifold.InputWarning")

NAME = "ccsds-turbo:k=1784,rate=1/4"


def link(name, ebn0, frames, messages=None):
    code = Code(name)
    messages = random_bits(frames, code.k) if messages is None else messages
    esn0 = ebn0 + 10 * np.log10(code.rate)
    samples = with_noise(1 - 2.0 * Encoder(code).encode(messages), esn0).real
    return messages, 4 * 10 ** (esn0 / 10) * samples


@pytest.mark.parametrize("k", [1784, 3568, 7136, 8920])
@pytest.mark.parametrize(("rate", "ebn0"), [("1/2", 1.8), ("1/3", 1.2), ("1/4", 1), ("1/6", 0.7)])
def test_every_code_is_decoded_near_its_limit(device, k, rate, ebn0):
    name = f"ccsds-turbo:k={k},rate={rate}"
    messages, llrs = link(name, ebn0, 3)
    result = Decoder(name, device=device).decode(llrs)
    assert result.ok.all()
    assert np.array_equal(result.bits, messages)


def test_the_default_is_within_a_tenth_of_a_db_of_the_reference(device):
    lost = [
        (Decoder(NAME, device=where).decode(llrs).bits != messages).any(1).sum()
        for where, (messages, llrs) in (
            ("reference", link(NAME, 0.1, 150)),
            (device, link(NAME, 0.2, 150)),
        )
    ]
    assert 15 < lost[0] < 100
    assert lost[1] <= lost[0]


def test_the_scale_of_the_input_hardly_matters(device):
    messages, llrs = link(NAME, 0.7, 20)
    decoder = Decoder(NAME, device=device)
    for values in (llrs / 50, llrs * 300, np.round(llrs * 12).clip(-127, 127).astype(np.int8)):
        assert np.array_equal(decoder.decode(values).bits, messages)


def test_only_a_right_frame_is_ok(device):
    messages, llrs = link(NAME, 0.1, 100)
    llrs[0], llrs[1] = 0, np.random.default_rng(5).normal(size=llrs.shape[1]) * 3
    result = Decoder(NAME, device=device).decode(llrs)
    is_right = (result.bits == messages).all(1)
    assert not (result.ok & ~is_right).any()
    assert result.ok.sum() > 0.8 * is_right.sum() > 30


def test_the_crc_is_that_of_a_transfer_frame(device):
    frames = random_bits(2, 1784)
    for frame in frames:
        crc = binascii.crc_hqx(np.packbits(frame[:-16]).tobytes(), 0xFFFF)
        frame[-16:] = np.unpackbits(np.array([crc >> 8, crc & 255], np.uint8))
    frames[1, 5] ^= 1
    result = Decoder(NAME + ",crc=16", device=device).decode(link(NAME, 2, 2, frames)[1])
    assert list(result.ok) == [True, False]
    assert np.array_equal(result.bits, frames)


@pytest.mark.parametrize("options", [{}, {"algorithm": "max-log-map"}, {"precision": "f32"}])
def test_soft_output_follows_the_reference(device, options):
    llrs = link(NAME, 0.5, 2)[1]
    settings = {**options, "iterations": 2, "early_stop": False}
    found = Decoder(NAME, device=device, **settings).decode(llrs, soft=True).soft
    expected = Decoder(NAME, device="reference", **settings).decode(llrs, soft=True).soft
    assert np.corrcoef(found.ravel(), expected.ravel())[0, 1] > 0.95
    assert 0.9 < found.std() / expected.std() < 1.1
