import numpy as np
import pytest
from circuits import gross_model, memory, shots_of, stim

from parifold import Code, Decoder, DeviceError, InputError, simulate

SURFACE = memory(5, 0.006).detector_error_model(decompose_errors=True)
# Too large for a GPU's shared memory. The second's posteriors alone are too, in float32.
LARGE = [
    memory(d, 0.001, rounds=rounds).detector_error_model() for d, rounds in [(9, 18), (5, 150)]
]


@pytest.fixture
def relay_device(device):
    if device.startswith("opencl"):
        pytest.skip("OpenCL has no Relay-BP")
    return device


def assert_equal(first, second):
    for name in "bits", "ok", "iterations", "unsatisfied", "soft":
        assert np.array_equal(getattr(first, name), getattr(second, name)), name


@pytest.mark.parametrize("precision", ["auto", "f32"])
def test_it_corrects_the_gross_code_where_min_sum_fails(relay_device, precision):
    model = gross_model()
    events, flips = shots_of(model, 100 if relay_device == "reference" else 3000)
    code = Code(model)
    decoder = Decoder(code, device=relay_device, precision=precision)
    result, faults = decoder.decode(events), decoder.decode(events, output="codeword")
    assert (result.bits != flips).any(axis=1).mean() < 0.002
    assert np.array_equal(result.bits, faults.bits @ code.observables.T % 2)
    assert np.array_equal(result.ok, (faults.bits @ code.H.T % 2 == events).all(axis=1))
    assert (result.iterations > 100).any()


def test_sum_product_with_osd_gives_observables_too(device):
    events, flips = shots_of(SURFACE, 300)
    result = Decoder(SURFACE, device=device, algorithm="sum-product", osd=2).decode(events)
    assert result.ok.all()
    assert result.osd.sum() > 30
    assert (result.bits != flips).sum() < 0.04 * len(flips)


def test_by_default_osd_takes_the_shots_of_a_long_experiment_that_relay_leaves(relay_device):
    model = memory(15, 0.02, "repetition_code:memory", rounds=150).detector_error_model()
    events, flips = shots_of(model, 40)
    result = Decoder(model, device=relay_device, iterations=100).decode(events)
    assert result.osd.sum() > 20
    assert result.ok.all()
    assert (result.bits != flips).sum() <= 2


def test_a_shots_result_does_not_depend_on_its_batch(relay_device):
    events, _ = shots_of(SURFACE, 40 if relay_device == "reference" else 400)
    decoder = Decoder(SURFACE, device=relay_device, threads=2)
    whole = decoder.decode(events, soft=True)
    backward = decoder.decode(events[::-1], soft=True)
    assert np.array_equal(backward.soft[::-1], whole.soft)
    assert np.array_equal(backward.iterations[::-1], whole.iterations)
    for shot in np.argsort(whole.iterations)[-10:]:
        assert np.array_equal(decoder.decode(events[shot], soft=True).soft, whole.soft[shot])
    other = Decoder(SURFACE, device=relay_device, relay_seed=1).decode(events)
    assert np.array_equal(other.iterations <= 20, whole.iterations <= 20)
    assert (other.iterations != whole.iterations).any()


@pytest.mark.parametrize("model", [SURFACE, *LARGE], ids=["small", "large", "long"])
def test_the_integer_kernels_agree_bit_for_bit(device, model):
    if device not in ("cpu", "cuda:0"):
        pytest.skip("it has no integer kernel for Relay-BP")
    events, _ = shots_of(model, 70)
    options = {"soft": True, "iterations": 50}
    own = Decoder(model, device=device, algorithm="relay").decode(events, **options)
    assert_equal(
        own,
        Decoder(model, device="cpu", algorithm="relay", kernel="checks-in-lanes").decode(
            events, **options
        ),
    )
    assert own.ok.any()
    assert not own.ok.all()


@pytest.mark.parametrize("model", [SURFACE, *LARGE], ids=["small", "large", "long"])
def test_float32_follows_the_reference(relay_device, model):
    code = Code(model)
    events, _ = shots_of(model, 4)
    # Unequal priors leave no ties for rounding to break.
    llrs = np.random.default_rng(1).uniform(2, 8, code.n)
    own, reference = (
        Decoder(code, device=each, algorithm="relay", precision="f32", iterations=3).decode(
            llrs, syndrome=events, soft=True, extrinsic=True
        )
        for each in (relay_device, "reference")
    )
    assert np.allclose(own.soft, reference.soft, atol=0.01)
    assert np.allclose(own.extrinsic, own.soft - llrs, atol=0.01)


def test_impossible_and_certain_faults_stay_so(relay_device):
    model = stim.DetectorErrorModel(
        "error(0) D0 L0\nerror(1) D1 L1\nerror(0.001) D1 D2\nerror(0.5) D3 D4 L2\nerror(0.5) D3 D4"
    )
    result = Decoder(model, device=relay_device, iterations=300).decode(
        [[0, 1, 0, 0, 0], [0, 0, 1, 1, 1], [1, 1, 0, 0, 0], [0, 0, 0, 0, 0]]
    )
    assert result.ok.tolist() == [True, True, False, False]
    assert result.bits[:, :2].tolist() == [[0, 1]] * 4


@pytest.mark.parametrize("name", ["ccsds-tc:n=128", "nr:tbs=64,rate=1/2,g=160,qm=2"])
def test_it_takes_other_codes_and_silence_is_not_ok(relay_device, name):
    relay = Decoder(name, device=relay_device, algorithm="relay", iterations=500)
    own, usual = (simulate(each, ebn0=3.5, frames=1000)[0] for each in (relay, Decoder(name)))
    assert own.frame_errors < usual.frame_errors
    assert not relay.decode(np.zeros(relay.code.sent)).ok


def test_opencl_says_that_it_lacks_it(device):
    if not device.startswith("opencl"):
        pytest.skip("it has Relay-BP")
    with pytest.raises(DeviceError, match="does not have relay"):
        Decoder(SURFACE, device=device)


@pytest.mark.parametrize(
    "options", [{"scale": 0.5}, {"schedule": "flooding"}, {"early_stop": False}]
)
def test_options_of_min_sum_are_refused(options):
    with pytest.raises(InputError, match="choose the algorithm min-sum"):
        Decoder(SURFACE, **options)


def test_sinters_processes_share_a_device(relay_device):
    sinter = pytest.importorskip("sinter")
    from parifold.sinter import decoders

    tasks = [sinter.Task(circuit=memory(3, p), json_metadata={"p": p}) for p in (0, 0.004)]
    custom = decoders(device=relay_device)
    points = sinter.collect(
        num_workers=3, tasks=tasks, decoders=list(custom), custom_decoders=custom, max_shots=3000
    )
    assert len(points) == 4
    for point in points:
        assert point.shots >= 3000
        assert point.errors / point.shots == pytest.approx(2.5 * point.json_metadata["p"], rel=0.8)
