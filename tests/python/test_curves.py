import csv
import signal
import sys
from pathlib import Path

import pytest
from conftest import ROOT, WIFI, json_lines
from matplotlib.image import imread

from parifold import Decoder, InputError, plot, read_results, simulate
from parifold._plotting.command import main

CODE = "wifi:n=648,rate=1/2"


def test_counts_are_the_commands_and_survive_a_spreadsheet():
    points = simulate(CODE, ebn0=[1, 1.5], errors=20, seed=5, device="cpu", results="r.csv")
    lines = json_lines(
        "simulate", CODE, "--ebn0", "1,1.5", "--errors", 20, "--seed", 5, "--device", "cpu"
    )
    with Path("r.csv").open() as old, Path("s.csv").open("w", encoding="utf-16") as new:
        rows = ([cell.replace(".", ",") for cell in row] for row in csv.reader(old))
        csv.writer(new, delimiter=";").writerows(rows)
    for point, stored, line in zip(points, read_results("s.csv"), lines, strict=True):
        assert (stored.value, stored.settings) == (line["ebn0"], point.settings)
        for key in ("frames", "frame_errors", "bit_errors", "ber", "fer_high", "mean_iterations"):
            assert getattr(point, key) == getattr(stored, key) == line[key]


def test_ctrl_c_stops_a_simulation_and_keeps_its_counts():
    decoder = Decoder(CODE, device="cpu")
    with pytest.raises(KeyboardInterrupt):
        simulate(
            decoder,
            ebn0=2,
            frames=10**12,
            results="r.csv",
            progress=lambda _: signal.raise_signal(signal.SIGINT),
        )
    assert read_results("r.csv")[0].frames > 0
    with pytest.raises(InputError, match="within one of its own calls"):
        simulate(decoder, ebn0=2, frames=10**12, progress=lambda _: decoder.decode([0.0] * 648))


def test_a_sweep_ends_at_its_target_and_is_checked_before_it_starts():
    assert len(simulate(CODE, ebn0=[0, 3, 4], frames=100, target_fer=0.1)) == 2
    with pytest.raises(InputError, match=r"not 0\.9"):
        simulate(CODE, crossover=[0.01, 0.9], frames=10**12)
    with pytest.raises(InputError, match="not ebn0 and sigma"):
        simulate(CODE, ebn0=1, sigma=1)
    with pytest.raises(InputError, match="from 0 to 1, not 5"):
        simulate(CODE, ebn0=1, target_fer=5)
    with pytest.raises(TypeError, match="progress must be a function"):
        simulate(CODE, ebn0=1, progress=True)


def dotted_lines(figure):
    return [line.get_xdata()[0] for line in figure.axes[0].lines if line.get_linestyle() == ":"]


# The textbook's limits for rate 1/2.
@pytest.mark.parametrize(
    ("channel", "limit"),
    [
        ({"ebn0": 1}, 0.187),
        ({"ebn0": 1, "modulation": "qpsk"}, 0.187),
        ({"ebn0": 3, "fading": "rayleigh"}, 1.83),
        ({"sigma": 1}, 0.979),
        ({"crossover": 0.1}, 0.110),
        ({"erasure": 0.45}, 0.5),
    ],
)
def test_the_shannon_limit_is_the_channels(channel, limit):
    figure = plot(simulate(CODE, frames=10, **channel), "a.svg")
    assert dotted_lines(figure) == [pytest.approx(limit, rel=0.005)]


def test_the_command_draws_a_curve_for_each_setting(monkeypatch, capsys):
    for iterations in (5, 20):
        simulate(WIFI, ebn0=[1, 1.5, 6], frames=100, iterations=iterations, results="a.csv")
    simulate(CODE, ebn0=[1, 1.5], frames=100, results="b.csv")
    axes = plot(["a.csv", "b.csv"], "a.pdf").axes[0]
    labels = [text.get_text() for text in axes.get_legend().texts]
    assert labels[:3] == [f"wifi_648.alist, {n} iterations" for n in (5, 20)] + [CODE]
    assert list(axes.lines[0].get_ydata()) == [point.fer for point in read_results("a.csv")[:2]]

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["parifold-plot", *arguments])
        return main(), capsys.readouterr().err

    assert run("a.csv", "b.csv", "out.png") == (0, "")
    assert imread("out.png").shape[:2] == (920, 1280)
    assert run("a.csv", "b.csv") == (
        2,
        "parifold-plot: b.csv: a plot is saved as .png, .pdf, .svg, .eps\n",
    )
    assert "c.csv: cannot open" in run("c.csv", "out.png")[1]
    assert "cannot write" in run("a.csv", "no/out.png")[1]


@pytest.mark.parametrize("name", ["dvb-s2x:n=64800,rate=3/5", "dvb-s2:n=16200,rate=3/5,qm=4"])
def test_results_of_a_name_that_is_now_refused_still_open(name):
    stored = (ROOT / "tests" / "cli" / "stored" / "results_format_1.csv").read_text()
    Path("r.csv").write_text(stored.replace(CODE, name))
    with pytest.raises(InputError, match="write dvb-s2"):
        Decoder(name)
    simulate(CODE, ebn0=1, frames=1, device="cpu", results="r.csv")
    old, new = read_results("r.csv")
    assert (old.settings["code"], old.frames, new.settings["code"]) == (name, 111, CODE)
    plot("r.csv", "r.png")
    assert Path("r.png").read_bytes().startswith(b"\x89PNG")
