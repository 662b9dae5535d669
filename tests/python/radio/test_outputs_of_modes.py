"""Every kind of output, for the codes that scramble, pad or repeat their bits."""

import numpy as np
import pytest
from known_answers import random_bits

from parifold import Code, Decoder, Encoder

NAMES = [
    "dvb-s2:modcod=8psk-3/5,n=16200",
    "dvb-s2:modcod=128apsk-3/4",
    "dvb-s2:modcod=bpsk-s-1/5",
    "dvb-t2:modcod=256qam-3/5,n=16200",
    "ccsds-turbo:k=1784,rate=1/2,randomizer=255",
    "ccsds-ar4ja:k=16384,rate=1/2,randomizer=131071",
    "ccsds-c2:n=8160,randomizer=255",
    "ccsds-tc:n=256,randomizer=tc",
]


@pytest.mark.parametrize("name", NAMES)
def test_the_outputs_agree_with_what_was_sent(device, name):
    code = Code(name)
    messages = random_bits(2, code.k)
    sent = Encoder(code).encode(messages)
    llrs = np.random.default_rng(1).normal(8 - 16.0 * sent, 3).astype(np.float32)
    decoder = Decoder(code, device=device)
    assert np.array_equal(decoder.decode(llrs.round().astype(np.int8)).bits, messages)
    assert np.array_equal(decoder.decode(llrs < 0, crossover=0.004).bits, messages)
    result = decoder.decode(llrs, output="sent", extrinsic=True)
    assert np.array_equal(result.bits, sent)
    assert ((result.extrinsic + llrs < 0) != sent).mean() < 0.0005
