import math
import struct

import numpy as np
import pytest
import scipy.stats
from wire import DONE, DROP, HEADER_BYTES, Body, exchange, frames_of_bits, frames_of_samples

from parifold import InputError, InputWarning, simulate
from parifold.reconcile import Receiver, Sender


def entropy(p):
    return -p * np.log2(p) - (1 - p) * np.log2(1 - p)


def noisy_bits(count, qber, seed=1):
    random = np.random.default_rng(seed)
    key = random.integers(0, 2, count, np.uint8)
    return key, key ^ (random.random(count) < qber)


def noisy_samples(count, snr, seed=1):
    sent, noise = np.random.default_rng(seed).standard_normal((2, count))
    return sent * math.sqrt(snr) + noise, sent


def beta_of(party, snr):
    return (party.key.size - party.leaked_bits) / (party.kept_values * math.log2(1 + snr) / 2)


@pytest.mark.parametrize(("given", "one_way"), [(0.05, False), (0.003, False), (0.05, True)])
def test_the_leak_of_bits_is_what_the_wire_carried_for_the_kept_frames(given, one_way):
    rates = np.repeat([0.03, 0.05, 0.5, 0.04], [600_001, 300_000, 600_000, 500_000])
    alice, bob = noisy_bits(rates.size, rates)
    sender, receiver, messages = exchange(alice, bob, qber=given, one_way=one_way)
    frames = frames_of_bits(messages)
    kept = np.repeat([frame.state == DONE for frame in frames], [frame.length for frame in frames])
    assert kept.any()
    leak = sum(frame.leak for frame in frames if frame.state == DONE)
    for party in sender, receiver:
        assert np.array_equal(party.key, alice[kept])
        assert (party.leaked_bits, party.round_trips) == (leak, len(messages) / 2)
        assert party.dropped_frames == sum(frame.state == DROP for frame in frames) > 0
        assert np.array_equal(party.key, np.hstack([alice[a:b] for a, b in party.kept_ranges]))
        assert party.qber == (alice != bob)[kept].mean()


def test_the_leak_of_samples_is_what_the_wire_carried_for_the_kept_frames():
    bob, alice = noisy_samples(1_500_000, 0.19)
    alice[:500_000] = alice[500_000:1_000_000]
    sender, receiver, messages = exchange(bob, alice, snr=0.2)
    frames = frames_of_samples(messages)
    assert [frame.state for frame in frames] == [DROP, DONE, DONE]
    assert np.array_equal(sender.key, receiver.key)
    leak = sum(frame.leak for frame in frames if frame.state == DONE)
    assert sender.leaked_bits == receiver.leaked_bits == leak


def test_the_receivers_requests_depend_on_the_error_pattern_alone():
    alice, bob = noisy_bits(400_000, np.linspace(0.02, 0.07, 400_000))
    requests = []
    for mask in 0, alice, noisy_bits(alice.size, 0, seed=2)[0]:
        *_, messages = exchange(alice ^ mask, bob ^ mask, qber=0.03)
        requests.append([message[HEADER_BYTES:] for message in messages[1::2]])
    assert len(requests[0]) > 2
    assert requests[0] == requests[1] == requests[2]


def test_seeds_and_the_key_of_samples_are_fresh_each_time():
    bits, samples = noisy_bits(2000, 0.03)[0], noisy_samples(20_000, 0.5)
    assert len({Sender(bits, qber=0.03, one_way=True).start() for _ in range(2)}) == 2
    first, second = (exchange(*samples, snr=0.5)[0].key for _ in range(2))
    assert 0.45 < (first != second).mean() < 0.55


