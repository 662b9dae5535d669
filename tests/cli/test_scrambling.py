"""3GPP's scrambling, against other people's sequences and whole transmit chains."""

import json
import zlib
from pathlib import Path

import numpy as np
import pytest
from conftest import json_lines, parifold, refusal


def sent_bits(code, payload):
    Path("payload.bin").write_bytes(payload)
    parifold("encode", code, "payload.bin", "sent.bin")
    return Path("sent.bin").read_bytes()


def digest(packed):
    return f"{zlib.crc32(packed):08x}"


def seeded_payload(seed, bits):
    payload = bytearray()
    for _ in range(bits // 8):
        seed = (1664525 * seed + 1013904223) % 2**32
        payload.append(seed >> 24)
    return bytes(payload)


def test_a_payload_of_zeros_sends_the_published_sequences(test_data):
    sequences = json.loads((test_data / "radio" / "3gpp_modulation.json").read_text())["sequences"]
    names = {"n_id": "nid", "cell_id": "cell"}
    found = []
    for sequence in sequences:
        for family, graph in (("nr", ",bg=2"), ("lte", "")):
            if family in sequence:
                own = ",".join(f"{names.get(k, k)}={v}" for k, v in sequence[family].items())
                code = f"{family}:tbs=64{graph},g={sequence['bits']},qm=2,{own}"
                found.append(digest(sent_bits(code, bytes(8))) == sequence["crc32"])
    assert found == [True] * 4


def test_the_published_nr_chains_are_encoded_and_decoded(test_data, device):
    chains = json.loads((test_data / "radio" / "nr.json").read_text())["chains"]
    # A later transmission may lack what it takes to decode alone.
    jobs = [chain for chain in chains if chain["rv"] == 0]
    for chain in chains if device == "cpu" else jobs[::4]:
        code = "nr:tbs={tbs},rate={rate},g={g},qm={qm},layers={layers},rv={rv}"
        code = (code + ",rnti={rnti},nid={n_id}").format(rate=chain["rate1024"] / 1024, **chain)
        payload = seeded_payload(chain["seed"], chain["tbs"])
        sent = sent_bits(code, payload)
        assert digest(sent) == chain["scrambled"]["crc32"], code
        if chain in jobs:
            bits = np.unpackbits(np.frombuffer(sent, np.uint8))[: chain["g"]]
            (20 - 40 * bits.astype(np.int8)).tofile("llrs.i8")
            parifold("decode", code, "llrs.i8", "out.bin", "--device", device)
            assert Path("out.bin").read_bytes() == payload, code


def test_an_rnti_may_be_hexadecimal():
    code = "nr:tbs=64,bg=2,g=200,qm=2,nid=5,rnti="
    assert sent_bits(code + "0x46aB", bytes(8)) == sent_bits(code + "18091", bytes(8)) != bytes(25)


def test_a_simulation_sends_scrambled_frames(device):
    code = "nr:tbs=1000,rate=0.5,g=2048,qm=2,rnti=17921,nid=500"
    flags = "--ebn0", "4,-1", "--frames", 40, "--device", device
    assert [point["frame_errors"] for point in json_lines("simulate", code, *flags)] == [0, 40]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("nr:tbs=64,bg=2,g=200,qm=2,rnti=7", "nid"),
        ("nr:tbs=64,bg=2,g=200,qm=2,q=1", "rnti"),
        ("nr:tbs=64,bg=2,g=200,qm=2,rnti=7,nid=1024", "1023"),
        ("lte:tbs=64,g=200,qm=2,rnti=7,cell=3", "subframe"),
        ("lte:tbs=64,g=200,qm=2,rnti=7,cell=504,subframe=0", "503"),
    ],
)
def test_half_a_scrambling_identity_is_refused(code, cause):
    assert cause in refusal("info", code).removeprefix(f"parifold: {code}")
