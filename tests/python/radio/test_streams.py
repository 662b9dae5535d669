"""Markers, PLFRAMEs and transport streams, with the damage that real links do."""

import numpy as np
import pytest
from known_answers import as_integers, every_rotation, random_bits, random_packets, with_noise

from parifold import Code, Decoder, Encoder, InputError, StreamDecoder, StreamEncoder

pytestmark = pytest.mark.filterwarnings("ignore::parifold.InputWarning")

TURBO = "ccsds-turbo:k=1784,rate=1/2,randomizer=255"
SHORT = "dvb-s2:modcod=qpsk-1/2,n=16200"
# Each with an Es/N0 near its limit.
MARKED = {
    TURBO: -1.2,
    "ccsds-turbo:k=1784,rate=1/6,randomizer=131071": -6.8,
    "ccsds-ar4ja:k=1024,rate=1/2,randomizer=255": -0.5,
    "ccsds-c2:n=8160,randomizer=255": 3.6,
}


def in_pieces(decoder, values, size, **options):
    stream = StreamDecoder(decoder, **options)
    parts = [stream.decode(values[first : first + size]) for first in range(0, len(values), size)]
    return [*parts, stream.finish()]


def damaged_stream(name):
    """It has a slip each way, a gap and a change of polarity. Frames 3, 6 and 9 are hit."""
    messages = random_bits(14, Code(name).k)
    frames = list(1 - 2.0 * Encoder(name).encode(messages, sync=True))
    frames[3] = np.delete(frames[3], 500)
    frames[6] = np.insert(frames[6], 500, [1, -1, 1])
    frames[9] = np.concatenate([frames[9][:700], np.zeros(12345)])
    frames[11:] = [-frame for frame in frames[11:]]
    values = np.concatenate([frames[0][901:], *frames, frames[0][:999]])
    return messages, with_noise(values, MARKED[name]).real


@pytest.mark.parametrize("name", MARKED)
def test_markers_are_found_again_after_slips_and_gaps(name):
    messages, values = damaged_stream(name)
    result = Decoder(name, device="cpu").decode(values, sync=True)
    whole = [number for number in range(14) if number not in (3, 6, 9)]
    assert np.array_equal(result.bits[result.ok], messages[whole])
    assert list(result.inverted[result.ok]) == [number >= 11 for number in whole]
    assert result.totals.cut_off == 999


@pytest.mark.parametrize("name", [*MARKED, "ccsds-c2", "ccsds-tc:n=128"])
@pytest.mark.parametrize("sign", [1, -1])
def test_markers_settle_the_sign_whatever_its_convention(name, sign):
    messages = random_bits(3, Code(name).k)
    values = sign * with_noise(2.0 * Encoder(name).encode(messages, sync=True).ravel() - 1, 8).real
    decoder = Decoder(name, device="cpu")
    for form in (values, np.round(20 * values).astype(np.int8)):
        result = decoder.decode(form, sync=True, positive_is_one=True)
        assert np.array_equal(result.bits, messages)
        assert list(result.inverted) == [sign < 0] * 3
    with pytest.raises(InputError, match="only to LLRs"):
        decoder.decode(values > 0, sync=True, crossover=0.01, positive_is_one=True)


def test_every_form_of_a_stream_gives_its_frames(device):
    messages = random_bits(5, 1784)
    bits = np.concatenate([random_bits(77), Encoder(TURBO).encode(messages, sync=True).ravel()])
    symbols = with_noise(1 - 2.0 * bits, 4)
    qpsk = with_noise(Encoder(TURBO).encode(messages, sync=True, modulation="qpsk").ravel(), 4)
    forms = [
        (np.round(20 * symbols.real).astype(np.int8), {}),
        (symbols.real < 0, {"crossover": 0.02}),
        (1e-3 * symbols, {"modulation": "bpsk"}),
        (as_integers(symbols, 900), {"modulation": "bpsk", "symbols": True}),
        *[(rotated, {"modulation": "qpsk"}) for rotated in every_rotation(qpsk)],
    ]
    decoder = Decoder(TURBO, device=device)
    for number, (values, options) in enumerate(forms):
        assert np.array_equal(decoder.decode(values, sync=True, **options).bits, messages), number