@pytest.mark.filterwarnings("ignore:every frame failed")
def test_the_keys_are_equal_in_1000_runs_with_wrong_figures_and_unrelated_keys():
    complete = 0
    for seed in range(1000):
        random = np.random.default_rng(seed)
        options = {"one_way": seed % 7 == 0, "device": "cpu", "threads": 1}
        is_unrelated = seed % 5 == 0
        count = int(10 ** random.uniform(3, 4))
        if seed % 8 == 0:
            given, true = 10 ** random.uniform(-1, 0.5, 2)
            data = noisy_samples(8000 + count, 0 if is_unrelated else true, seed)
            sender, receiver, _ = exchange(*data, snr=given, **options)
        else:
            given, true = 10 ** random.uniform(-3, -0.8, 2)
            data = noisy_bits(count, 0.5 if is_unrelated else true, seed)
            sender, receiver, _ = exchange(*data, qber=given, **options)
            assert sender.dropped_frames or np.array_equal(sender.key, data[0]), seed
        assert np.array_equal(sender.key, receiver.key), seed
        assert sender.leaked_bits == receiver.leaked_bits <= sender.key.size, seed
        assert not is_unrelated or sender.key.size == 0, seed
        complete += sender.dropped_frames == 0
    assert complete > 700


def test_a_drifting_error_rate_is_followed():
    rates = np.interp(np.linspace(0, 2, 3_141_592), [0, 1, 2], [0.06, 0.015, 0.06])
    _, receiver, _ = exchange(*noisy_bits(rates.size, rates), qber=0.0375)
    assert receiver.dropped_frames == 0
    assert receiver.leaked_bits < 1.09 * entropy(rates).sum()
    assert receiver.round_trips <= 15


@pytest.mark.parametrize("given", [0, 0.003, 0.25])
def test_a_wrong_error_rate_costs_little(given):
    _, receiver, _ = exchange(*noisy_bits(1_000_000, 0.05), qber=given)
    assert receiver.dropped_frames == 0
    assert receiver.leaked_bits < 1.13e6 * entropy(0.05)


def test_unrelated_keys_are_dropped_without_decoding():
    with pytest.warns(InputWarning, match="unrelated"):
        sender, _, messages = exchange(*noisy_bits(1_000_000, 0.5), qber=0.03)
    assert (sender.key.size, sender.leaked_bits, sender.qber) == (0, 0, None)
    assert [frame.rows for frame in frames_of_bits(messages)] == [0] * sender.frames


def test_bits_of_each_form_give_the_same_key():
    alice, bob = noisy_bits(4000, 0.02)
    for form in (
        list,
        lambda bits: bits.astype(bool),
        lambda bits: bits.astype(float).reshape(40, -1),
    ):
        assert np.array_equal(exchange(form(alice), form(bob), qber=0.02)[1].key, alice)
    sender, receiver, _ = exchange(np.packbits(alice).tobytes(), bob, qber=0.02)
    assert np.array_equal(sender.key, np.packbits(receiver.key))


@pytest.mark.parametrize(
    "form",
    [
        lambda samples: (1e-6 * samples + 3).astype(">f8"),
        lambda samples: np.round(20 * samples).astype(np.int8),
        lambda samples: np.round(300 * samples + 2048).astype(np.uint16),
        lambda samples: samples.astype(np.float32).view(np.complex64),
        lambda samples: np.repeat(samples, 2)[::2],
        lambda samples: samples.reshape(-1, 2) * [1, 3] + [0.8, -5],
        lambda samples: samples + np.linspace(0, 3, samples.size),
    ],
)
def test_samples_may_have_any_type_scale_and_mean(form):
    sender, receiver, _ = exchange(*map(form, noisy_samples(200_000, 0.2)), snr=0.2)
    assert np.array_equal(sender.key, receiver.key)
    assert beta_of(receiver, 0.2) > 0.85


def test_the_offsets_of_the_quadratures_leave_no_trace_in_the_rotations():
    bob = noisy_samples(200_000, 0.1)[0] + np.tile([2, -2], 100_000)
    rotations = np.frombuffer(Sender(bob, snr=0.1).start(), np.int8)[-bob.size :]
    lengths = np.linalg.norm(rotations.reshape(-1, 8), axis=1) / 32
    assert scipy.stats.kstest(lengths[:5000], scipy.stats.chi(8).cdf).pvalue > 1e-6


