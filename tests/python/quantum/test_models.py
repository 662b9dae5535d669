import pickle
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from circuits import GROSS, memory, shots_of, stim
from conftest import json_lines, parifold, refusal

from parifold import Code, Decoder, InputError

CHAIN = "error(0.1) D0 L0\nerror(0.2) D0 D1\nerror(0.05) D1\n"


def faults_of(code):
    detectors, observables = code.H.tocsc(), code.observables.tocsc()

    def ones(matrix, column):
        return frozenset(matrix.indices[matrix.indptr[column] : matrix.indptr[column + 1]].tolist())

    return {(ones(detectors, i), ones(observables, i)): p for i, p in enumerate(code.priors)}


def stims_faults(model):
    faults = defaultdict(float)
    for error in (each for each in model.flattened() if each.type == "error"):
        detectors = observables = frozenset()
        for target in error.targets_copy():
            detectors ^= {target.val} if target.is_relative_detector_id() else set()
            observables ^= {target.val} if target.is_logical_observable_id() else set()
        (p,), before = error.args_copy(), faults[detectors, observables]
        faults[detectors, observables] = p * (1 - before) + before * (1 - p)
    return faults


def assert_is_stims(code, model):
    theirs = stims_faults(model)
    assert (code.m, code.n) == (model.num_detectors, len(theirs))
    assert code.observables.shape == (model.num_observables, code.n)
    assert list(faults_of(code)) == list(theirs)
    assert np.allclose(code.priors, list(theirs.values()), rtol=1e-12, atol=0)


@pytest.mark.parametrize("decomposed", [False, True])
@pytest.mark.parametrize(
    "task",
    [
        "surface_code:rotated_memory_x",
        "surface_code:unrotated_memory_z",
        "color_code:memory_xyz",
        "repetition_code:memory",
    ],
)
def test_a_generated_model_is_read_as_stim_reads_it(task, decomposed):
    model = memory(3, 0.002, task, rounds=40).detector_error_model(
        decompose_errors=decomposed, ignore_decomposition_failures=True
    )
    assert "repeat" in str(model)
    model.to_file("model.dem")
    assert_is_stims(Code("model.dem"), model)
    assert_is_stims(Code(model), model)


