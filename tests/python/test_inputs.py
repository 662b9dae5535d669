"""Input as users have it, and their usual mistakes."""

import warnings

import numpy as np
import pytest
from conftest import WIFI

from parifold import Code, Decoder, Encoder, InputError, InputWarning, Job


def received(code, shape, sigma):
    random = np.random.default_rng(1)
    messages = random.integers(0, 2, (*shape, Code(code).k))
    return messages, random.normal(1 - 2.0 * Encoder(code).encode(messages), sigma)


@pytest.mark.parametrize("name", ["nr:tbs=1032,rate=0.3,g=3456,qm=2", "lte-turbo:k=40", WIFI])
def test_bits_and_probabilities_are_refused_with_their_option(name, device):
    messages, samples = received(name, (3,), 0.5)
    decoder, sent = Decoder(name, device=device), Encoder(name).encode(messages)
    for bits in (sent, sent.astype(float), sent.tolist()):
        with pytest.raises(InputError, match="hard bits and not LLRs; give crossover="):
            decoder.decode(bits)
    with pytest.raises(InputError, match="give probabilities=True"):
        decoder.decode(1 / (1 + np.exp(8 * samples)))
    assert (decoder.decode(sent, crossover=0.01).bits == messages).all()


def test_one_silent_job_fails_without_stopping_the_others():
    name = "lte:tbs=256,g=600,qm=2"
    samples = received(name, (), 0.5)[1]
    jobs = [Job(name, (samples < 0).astype("i1")), Job(name, samples)]
    assert [bool(result.ok) for result in Decoder(name).decode_jobs(jobs)] == [False, True]


@pytest.mark.parametrize(
    ("sent_as", "read_as", "factor", "cure"),
    [
        ("nr-ldpc:bg=2,z=32", "nr-ldpc:bg=2,z=32", -8, "try positive_is_one=True"),
        ("lte-turbo:k=1024", "lte-turbo:k=1024", -8, "try positive_is_one=True"),
        (WIFI, WIFI, 0.5, 'try llr_scale="auto"'),
        ("lte-turbo:k=256,order=streams", "lte-turbo:k=256", 8, "try order=streams"),
    ],
)
def test_a_warning_says_why_frames_fail(sent_as, read_as, factor, cure, device):
    samples = received(sent_as, (20,), 0.6)[1]
    with pytest.warns(InputWarning, match=cure) as caught:
        Decoder(read_as, device=device, iterations=8).decode(factor * samples)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("name", ["lte-turbo:k=1024", "nr-ldpc:bg=2,z=64,rows=10"])
def test_a_warning_names_the_sign_where_frames_pass_inverted(name, device):
    with pytest.warns(InputWarning, match="inverted bits: try positive_is_one=True"):
        Decoder(name, device=device).decode(-8 * received(name, (8,), 0.2)[1])


def test_a_warning_names_llrs_that_are_given_as_probabilities():
    with pytest.warns(InputWarning, match="try without probabilities=True"):
        Decoder(WIFI, device="cpu").decode(8 * received(WIFI, (8,), 0.5)[1], probabilities=True)


def test_noise_alone_brings_no_warning():
    with warnings.catch_warnings(action="error"):
        assert not Decoder(WIFI, device="cpu").decode(received(WIFI, (8,), 1.5)[1]).ok.any()


def test_each_frame_may_have_its_own_noise(device):
    decoder = Decoder(WIFI, device=device)
    sigmas = np.array([[0.5, 0.625, 0.75], [0.25, 0.5, 1]])
    samples = received(WIFI, (2, 3), sigmas[..., None])[1]
    for sigma in (sigmas, sigmas[..., None], sigmas[0].tolist()):
        each = np.broadcast_to(np.squeeze(sigma), (2, 3))
        soft = decoder.decode(samples, sigma=sigma, soft=True).soft
        for at in np.ndindex(2, 3):
            assert (soft[at] == decoder.decode(samples[at], sigma=each[at], soft=True).soft).all()
    result = decoder.decode(samples < 0, crossover=sigmas / 10, soft=True, extrinsic=True)
    priors = abs(result.soft - result.extrinsic).mean(-1)
    assert np.allclose(priors, np.log(10 / sigmas - 1), atol=0.05)
    with pytest.raises(InputError, match=r"sigma has the shape \(2,\), but the frames are a batch"):
        decoder.decode(samples, sigma=[0.5, 0.6])
    with pytest.raises(InputError, match="sigma must be"):
        decoder.decode(samples, sigma=-sigmas)


def test_one_frame_of_priors_serves_many_syndromes(device):
    decoder = Decoder(WIFI, device=device)
    # There are enough for the call to go in parts on a CPU.
    errors = np.eye(648, dtype="i1").reshape(2, 324, 648)
    syndromes = Encoder(WIFI).syndrome(errors)
    for priors in (np.full(648, 0.01), np.full((1, 648), 0.01)):
        assert (decoder.decode(priors, probabilities=True, syndrome=syndromes).bits == errors).all()
    assert (decoder.decode(np.zeros(648), crossover=0.01, syndrome=syndromes).bits == errors).all()
