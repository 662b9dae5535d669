"""Each class against the one of Sionna's that it stands in for."""

import copy
import re

import pytest
from conftest import ROOT

phy = pytest.importorskip("sionna.phy", reason="scripts/test-sionna runs these")
torch = pytest.importorskip("torch")

from parifold import InputError  # noqa: E402
from parifold import sionna as ours  # noqa: E402

ldpc, turbo = phy.fec.ldpc, phy.fec.turbo
pytestmark = pytest.mark.filterwarnings("ignore::parifold.InputWarning")


@pytest.fixture(autouse=True, params=["cpu", "cuda:0"])
def place(request):
    if request.param not in phy.config.available_devices:
        pytest.skip("no GPU for PyTorch here")
    phy.config.device, phy.config.seed = request.param, 1
    torch.manual_seed(1)
    return request.param


def random_bits(*shape):
    return torch.randint(2, shape).float().to(phy.config.device)


def logits_of(sent, sigma):
    noise = torch.randn(sent.shape).to(sent)
    return 2 * (2 * sent - 1 + sigma * noise) / sigma**2


def assert_alike(own, theirs, tolerance=0.0):
    assert (own.shape, own.dtype, own.device) == (theirs.shape, theirs.dtype, theirs.device)
    assert (own - theirs).abs().max() <= tolerance


def lost(bits, truth):
    return (bits != truth).any(-1).sum().item()


@pytest.mark.parametrize("rv", [None, [0], [2, 3, 1]])
@pytest.mark.parametrize(
    "sizes", [(12, 40), (100, 210, 3), (500, 1000, 4), (700, 1200, 6, "bg1"), (4000, 4608, 8)]
)
def test_the_encoder_gives_sionnas_bits(sizes, rv):
    messages = random_bits(2, 3, sizes[0])
    assert_alike(*(each.LDPC5GEncoder(*sizes)(messages, rv=rv) for each in (ours, ldpc)))


@pytest.mark.parametrize("return_infobits", [True, False])
@pytest.mark.parametrize("rule", [{}, {"cn_update": "minsum"}, {"cn_update": "offset-minsum"}])
@pytest.mark.parametrize("sizes", [(100, 210, 3), (500, 1000, 4)])
def test_5g_soft_output_is_sionnas(sizes, rule, return_infobits):
    encoder = ldpc.LDPC5GEncoder(*sizes)
    logits = logits_of(encoder(random_bits(2, 3, encoder.k)), 0.9)
    options = rule | {"hard_out": False, "return_infobits": return_infobits, "num_iter": 5}
    assert_alike(*(each.LDPC5GDecoder(encoder, **options)(logits) for each in (ours, ldpc)), 0.02)


@pytest.mark.parametrize("rv", [[0], [0, 2], [3, 0, 0]])
@pytest.mark.parametrize("return_infobits", [True, False])
def test_harq_combines_as_sionna_does(rv, return_infobits):
    encoder = ldpc.LDPC5GEncoder(200, 320, 4)
    logits = logits_of(encoder(random_bits(4, 200), rv=rv), 1.6)
    options = {"hard_out": False, "harq_mode": True, "return_infobits": return_infobits}
    decoders = (each.LDPC5GDecoder(encoder, **options) for each in (ours, ldpc))
    assert_alike(*(decoder(logits, rv=rv, num_iter=4) for decoder in decoders), 0.02)


@pytest.mark.parametrize(
    ("k", "n", "sigma", "frames"),
    [(100, 400, 1.2, 600), (640, 1280, 0.85, 200), (1500, 1800, 0.56, 200)],
)
def test_the_default_5g_decoder_loses_no_more_frames(k, n, sigma, frames):
    encoder = ours.LDPC5GEncoder(k, n)
    messages = random_bits(frames, k)
    logits = logits_of(encoder(messages), sigma)
    own, theirs = (lost(each.LDPC5GDecoder(encoder)(logits), messages) for each in (ours, ldpc))
    assert own <= theirs
    assert 10 < theirs < frames


def test_the_default_5g_decoder_loses_no_more_frames_to_erasures():
    encoder = ours.LDPC5GEncoder(640, 1280)
    messages = random_bits(100, 640)
    sent = encoder(messages)
    logits = 20 * (2 * sent - 1) * (torch.rand(sent.shape).to(sent) > 0.41)
    own, theirs = (lost(each.LDPC5GDecoder(encoder)(logits), messages) for each in (ours, ldpc))
    assert own < theirs


