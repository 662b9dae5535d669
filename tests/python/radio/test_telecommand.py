"""Telecommand units (CLTUs), in which one marker starts several codewords."""

import numpy as np
import pytest
from known_answers import every_rotation, random_bits, with_noise

from parifold import Code, Decoder, Encoder, StreamDecoder

pytestmark = pytest.mark.filterwarnings("ignore::parifold.InputWarning")

SHORT, LONG = "ccsds-tc:n=128,randomizer=tc", "ccsds-tc:n=512,randomizer=tc"


def signs_of(digits):
    return 1 - 2.0 * np.unpackbits(np.frombuffer(bytes.fromhex(digits), np.uint8))


# CCSDS 231.0-B gives both.
START, TAIL = signs_of("034776C7272895B0"), signs_of("55555556AAAAAAAA5555555555555555")


def idle(count):
    return np.resize([1.0, -1.0], count)


def codewords(name, count):
    messages = random_bits(count, Code(name).k)
    return messages, 1 - 2.0 * Encoder(name).encode(messages)


def uplink(name, fills):
    """A CLTU of 1 to 5 codewords before each of the fills."""
    counts = [1 + number % 5 for number in range(len(fills))]
    messages, words = codewords(name, sum(counts))
    units = np.split(words, np.cumsum(counts)[:-1])
    parts = [(START, unit.ravel(), fill) for unit, fill in zip(units, fills, strict=True)]
    return messages, np.concatenate([idle(128), *(piece for part in parts for piece in part)])


@pytest.mark.parametrize(
    ("name", "tail"), [(SHORT, TAIL), (SHORT, []), (LONG, []), ("ccsds-tc:n=128", [])]
)
def test_every_codeword_is_found_and_idle_is_no_gap(device, name, tail):
    fills = [np.concatenate([tail, idle(count)]) for count in [*range(0, 700, 7), 64, 128, 512]]
    messages, values = uplink(name, fills)
    result = Decoder(name, device=device).decode(-with_noise(values, 3).real, sync=True)
    assert np.array_equal(result.bits, messages)
    assert result.ok.all()
    assert result.inverted.all()
    assert not result.follows_a_gap[1:].any()


@pytest.mark.parametrize("name", [SHORT, LONG])
def test_the_noise_between_bursts_gives_no_frames(name):
    messages, values = uplink(name, [np.concatenate([np.zeros(50_000), idle(128)])] * 10)
    result = Decoder(name, device="cpu").decode(with_noise(values, 3).real, sync=True)
    assert np.array_equal(result.bits, messages)


@pytest.mark.parametrize("after", [TAIL, idle(9), idle(300), []])
@pytest.mark.parametrize("is_last", [False, True])
def test_a_failed_codeword_keeps_its_place(after, is_last):
    messages, words = codewords(SHORT, 8)
    words[[1, 2, 6]] = 1 - 2.0 * random_bits(3, 128)
    ending = (after if len(after) > 64 else [],) if is_last else (after, START, words[7])
    values = with_noise(np.concatenate([START, words[:7].ravel(), *ending]), 6).real
    result = Decoder(SHORT, device="cpu").decode(values, sync=True)
    assert list(np.flatnonzero(~result.ok)) == [1, 2, 6]
    assert len(result.bits) == 8 - is_last
    assert np.array_equal(result.bits[result.ok], messages[np.flatnonzero(result.ok)])
    assert not result.follows_a_gap.any()


def test_a_slip_loses_the_rest_of_its_unit_and_is_a_gap():
    messages, words = codewords(SHORT, 9)
    slipped = np.delete(words[:7].ravel(), 2 * 128 + 60)
    values = np.concatenate([START, slipped, TAIL, START, words[7:].ravel()])
    result = Decoder(SHORT, device="cpu").decode(with_noise(values, 6).real, sync=True)
    assert np.array_equal(result.bits, messages[[0, 1, 7, 8]])
    assert list(result.follows_a_gap) == [False, False, True, False]


@pytest.mark.parametrize("after", [TAIL, idle(300)])
def test_a_last_unit_that_breaks_off_has_a_failed_codeword(after):
    messages, words = codewords(SHORT, 9)
    words[2:] = 1 - 2.0 * random_bits(7, 128)
    values = with_noise(np.concatenate([START, words.ravel(), after]), 6).real
    result = Decoder(SHORT, device="cpu").decode(values, sync=True)
    assert list(result.ok) == [True, True, False]
    assert np.array_equal(result.bits[:2], messages[:2])


@pytest.mark.parametrize("after", [TAIL, np.zeros(5000), []])
def test_a_unit_goes_on_after_a_long_fade(after):
    messages, words = codewords(SHORT, 12)
    faded = [2, 3, 4, 5, 7, 8]
    words[faded] = 0
    values = with_noise(np.concatenate([START, words.ravel(), after]), 6).real
    result = Decoder(SHORT, device="cpu").decode(values, sync=True)
    assert list(np.flatnonzero(~result.ok)) == faded
    assert np.array_equal(result.bits[result.ok], np.delete(messages, faded, axis=0))


def test_a_tail_confirms_the_one_good_codeword_after_a_fade():
    messages, words = codewords(SHORT, 8)
    words[2:7] = 0
    values = with_noise(np.concatenate([START, words.ravel(), TAIL]), 6).real
    result = Decoder(SHORT, device="cpu").decode(values, sync=True)
    assert list(np.flatnonzero(result.ok)) == [0, 1, 7]
    assert np.array_equal(result.bits[7], messages[7])
    assert result.totals.skipped_at_end == 0


def test_qpsk_is_found_in_every_rotation():
    messages, values = uplink(SHORT, [TAIL, idle(201), idle(8), idle(99), TAIL])
    symbols = with_noise((values[::2] + 1j * values[1::2]) / 2**0.5, 7)
    decoder = Decoder(SHORT, device="cpu")
    for number, rotated in enumerate(every_rotation(symbols)):
        result = decoder.decode(rotated, sync=True, modulation="qpsk")
        assert np.array_equal(result.bits, messages), number
        assert not result.follows_a_gap[1:].any(), number


@pytest.mark.parametrize("size", [1, 37, 1000])
def test_the_pieces_do_not_affect_the_codewords(size):
    values = with_noise(
        uplink(SHORT, [TAIL, idle(30), np.zeros(900), [], idle(99)] * 3)[1], -1
    ).real
    decoder = Decoder(SHORT, device="cpu")
    whole, stream = decoder.decode(values, sync=True), StreamDecoder(decoder, sync=True)
    parts = [stream.decode(values[first : first + size]) for first in range(0, len(values), size)]
    parts.append(stream.finish())
    assert not whole.ok.all()
    for field in ("positions", "bits", "follows_a_gap"):
        joined = np.concatenate([getattr(part, field) for part in parts if len(part.bits)])
        assert np.array_equal(joined, getattr(whole, field)), field
