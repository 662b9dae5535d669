"""LTE's and NR's grants and constellations, against Sionna, py3gpp and the standards' tables."""

import numpy as np
from known_answers import has_digest, labels_of, load, points_of, seeded_bits, with_noise

from parifold import Code, Decoder, Encoder, Job, constellation


def test_the_constellations_are_the_known_ones():
    for name, known in load("3gpp_modulation")["constellations"].items():
        np.testing.assert_allclose(
            constellation(name.replace("/", "")), points_of(known), atol=1e-6
        )


def test_pi2_bpsk_turns_the_odd_symbols():
    known = load("3gpp_modulation")["constellations"]["pi/2-BPSK"]
    encoder = Encoder("nr:mcs=0,prbs=2,table=precoded-qam64-pi2")
    message = seeded_bits(1, encoder.code.k)
    bits, symbols = encoder.encode(message), encoder.encode(message, symbols=True)
    odd = points_of({**known, "points": known["points_of_odd_symbols"]})
    np.testing.assert_allclose(symbols[::2], points_of(known)[bits[::2]], atol=1e-6)
    np.testing.assert_allclose(symbols[1::2], odd[bits[1::2]], atol=1e-6)


def test_the_scrambling_sequences_are_the_known_ones():
    """No grant gives a c_init of all ones, so the library's own tests have that one."""
    for known in load("3gpp_modulation")["sequences"]:
        c_init, sizes = known["c_init"], f"tbs=24,g={known['bits']},qm=2"
        if c_init == 2**31 - 1:
            continue
        name = f"nr:{sizes},bg=2,rnti={c_init >> 15},q={c_init >> 14 & 1},nid={c_init % 2**14}"
        if c_init % 2**14 > 1023:
            name = f"lte:{sizes},rnti={c_init >> 14},q={c_init >> 13 & 1},"
            name += f"subframe={c_init >> 9 & 15},cell={c_init % 2**9}"
        assert has_digest(Encoder(name).encode(np.zeros(24)), known), name


def nr_code(table, mcs, prbs, symbols, dmrs, overhead, layers):
    return Code(
        f"nr:table={table},mcs={mcs},prbs={prbs},symbols={symbols},dmrs={dmrs},"
        f"overhead={overhead},layers={layers}"
    )


def test_nr_sizes_are_the_known_ones():
    data = load("nr")
    rows = data["tbs"] + [[*tie["case"], tie["rule"]] for tie in data["tbs_disputed"]]
    assert len(rows) == 1501
    assert [row for row in rows if nr_code(*row[:-1]).k != row[-1]] == []


def test_nr_tables_are_the_known_ones():
    for table, entries in load("nr")["mcs_tables"].items():
        for mcs, (qm, rate) in enumerate(entries):
            code = nr_code(table, mcs, 273, 14, 12, 0, 4)
            assert code.sent == 156 * 273 * 4 * qm
            # The size is rounded to 6 bits.
            assert abs(1024 * code.rate / rate - 1) < 1 / 60, code.name


def test_lte_sizes_are_the_known_ones():
    data = load("lte")
    for table, entries in data["mcs_tables"].items():
        for mcs, (qm, index) in enumerate(entries):
            for prbs, size in enumerate(data["tbs"][str(index)], 1):
                code = Code(f"lte:table={table},mcs={mcs},prbs={prbs},g={144 * prbs * qm}")
                assert (code.k, code.symbols) == (size, 144 * prbs), code.name


def grant_of(chain, scrambled=True):
    keys = ["table", "mcs", "prbs", "symbols", "dmrs", "layers", "rv"]
    name = "nr:" + ",".join(f"{key}={chain[key]}" for key in keys)
    return name + (f",rnti={chain['rnti']},nid={chain['n_id']}" if scrambled else "")


def test_nr_grants_send_the_known_bits_and_symbols():
    for chain in load("nr")["chains"]:
        message = seeded_bits(chain["seed"], chain["tbs"])
        assert has_digest(Encoder(grant_of(chain, False)).encode(message), chain["coded"])
        encoder = Encoder(grant_of(chain))
        bits = encoder.encode(message)
        assert has_digest(bits, chain["scrambled"])
        labels = labels_of(bits, chain["qm"])
        assert list(labels[:64]) == chain["first_64"]
        points = constellation("qpsk" if chain["qm"] == 2 else f"{2 ** chain['qm']}qam")
        np.testing.assert_allclose(encoder.encode(message, symbols=True), points[labels], atol=1e-6)


def test_nr_grants_are_decoded_from_symbols_in_one_call(device):
    chains = [chain for chain in load("nr")["chains"] if chain["rv"] == 0]
    if device.startswith(("reference", "opencl")):
        chains = [chain for chain in chains if chain["tbs"] < 30000]
    messages = [seeded_bits(chain["seed"], chain["tbs"]) for chain in chains]
    jobs = []
    for chain, message in zip(chains, messages, strict=True):
        shannon = 10 * np.log10(2 ** ((chain["tbs"] + 24) * chain["qm"] / chain["g"]) - 1)
        symbols = Encoder(grant_of(chain)).encode(message, symbols=True)
        jobs.append(Job(grant_of(chain), 0.01 * with_noise(symbols, shannon + 5)))
    results = Decoder(grant_of(chains[0]), device=device).decode_jobs(jobs)
    for chain, message, result in zip(chains, messages, results, strict=True):
        assert result.ok, grant_of(chain)
        assert np.array_equal(result.bits, message), grant_of(chain)
