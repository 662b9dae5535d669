"""Frames that fail are an outcome. The search for their cause must not make them an error."""

import numpy as np
import pytest

from parifold import Code, Decoder, Encoder, InputWarning

CCSDS_LDPC = ["ccsds-ar4ja:k=1024,rate=1/2", "ccsds-tc:n=256", "ccsds-c2:n=8176", "ccsds-c2:n=8160"]
NAMES = [
    *CCSDS_LDPC,
    *(f"{name},randomizer=255" for name in CCSDS_LDPC),
    "ccsds-turbo:k=1784,rate=1/2,crc=16,randomizer=255",
    "dvb-s2:modcod=qpsk-1/2,n=16200",
    "dvb-t2:modcod=qpsk-1/2,n=16200",
    "lte:mcs=3,prbs=4,g=960",
    "lte-turbo:k=512,crc=24a",
    "nr:mcs=5,prbs=4,rnti=7,nid=1",
    "nr-ldpc:bg=2,z=16",
    "wifi:n=648,rate=1/2",
]


@pytest.mark.filterwarnings("ignore::parifold.InputWarning")
@pytest.mark.parametrize("name", NAMES)
def test_noise_of_every_kind_gives_failed_frames(device, name):
    noise = np.random.default_rng(1).normal(size=(3, Code(name).sent))
    modulation = {} if "mcs=" in name or "modcod=" in name else {"modulation": "qpsk"}
    for values, options in [
        (noise, {}),
        (noise, {"sigma": 1}),
        ((20 * noise).astype(np.int8), {}),
        (noise < 0, {"crossover": 0.1}),
        (1 / (1 + np.exp(noise)), {"probabilities": True}),
        (noise.view(complex), modulation),
    ]:
        decoder = Decoder(name, device=device, iterations=3)
        assert not decoder.decode(values, **options).ok.any(), options


@pytest.mark.parametrize("name", CCSDS_LDPC)
@pytest.mark.parametrize(
    "options", [{}, {"schedule": "flooding", "algorithm": "sum-product", "precision": "f32"}]
)
@pytest.mark.parametrize(
    ("sent", "given", "hint"),
    [(",randomizer=tc", "", "randomizer=tc"), ("", ",randomizer=255", "leave it out")],
)
def test_a_wrong_randomizer_of_an_ldpc_code_is_named(device, name, options, sent, given, hint):
    random = np.random.default_rng(2)
    signs = 1 - 2.0 * Encoder(name + sent).encode(random.integers(0, 2, (4, Code(name).k)))
    with pytest.warns(InputWarning, match=hint):
        result = Decoder(name + given, device=device, **options).decode(
            random.normal(12 * signs, 24**0.5)
        )
    assert not result.ok.any()


@pytest.mark.parametrize("name", [CCSDS_LDPC[0], "ccsds-turbo:k=1784,rate=1/2"])
@pytest.mark.parametrize("sync", [False, True])
@pytest.mark.parametrize(
    ("sent", "given", "hint"),
    [("131071", "255", "randomizer=131071"), ("", "255", "leave it out")],
)
def test_a_wrong_randomizer_is_named_for_symbols_and_streams(device, name, sync, sent, given, hint):
    random = np.random.default_rng(3)
    encoder = Encoder(f"{name},randomizer={sent}" if sent else name)
    signs = 1 - 2.0 * encoder.encode(random.integers(0, 2, (4, Code(name).k)), sync=sync)
    decoder = Decoder(f"{name},randomizer={given}", device=device)
    with pytest.warns(InputWarning, match=hint):
        result = decoder.decode(random.normal(signs, 0.4) + 0j, sync=sync)
    assert not result.ok.any()