def test_nothing_is_hidden_in_the_samples_of_a_stuck_detector():
    bob = noisy_samples(200_000, 0.2)[0]
    bob[1000:9000] = 4
    rotations = np.frombuffer(Sender(bob, snr=0.2).start(), np.int8)[-bob.size :]
    assert not rotations[1000:9000].any()
    assert rotations[9000:].std() == pytest.approx(32, rel=0.02)


def test_what_correlated_samples_expose_is_counted():
    count, correlation = 400_000, 0.03
    data = [x + correlation * np.roll(x, 1) for x in noisy_samples(count, 0.2)]
    sender, receiver, messages = exchange(*data, snr=0.2)
    assert sender.leaked_bits == receiver.leaked_bits == frames_of_samples(messages)[0].leak
    body = Body(messages[0][HEADER_BYTES:])
    divergence = -count * math.log2(1 - correlation**2) / 2
    assert divergence < body.numbers(10)[-1] < 3 * divergence


def test_a_frame_of_predictable_samples_is_dropped():
    bob, alice = noisy_samples(1_000_000, 0.2)
    for samples in bob, alice:
        samples[:500_000] += np.sin(np.arange(500_000))
    sender, _, messages = exchange(bob, alice, snr=0.2)
    assert sender.kept_ranges == [(500_000, 1_000_000)]
    assert messages[0][-1_000_000:-500_000] == bytes(500_000)


@pytest.mark.parametrize("party", [0, 1])
@pytest.mark.parametrize("glitches", [[1000], [1e9, -3000, 3000, 80]])
def test_a_glitch_does_not_set_the_scale_of_its_frame(party, glitches):
    samples = noisy_samples(200_000, 0.2)
    samples[party][1234 + 100 * np.arange(len(glitches))] = glitches
    _, receiver, _ = exchange(*samples, snr=0.2)
    assert beta_of(receiver, 0.2) > 0.88


@pytest.mark.parametrize(("qber", "most_f"), [(0.002, 1.5), (0.005, 1.22), (0.01, 1.13)])
def test_an_error_rate_far_below_the_given_one_still_leaks_little(qber, most_f):
    alice, bob = noisy_bits(4_000_001, qber)
    sender, receiver, messages = exchange(alice, bob, qber=0.03)
    assert np.array_equal(receiver.key, alice)
    assert receiver.leaked_bits < most_f * alice.size * entropy(qber)
    frames = frames_of_bits(messages)
    assert receiver.leaked_bits == sender.leaked_bits == sum(frame.leak for frame in frames)
    assert receiver.frames == len(frames) < 15


def test_each_window_is_cut_for_the_error_rate_of_the_one_before():
    alice, bob = noisy_bits(2**25, 0.002)
    _, receiver, _ = exchange(alice, bob, qber=0.1)
    _, first_window, _ = exchange(alice[: 2**24], bob[: 2**24], qber=0.1)
    assert np.array_equal(receiver.key, alice)
    assert receiver.leaked_bits - first_window.leaked_bits < 1.17 * 2**24 * entropy(0.002)


def test_samples_that_are_not_finite_count_as_unknown():
    bob, alice = noisy_samples(200_000, 0.2)
    bob[:3], alice[-1] = np.nan, np.inf
    sender, receiver, _ = exchange(bob, alice, snr=0.2)
    assert (sender.nans, receiver.nans) == (3, 1)
    assert beta_of(receiver, 0.2) > 0.85


def changed(message, place, value):
    return message[:place] + value + message[place + len(value) :]