def test_the_rare_parts_of_the_syntax_are_read_as_stim_reads_them():
    text = """
        # A comment.
        ERROR[a tag # with (odd) letters](0.25) d1 L2 ^ D1 D3 L2 l0  # Another.
        repeat 2 {
            repeat[inner] 3 {
                error( 1e-2 ) D0 D0 D2
                shift_detectors(1, 0.5) 1
            }
            repeat 0 {
                error(0.5) D1
            }
            error(0) L1
            error(1) D0
        }
        logical_observable L4
        detector(1, 2) D20
    """
    Path("model.dem").write_text(text)
    assert_is_stims(Code("model.dem"), stim.DetectorErrorModel(text))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("model.txt", CHAIN.encode()),
        ("model.DEM", CHAIN.upper().replace("\n", "\r\n\r\n").encode("utf-16")),
        ("model.dem", b"My first model\n" + CHAIN.replace(" ", "\t").encode()),
        ("model.dem", CHAIN.replace(" ", ";").replace(".", ",").encode("utf-8-sig")),
    ],
)
def test_a_model_may_be_saved_in_other_ways(name, content):
    Path(name).write_bytes(content)
    assert_is_stims(Code(name), stim.DetectorErrorModel(CHAIN))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("error(1.5) D0", "line 1: an error needs one probability"),
        ("error(0.1, 0.2) D0", "one probability"),
        ("eror(0.1) D0", "'eror' is not an instruction"),
        ("error(0.1) D0\nerror(0.1) X1", "line 2: 'x1' is not a target"),
        ("error(0.1 D0", r"a \) is missing"),
        ("detector L0", "not a target"),
        ("repeat 2 {\nerror(0.1) D0", "line 1: this repeat has no closing"),
        ("error(0.1) D0\n}", "closes no repeat"),
        ("repeat 9999 {\nrepeat 9999 {\nerror(0.1) D0\n}\n}", "loops unrolled"),
        ("shift_detectors 99999999999\nerror(0.1) D0", "line 2: the model has over"),
        ("error(0.1) L0", "no detectors"),
        (str(memory(3, 0.01)), "stim analyze_errors"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_model_is_refused_with_its_cause(text, cause):
    Path("model.dem").write_text(text)
    with pytest.raises(InputError, match=cause):
        Code("model.dem")


def test_a_model_is_its_matrices_and_priors():
    code = Code(stim.DetectorErrorModel(CHAIN))
    same = Code([[1, 1, 0], [0, 1, 1]], priors=[0.1, 0.2, 0.05], observables=[[1, 0, 0]])
    assert code.fingerprint == same.fingerprint == pickle.loads(pickle.dumps(code)).fingerprint
    assert Code(code.H, priors=0.1, observables=code.observables).fingerprint != code.fingerprint
    with pytest.raises(InputError, match="cannot store priors"):
        code.save("model.alist")
    with pytest.raises(InputError, match="a prior"):
        Code(code.H, priors=2)
    with pytest.raises(TypeError, match="detector_error_model"):
        Code(memory(3, 0.01))


def test_other_priors_may_replace_the_models():
    decoder = Decoder(stim.DetectorErrorModel(CHAIN), device="cpu")
    assert decoder.decode([1, 0]).bits == decoder.decode(syndrome=[1, 0]).bits == [1]
    assert decoder.decode([1, 0], output="codeword").bits.tolist() == [1, 0, 0]
    assert decoder.decode([0.001, 0.2, 0.2], probabilities=True, syndrome=[1, 0]).bits == [0]


def test_packed_bits_must_name_their_order():
    model = memory(3, 0.01).detector_error_model()
    events, _ = shots_of(model, 200)
    decoder = Decoder(model, device="cpu")
    for order in "big", "little":
        result = decoder.decode(np.packbits(events, axis=1, bitorder=order), packed=order)
        flips = np.unpackbits(result.bits, axis=1, count=1, bitorder=order)
        assert np.array_equal(flips, decoder.decode(events).bits)
    with pytest.raises(InputError, match="packed='little'"):
        decoder.decode(np.packbits(events, axis=1), packed=True)


@pytest.mark.parametrize("kind", ["b8", "01"])
def test_the_command_reads_and_writes_stims_files(kind):
    model = stim.DetectorErrorModel("logical_observable L10\nerror(0.2) D0 D24 L9")
    model += memory(3, 0.01).detector_error_model()
    model.to_file("model.dem")
    events, _ = shots_of(model, 3000)
    stim.write_shot_data_file(data=events, path=f"shots.{kind}", format=kind, num_detectors=25)
    (totals,) = json_lines(
        "decode", "model.dem", f"shots.{kind}", f"flips.{kind}", "--device", "cpu"
    )
    flips = stim.read_shot_data_file(path=f"flips.{kind}", format=kind, num_observables=11)
    assert (totals["frames"], totals["failed"]) == (3000, 0)
    assert np.array_equal(flips, Decoder(model, device="cpu").decode(events).bits)
    assert np.array_equal(flips[:, 9], events[:, 24])
    types = "--input-type", kind, "--output-type", kind, "--device", "cpu"
    piped = parifold(
        "decode", "model.dem", "-", "-", *types, stdin=Path(f"shots.{kind}").read_bytes()
    )
    assert piped.stdout == Path(f"flips.{kind}").read_bytes()


def test_the_command_names_what_is_wrong_with_shots():
    Path("shots.01").write_text("0" * 948 + "\n")
    assert "observables appended" in refusal("decode", GROSS, "shots.01", "flips.01")
    assert "detection events" in refusal("decode", GROSS, "shots.01", "flips.01", "--sigma", "1")
    assert json_lines("info", GROSS)[0]["observables"] == 12
    assert "sinter" in refusal("simulate", GROSS, "--crossover", "0.01")


@pytest.mark.parametrize(
    ("rounds", "kind", "name", "cause"),
    [
        (3, "b8", "appended.b8", "observables appended"),
        (9, "b8", "appended.b8", "observables appended"),
        (3, "01", "shots.b8", "whose type is 01"),
        (3, "b8", "shots.bin", "--input-type b8"),
    ],
)
@pytest.mark.parametrize("task", ["surface_code:rotated_memory_z", "repetition_code:memory"])
def test_shots_in_another_layout_are_refused_though_their_size_fits(
    task, rounds, kind, name, cause
):
    model = memory(3, 0.01, task, rounds).detector_error_model()
    model.to_file("model.dem")
    events, flips = shots_of(model, 720)
    shots = np.hstack([events, flips]) if "appended" in name else events
    stim.write_shot_data_file(data=shots, path=name, format=kind, num_detectors=shots.shape[1])
    assert cause in refusal("decode", "model.dem", name, "flips.01")