def test_sent_bits_and_double_precision():
    encoder = ours.LDPC5GEncoder(100, 300, 2, precision="double")
    sent = encoder(random_bits(5, 100))
    decoder = ours.LDPC5GDecoder(encoder, return_infobits=False, precision="double")
    assert_alike(decoder(logits_of(sent, 0.7)), sent)
    assert_alike(copy.deepcopy(decoder)(logits_of(sent, 0.7)), sent)


def test_any_matrix_gives_sionnas_soft_output_and_loses_no_more():
    matrix, *_ = phy.fec.utils.load_parity_check_examples(3)
    logits = logits_of(torch.zeros(20, 20, 100, device=phy.config.device), 0.8)
    soft = (each.LDPCBPDecoder(matrix, hard_out=False, num_iter=3) for each in (ours, ldpc))
    assert_alike(*(decoder(logits) for decoder in soft), 0.02)
    own, theirs = (lost(each.LDPCBPDecoder(matrix)(logits), 0) for each in (ours, ldpc))
    assert 10 < own <= theirs


@pytest.mark.parametrize("algorithm", ["map", "maxlog"])
@pytest.mark.parametrize(("rate", "terminate"), [(1 / 3, True), (1 / 3, False), (1 / 2, True)])
def test_turbo_output_is_sionnas(rate, terminate, algorithm):
    encoder = turbo.TurboEncoder(constraint_length=4, rate=rate, terminate=terminate)
    messages = random_bits(2, 3, 48)
    logits = logits_of(encoder(messages), 1.5)
    options = {"hard_out": False, "num_iter": 2, "algorithm": algorithm}
    assert_alike(*(each.TurboDecoder(encoder, **options)(logits) for each in (ours, turbo)), 0.05)
    assert_alike(ours.TurboDecoder(encoder)(logits_of(encoder(messages), 0.5)), messages)


@pytest.mark.parametrize(("size", "sent"), [(208, 600), (8968, 15_004)])
def test_transport_blocks_of_several_users_decode(size, sent):
    encoder = phy.nr.TBEncoder(size, sent, size / sent, 2, n_rnti=[1, 2], n_id=[3, 4])
    payloads = random_bits(3, 2, encoder.k)
    logits = logits_of(encoder(payloads), 0.6)
    logits[1, 0] = torch.randn_like(logits[1, 0])
    bits, passed = ours.TBDecoder(encoder)(logits)
    assert passed.tolist() == [[True, True], [False, True], [True, True]]
    assert_alike(bits[passed], payloads[passed])


def test_sionnas_pusch_link_loses_no_more_blocks():
    transmitter = phy.nr.PUSCHTransmitter(phy.nr.PUSCHConfig())
    decoder = ours.TBDecoder(transmitter._tb_encoder)
    grid, payloads = transmitter(100)
    noise = 0.16
    received = phy.channel.AWGN()(grid, noise)
    own, theirs = (
        lost(phy.nr.PUSCHReceiver(transmitter, tb_decoder=each)(received, noise), payloads)
        for each in (decoder, None)
    )
    assert own <= theirs
    assert 5 < theirs < 100


def test_the_manuals_example():
    (example,) = re.findall("```python(.*?)```", (ROOT / "docs/how-to/sionna.md").read_text(), re.S)
    names = {}
    exec(example, names)
    assert_alike(names["decoded"], names["payloads"])


def test_it_runs_inside_a_compiled_model():
    encoder = ours.LDPC5GEncoder(100, 300)
    decoder = ours.LDPC5GDecoder(encoder)
    messages = random_bits(4, 100)
    link = torch.compile(lambda bits: decoder(4 * encoder(bits) - 2), backend="eager")
    assert_alike(link(messages), messages)


@pytest.mark.parametrize(
    "options",
    [
        {"cn_update": ldpc.cn_update_minsum},
        {"vn_update": "identity"},
        {"cn_schedule": torch.zeros(1, 1)},
        {"c2v_callbacks": [print]},
        {"return_state": True},
    ],
)
def test_what_parifold_cannot_do_is_refused_by_name(options):
    with pytest.raises(InputError, match=next(iter(options))):
        ours.LDPC5GDecoder(ldpc.LDPC5GEncoder(20, 60), **options)


def test_gradients_and_other_turbo_codes_are_refused():
    decoder = ours.LDPC5GDecoder(ldpc.LDPC5GEncoder(20, 60), hard_out=False)
    with pytest.raises(InputError, match="gradients"):
        decoder(torch.randn(1, 60, requires_grad=True))
    decoder.llr_max = 5
    with pytest.raises(InputError, match="llr_max"):
        decoder(torch.randn(1, 60))
    with pytest.raises(InputError, match="constraint_length 4"):
        ours.TurboDecoder(constraint_length=3)
    with pytest.raises(InputError, match="interleaver"):
        ours.TurboDecoder(constraint_length=4, interleaver="random")