@pytest.mark.parametrize(
    "name", [*MARKED, TURBO.replace("1/2", "1/3"), TURBO.replace("1/2", "1/4")]
)
@pytest.mark.parametrize("before", [200, 201])
@pytest.mark.parametrize("esn0", [7, 20])
def test_qpsk_is_found_in_every_rotation_and_from_i_or_q(name, before, esn0):
    messages = random_bits(3, Code(name).k)
    frames = Encoder(name).encode(messages, sync=True).ravel()
    values = 1 - 2.0 * np.concatenate([random_bits(before), frames, random_bits(before)])
    symbols = with_noise((values[::2] + 1j * values[1::2]) / 2**0.5, esn0)
    decoder = Decoder(name, device="cpu")
    for number, rotated in enumerate(every_rotation(symbols)):
        parts = in_pieces(decoder, rotated, 101, sync=True, modulation="qpsk")
        found = [bits for part in parts for bits in part.bits]
        assert np.array_equal(found, messages), number


@pytest.mark.parametrize("rate", ["1/2", "1/3", "1/4", "1/6"])
def test_the_search_does_not_lock_beside_a_marker(rate):
    name = TURBO.replace("1/2", rate)
    decoder = Decoder(name, device="cpu")
    for seed in range(30):
        messages = random_bits(3, 1784, seed=seed)
        frames = Encoder(name).encode(messages, sync=True).ravel()
        values = 1 - 2.0 * np.concatenate([random_bits(400, seed=seed), frames])
        symbols = with_noise((values[::2] + 1j * values[1::2]) / 2**0.5, 13, seed)
        assert np.array_equal(decoder.decode(symbols, sync=True, modulation="qpsk").bits, messages)


@pytest.mark.parametrize("size", [37, 1000, 9999])
def test_the_pieces_do_not_affect_the_frames(size):
    values = damaged_stream(TURBO)[1]
    decoder = Decoder(TURBO, device="cpu")
    whole, parts = decoder.decode(values, sync=True), in_pieces(decoder, values, size, sync=True)
    assert np.array_equal(np.concatenate([part.positions for part in parts]), whole.positions)
    assert np.array_equal(np.concatenate([part.bits for part in parts]), whole.bits)
    assert parts[-1].totals == whole.totals


@pytest.mark.parametrize("fill", [None, 0, 1, np.nan])
@pytest.mark.parametrize(
    ("name", "cause"), [(TURBO, "marker"), ("dvb-s2:modcod=auto", "no PLFRAME")]
)
def test_a_stream_without_frames_is_an_error(name, cause, fill):
    values = with_noise(np.zeros(300000), 0) if fill is None else np.full(300000, fill, complex)
    with pytest.raises(InputError, match=cause):
        Decoder(name, device="cpu").decode(values.real if name == TURBO else values, sync=True)


