"""The tools for those who design codes, against brute force and published values."""

import itertools
import math
import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, WIFI, json_lines, parifold, refusal
from scipy.stats import binom

from parifold import Code, Decoder, Encoder, Ensemble, InputError, make_code, plot, simulate
from parifold._plotting.bound import least_fer

AR4JA = [[1, 2, 0, 0, 0], [0, 3, 1, 1, 1], [0, 1, 2, 2, 1]]
ENSEMBLE = ROOT / "examples" / "rate_half.ensemble"


def all_cycles(matrix, longest):
    """Follows every path whose first node is its least."""
    n = matrix.shape[1]
    neighbours = [*(np.flatnonzero(c) + n for c in matrix.T), *map(np.flatnonzero, matrix)]
    lengths = Counter()

    def extend(path):
        for node in neighbours[path[-1]]:
            if node == path[0] and len(path) > 2:
                lengths[len(path)] += 1
            elif node > path[0] and node not in path and len(path) < longest:
                extend([*path, node])

    for variable in range(n):
        extend([variable])
    return {length: count // 2 for length, count in lengths.items()}


def small_codes():
    random = np.random.default_rng(1)
    for degree, checks, variables in [(2, 12, 14), (2, 20, 22), (3, 9, 12)] * 5:
        columns = [random.permutation(checks) < degree for _ in range(variables)]
        matrix = np.array(columns, int).T
        yield Code(matrix[matrix.any(axis=1)])
    yield Code([[0, 0, 0, 0], [0, 1, 3, 7], [0, 9, -1, 4]], z=16)
    yield Code([[0, 0, 0], [0, 1, 3]], z=16)


@pytest.mark.parametrize("code", list(small_codes()))
def test_girth_and_cycles_equal_brute_force(code):
    girth = code.girth
    cycles = all_cycles(code.H.toarray(), girth + 4)
    lengths = range(girth, min(2 * girth, girth + 6), 2)
    assert girth == min(cycles)
    assert code.cycles == {length: cycles.get(length, 0) for length in lengths}


def test_the_cycles_of_tanners_code_are_the_published_ones():
    shifts = [[1, 2, 4, 8, 16], [5, 10, 20, 9, 18], [25, 19, 7, 14, 28]]
    assert Code(shifts, z=31).cycles == {8: 465, 10: 3720, 12: 22_630}


def test_a_tree_has_no_girth_and_a_ring_has_one_cycle():
    chain = np.eye(300, dtype=int) + np.roll(np.eye(300, dtype=int), 1, axis=1)
    assert (Code(chain[1:]).girth, Code(chain[1:]).cycles) == (None, {})
    assert Code(chain).cycles == {600: 1, 602: 0, 604: 0}


@pytest.mark.parametrize(
    ("degrees", "sigma", "crossover", "erasure"),
    [((3, 6), 0.881, 0.084, 0.429), ((4, 8), 0.838, 0.076, 0.383), ((3, 4), 1.267, 0.167, 0.647)],
)
def test_thresholds_are_the_textbooks(degrees, sigma, crossover, erasure):
    ensemble = Ensemble({degrees[0]: 1}, {degrees[1]: 1})
    found = [ensemble.threshold(noise) for noise in ("sigma", "crossover", "erasure")]
    assert found == pytest.approx([sigma, crossover, erasure], abs=0.002)


def test_variables_of_degree_2_limit_a_threshold_by_the_stability_condition():
    # With checks of degree 4, the channel's Bhattacharyya parameter must be below 1/3.
    expected = [(2 * math.log(3)) ** -0.5, (1 - math.sqrt(8 / 9)) / 2, 1 / 3]
    for ensemble in Ensemble({2: 1}, {4: 1}), Ensemble.from_protograph([[1] * 4] * 2):
        found = [ensemble.threshold(noise) for noise in ("sigma", "crossover", "erasure")]
        assert found == pytest.approx(expected, abs=3e-4)


def erasures_clear(edges, erased):
    """Follows every edge of a protograph by itself."""
    pairs = [pair for pair, count in np.ndenumerate(edges) for _ in range(count)]
    rows, columns = np.array(pairs).T
    others = ~np.eye(len(pairs), dtype=bool)
    in_row, in_column = (others & (each[:, None] == each) for each in (rows, columns))
    down = np.ones(len(pairs))
    for _ in range(3000):
        up = erased[columns] * np.where(in_column, down, 1).prod(axis=1)
        down = 1 - np.where(in_row, 1 - up, 1).prod(axis=1)
    return up[in_column.any(axis=1)].max() < 1e-6


@pytest.mark.parametrize(
    ("edges", "punctured"), [(AR4JA, [1]), ([[2, 1, 1, 3], [1, 2, 1, 0]], []), ([[3, 3]], [])]
)
def test_a_protographs_erasure_threshold_equals_brute_force(edges, punctured):
    threshold = Ensemble.from_protograph(edges, punctured=punctured).threshold("erasure")
    is_punctured = np.isin(range(len(edges[0])), punctured)
    below, above = (np.where(is_punctured, 1, threshold + step) for step in (-0.001, 0.001))
    assert (erasures_clear(edges, below), erasures_clear(edges, above)) == (True, False)


def test_ar4ja_has_its_published_threshold_as_a_protograph_and_as_a_code():
    for ensemble in (
        Ensemble.from_protograph(AR4JA, punctured=[1]),
        Ensemble.of("ccsds-ar4ja:k=1024,rate=1/2"),
    ):
        assert (ensemble.rate, ensemble.threshold("ebn0")) == (0.5, pytest.approx(0.63, abs=0.04))


def test_make_code_gives_the_commands_matrix():
    code = make_code(ENSEMBLE, 5000, seed=3)
    (line,) = json_lines("make-code", ENSEMBLE, "c.npz", "--n", 5000, "--seed", 3, "--json")
    assert code.fingerprint == line["fingerprint"] == pickle.loads(pickle.dumps(code)).fingerprint
    lifted = make_code(Ensemble.from_protograph(AR4JA, punctured=[1]), 2500, z=25)
    assert (lifted.n, lifted.sent, lifted.m) == (2500, 2000, 1500)
    assert simulate(lifted, ebn0=2, frames=50)[0].frame_errors == 0


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Ensemble({3: 0.5}, {6: 1}), "must sum to 1"),
        (lambda: Ensemble({6: 1}, {3: 1}), "no message"),
        (lambda: Ensemble({3: 1}, {6: 1}).threshold("awgn"), "sigma"),
        (lambda: Ensemble.from_protograph([[3, -1, 3]]), "entry"),
        (lambda: Ensemble.from_protograph([[3, 0, 3]]), "needs an edge"),
        (lambda: Ensemble.from_protograph([[3, 3]], punctured=[2]), "punctured column"),
        (lambda: Ensemble.from_protograph(AR4JA, punctured=[0, 1, 0, 0, 0]), "not a mask"),
        (lambda: Code(ENSEMBLE), "make-code"),
        (lambda: Ensemble.of(make_code(ENSEMBLE, 1000)), "degrees alone"),
        (lambda: make_code(ENSEMBLE, 3), "n must be"),
    ],
)
def test_a_wrong_ensemble_is_refused(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_info_has_the_cycles_and_thresholds():
    (line,) = json_lines("info", WIFI, "--cycles", "--thresholds", "--json")
    code = Code(WIFI)
    assert (line["girth"], line["cycles"]) == (6, {str(k): v for k, v in code.cycles.items()})
    assert line["thresholds_of"] == "protograph"
    assert line["erasure"] == Ensemble.of(code).threshold("erasure")
    assert b"0.96" in parifold("info", ENSEMBLE).stdout
    assert "no cycles" in refusal("info", ENSEMBLE, "--cycles")


@pytest.mark.parametrize("name", ["nr-ldpc:bg=2,z=8,fillers=16,e=500,qm=2,rv=2", "lte-turbo:k=40"])
def test_the_sent_positions_pick_the_sent_bits(name):
    code = Code(name)
    message = np.random.default_rng(1).integers(0, 2, code.k)
    sent = Encoder(code).encode(message)
    word = Decoder(code).decode(9 - 18.0 * sent, output="codeword").bits
    assert word[code.sent_positions].tolist() == sent.tolist()


def test_failures_are_sorted_as_their_words_show(device):
    code = make_code(Ensemble({2: 0.3, 3: 0.7}, {6: 1}), 120)
    (point,) = simulate(code, ebn0=2, errors=150, device=device, save_failures="failed")

    def saved(ending, dtype):
        return np.array([np.fromfile(path, dtype) for path in sorted(Path("failed").glob(ending))])

    truth = np.unpackbits(saved("*.truth.bin", np.uint8), axis=1, count=code.n)
    decoder = Decoder(code, device=device)
    errors = truth ^ decoder.decode(saved("*.f32", np.float32), syndrome=truth @ code.H.T % 2).bits
    sizes = list(zip(errors.sum(axis=1), (errors @ code.H.T % 2).sum(axis=1), strict=True))
    failures = point.failures
    assert failures.wrong_codewords == Counter(a for a, b in sizes if b == 0) != {}
    assert failures.others == sum(b > 16 for _, b in sizes)
    # A check with an undecided variable counts as unsatisfied too, which is rare.
    expected = Counter((a, b) for a, b in sizes if 0 < b <= 16)
    assert (expected - Counter(failures.trapping_sets)).total() <= 3 < expected.total()


def test_the_command_sorts_failures():
    command = "simulate", WIFI, "--ebn0", 1.5, "--errors", 30, "--sort-failures"
    (line,) = json_lines(*command, "--json")
    near = sum(line["trapping_sets"].values()) + sum(line["wrong_codewords"].values())
    assert 0 < near == 30 - line["other_failures"]
    assert b"trapping sets" in parifold(*command).stdout
    assert "--count codeword" in refusal(*command, "--count", "message")


def exact_meta_converse(crossover, n, k):
    """The words nearest to the received one take the 2^(n - k) places of its codeword."""
    room, right = 2 ** (n - k), 0.0
    for flips in itertools.count():
        words = math.comb(n, flips)
        right += binom.pmf(flips, n, crossover) * min(room / words, 1)
        if (room := room - words) <= 0:
            return 1 - right


@pytest.mark.parametrize(("crossover", "n", "k"), [(0.05, 128, 64), (0.1, 500, 200), (0.2, 64, 32)])
def test_the_bound_is_close_to_the_exact_one(crossover, n, k):
    exact = exact_meta_converse(crossover, n, k)
    assert least_fer("crossover", crossover, n, k) == pytest.approx(exact, rel=0.15)


def test_the_bound_rises_with_the_noise():
    bounds = [least_fer("sigma", sigma, 128, 64) for sigma in np.geomspace(1e-3, 100, 40)]
    assert (bounds[0], bounds[-1], sorted(bounds)) == (0, 1, bounds)


def test_the_plot_has_the_bound_and_other_decoders():
    points = simulate("ccsds-tc:n=128", ebn0=[1, 2, 3], errors=20)
    Path("theirs.csv").write_text("Their points\n\nEbN0;FER\n3;0,07\n2;0,3\n;\n")
    figure = plot(points, "p.png", bound=True, others={"a": "theirs.csv", "b": [(1, 0.9, 0.1)]})
    lines = figure.axes[0].lines
    assert [[2, 0.3], [3, 0.07]] in [line.get_xydata().tolist() for line in lines]
    (bound,) = (line for line in lines if line.get_linestyle() == "-.")
    # Coşkun and others (2019) show 1e-4 at about 2.7 dB for this size.
    assert 5e-5 < np.interp(2.7, *bound.get_data()) < 2e-4
    with pytest.raises(InputError, match="an FER"):
        plot(points, "p.png", others={"percent": [(1, 90)]})
    with pytest.raises(InputError, match="fading"):
        plot(simulate(WIFI, ebn0=1, fading="rayleigh", frames=5), "p.png", bound=True)