def test_a_bad_message_is_refused_and_the_right_one_still_taken():
    alice, bob = noisy_bits(5000, 0.04)
    *_, others = exchange(bob, alice, qber=0.04)
    sender, receiver = Sender(alice, qber=0.04), Receiver(bob, qber=0.04)
    messages = [sender.start()]
    while (message := messages[-1]) is not None:
        party = receiver if len(messages) % 2 else sender
        bad = [(message[:size], "cut short") for size in (0, 39, len(message) - 1)]
        bad += [(message + b"\0", "too long"), (b"Welcome to bob\n" + message, "not a message")]
        bad += [(changed(message, 12, struct.pack("<I", 2**32 - 1)), "damaged")]
        bad += [
            (changed(message, i, bytes([byte ^ 4])), "damaged") for i, byte in enumerate(message)
        ]
        bad += [(earlier, "repeated") for earlier in messages[-3::-2]]
        bad += [(own, "and this party is a") for own in messages[-2::-2]]
        bad += [(other, "another exchange") for other in others[1:3] if other[8] == message[8]]
        for wrong, cause in bad:
            with pytest.raises(InputError, match=cause):
                party.step(wrong)
        messages.append(party.step(message))
    assert np.array_equal(receiver.key, alice)
    with pytest.raises(InputError, match="repeated"):
        receiver.step(messages[-3])


BITS, SAMPLES = noisy_bits(2000, 0.03)[0], noisy_samples(20_000, 1)[0]


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (BITS, {}, "give either qber"),
        (BITS, {"qber": 3}, "a share such as 0.03"),
        (BITS, {"qber": math.nan}, "a share such as 0.03"),
        (BITS[:511], {"qber": 0.03}, "needs at least 512"),
        (BITS.tobytes(), {"qber": 0.03}, "only one bit in each byte"),
        ((BITS + ord("0")).tobytes(), {"qber": 0.03}, "text of 0 and 1"),
        (np.packbits(BITS), {"qber": 0.03}, "packed=True"),
        (SAMPLES + 0j, {"snr": 1}, "every other sample is the same"),
        (np.repeat(SAMPLES, 2), {"snr": 1}, "too predictable"),
        (np.c_[np.arange(10_000), SAMPLES.reshape(-1, 2)], {"snr": 1}, "too predictable"),
        (SAMPLES + np.sin(np.arange(20_000)), {"snr": 1}, "too predictable"),
        (BITS[:0], {"qber": 0.03}, "empty"),
        (2 * BITS, {"qber": 0.03}, "0 or 1"),
        (SAMPLES, {"qber": 0.03}, "0 or 1"),
        (BITS, {"snr": 1}, "too coarse"),
        (SAMPLES, {"snr": -3}, "not in dB"),
        (SAMPLES, {"snr": 0.001}, "too few"),
        (SAMPLES, {"snr": 1, "dimensions": 3}, "1, 2, 4 or 8"),
    ],
)
def test_bad_input_is_refused_with_its_cause(data, options, cause):
    with pytest.raises(InputError, match=cause):
        Sender(data, **options).start()


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (BITS[1:], {"qber": 0.03}, "the sender has 2000 bits, and this party has 1999"),
        (np.append(BITS, 1), {"qber": 0.03}, "the sender has 2000 bits, and this party has 2001"),
        (SAMPLES, {"snr": 1}, "the sender has bits"),
        (BITS, {"qber": 0.03, "one_way": True}, "one way"),
    ],
)
def test_a_receiver_that_does_not_suit_the_sender_says_why(data, options, cause):
    receiver = Receiver(data, **options)
    with pytest.raises(InputError, match=cause):
        receiver.step(Sender(BITS, qber=0.03).start())
    with pytest.raises(InputError, match="no key"):
        _ = receiver.key


# Noise over the root mean square of Gaussian samples has Student's t distribution.
@pytest.mark.parametrize("dimensions", [1, 2, 4, 8])
def test_simulate_has_the_channel_of_rotations(device, dimensions):
    options = {"snr": 0.7, "dimensions": dimensions, "frames": 400, "precision": "f32"}
    (point,) = simulate("uncoded:n=4000", device=device, **options)
    assert point.ber == pytest.approx(scipy.stats.t.cdf(-math.sqrt(0.7), dimensions), rel=0.01)