@pytest.mark.parametrize(("name", "efficient"), [(SHORT, False), (SHORT.replace("s2", "t2"), True)])
def test_packets_that_touch_a_failed_frame_are_flagged(name, efficient):
    packets = random_packets(60)
    stream = StreamEncoder(name, input="ts", high_efficiency=efficient, symbols=True)
    symbols = with_noise(np.concatenate([stream.encode(packets), stream.finish()]), 3)
    failed = [3, 7, 8]
    symbols[failed] = with_noise(symbols[failed], -3, seed=2)
    result = Decoder(name, device="cpu").decode(symbols, output="ts")

    assert list(np.flatnonzero(~result.ok)) == failed
    field, size = 7032 - 80, 8 * (188 - efficient)
    starts = np.arange(60) * size + 8 * (not efficient)
    touches = np.isin(starts // field, failed) | np.isin((starts + 8 * 187 - 1) // field, failed)
    assert np.array_equal(result.packets[:, 1] >= 0x80, touches)
    assert np.array_equal(result.packets[~touches], packets[~touches])
    assert (result.packets[:, 0] == 0x47).all()
    assert result.totals.damaged_packets == touches.sum()


def test_a_frame_that_is_missing_leaves_no_wrong_packet():
    packets = random_packets(60)
    symbols = np.delete(Encoder(SHORT).encode(packets, input="ts", symbols=True), [0, 5], 0)
    found = Decoder(SHORT, device="cpu").decode(symbols, output="ts").packets
    unflagged = [bytes(packet) for packet in found if packet[1] < 0x80]
    assert unflagged == [bytes(packet) for packet in [*packets[5:23], *packets[28:]]]


def changing_stream(gold=0):
    modes = ["qpsk-1/4,n=16200", "8psk-3/5,pilots=1", "16apsk-26/45,n=16200", "qpsk-13/45,pilots=1"]
    names = [f"dvb-s2:modcod={mode},gold={gold}" for mode in modes * 2]
    messages = [random_bits(Code(name).k, seed=seed) for seed, name in enumerate(names)]
    frames = [Encoder(n).encode(m, sync=True)[0] for n, m in zip(names, messages, strict=True)]
    return messages, frames


@pytest.mark.parametrize("gold", [0, 4711])
def test_plframes_are_found_as_the_mode_changes(device, gold):
    messages, frames = changing_stream(gold)
    frames[4] = frames[4][:-5]
    symbols = 250 * with_noise(np.concatenate(frames)[1234:-99], 9.5)
    symbols[30000:30010] = np.nan
    decoder = Decoder(f"dvb-s2:modcod=auto,gold={gold}", device=device)
    result = decoder.decode(symbols)
    good = [bits.tobytes() for bits, ok in zip(result.bits, result.ok, strict=True) if ok]
    assert [bits for bits in good if bits != messages[4].tobytes()] == [
        messages[number].tobytes() for number in (1, 2, 3, 5, 6)
    ]
    assert result.codes[:2] == [
        "dvb-s2:modcod=8psk-3/5,n=64800",
        "dvb-s2:modcod=16apsk-26/45,n=16200",
    ]
    assert result.positions[0] == len(frames[0]) - 1234
    assert result.totals.cut_off == len(frames[-1]) - 99
    assert list(result.follows_a_gap[:2]) == [True, False]
    named = Decoder(f"{SHORT},gold={gold}", device=device).decode(symbols, sync=True)
    assert np.array_equal(named.bits[0], messages[1])
    parts = in_pieces(decoder, symbols, 5003)
    assert np.array_equal(np.concatenate([part.positions for part in parts]), result.positions)


def test_plframes_are_found_at_the_lowest_level_of_s2():
    packets = random_packets(200)
    sent = Encoder("dvb-s2:modcod=qpsk-1/4").encode(packets, input="ts", sync=True)
    symbols = with_noise(np.concatenate([np.zeros(5000), sent.ravel()]), -2.2)
    result = Decoder("dvb-s2:modcod=auto", device="cpu").decode(symbols, output="ts")
    assert np.array_equal(result.packets, packets)


@pytest.mark.parametrize("name", [TURBO.replace("1/2", "1/4"), SHORT])
def test_a_stream_may_start_and_end_anywhere(name):
    messages = random_bits(3, Code(name).k)
    frames = Encoder(name).encode(messages, sync=True, symbols=True)
    decoder, length = Decoder(name, device="cpu"), frames.shape[1]
    random = np.random.default_rng(4)
    for lead in [*range(-130, 130, 3), *random.integers(-length, length, 30)]:
        tail = random.integers(1, 200)
        sent = np.concatenate([np.zeros(max(lead, 0)), frames.ravel()[max(-lead, 0) : -tail]])
        result = decoder.decode(with_noise(sent, 3, abs(lead)), sync=True)
        assert np.array_equal(result.bits[result.ok], messages[int(lead < 0) : 2]), lead


@pytest.mark.parametrize("pilots", [0, 1])
def test_plframes_are_decoded_at_any_phase_and_with_i_and_q_swapped(pilots):
    name = f"dvb-s2:modcod=qpsk-1/2,pilots={pilots}"
    symbols = with_noise(Encoder(name).encode(random_bits(20, 32208), sync=True).ravel(), 1.2)
    decoder = Decoder("dvb-s2:modcod=auto", device="cpu")
    for degrees in (0, 6, 12, 15, 18, 45, 200):
        turned = symbols * np.exp(1j * np.radians(degrees))
        # Without pilots, the first headers leave the phase in doubt.
        assert decoder.decode(turned).ok[0 if pilots or degrees == 0 else 3 :].all(), degrees
    result = decoder.decode(symbols.imag + 1j * symbols.real)
    assert list(result.ok & result.inverted) == [True] * 20


def test_a_stream_needs_a_code_with_messages():
    with pytest.raises(InputError, match="syndrome"):
        StreamDecoder(Decoder("long:rate=1/2,n=100000", device="cpu"))
