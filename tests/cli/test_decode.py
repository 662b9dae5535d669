import json
import select
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, WIFI, json_lines, parifold, read_padded_alist, refusal


def decoded(path, *flags):
    parifold("decode", WIFI, path, "out.npy", *flags)
    return np.load("out.npy")


def test_recorded_ft8_frames_give_their_codewords(test_data, device):
    ft8 = test_data / "recordings" / "ft8"
    files = ft8 / "ft8_174_91.alist", ft8 / "decoded.llr.f32", "out.u8"
    flags = "--output", "codeword", "--iterations", 50, "--device", device
    parifold("decode", *files, *flags, status=(0, 1))
    known = np.fromfile(ft8 / "decoded.codewords.u8", np.uint8).reshape(777, 174)
    assert (np.fromfile("out.u8", np.uint8).reshape(777, 174) == known).all(axis=1).sum() >= 776


def test_each_kind_of_input_gives_the_messages(link, device):
    link.samples.astype(np.float32).tofile("samples.f32")
    (1 / (1 + np.exp(link.llrs))).tofile("probabilities.f32")
    (-link.llrs).astype(np.float16).tofile("flipped.f16")
    (link.samples * 30).round().astype(np.int8).tofile("any_scale.i8")
    (link.llrs * 100).round().astype(np.int16).tofile("hundredths.i16")
    np.packbits(link.sent ^ (np.arange(648) % 29 == 0), axis=1).tofile("hard.bin")
    for arguments in (
        ["llrs.f32"],
        ["llrs.f32", "--algorithm", "min-sum", "--schedule", "flooding", "--offset", 0.4],
        ["samples.f32", "--sigma", link.sigma],
        ["probabilities.f32", "--probabilities"],
        ["flipped.f16", "--positive-is-one"],
        ["any_scale.i8"],
        ["hundredths.i16", "--llr-scale", 0.01],
        ["hard.bin", "--crossover", 0.04],
    ):
        assert (decoded(*arguments, "--device", device) == link.messages).all(), arguments


@pytest.mark.parametrize("dtype", ["<f2", "<f4", ">f4", "<f8", "i1", "<i2", ">i2", "<i4", "<i8"])
def test_numpy_arrays_of_any_real_type(link, dtype):
    np.save("in.npy", (link.llrs * (5 if "i" in dtype else 1)).astype(dtype).reshape(3, 7, 648))
    assert (decoded("in.npy") == link.messages).all()


@pytest.mark.parametrize(
    ("separator", "point", "newline"),
    [
        (" ", ".", "\n"),
        (",", ".", "\r\n"),
        (", ", ".", "\n"),
        (";", ",", "\n"),
        ("\t", ",", "\n"),
        ("\n", ".", "\n"),
    ],
)
def test_text_gives_what_binary_gives(link, separator, point, newline):
    lines = (separator.join(repr(float(v)).replace(".", point) for v in row) for row in link.llrs)
    Path("in.txt").write_bytes(("\ufeff# LLRs" + newline + newline.join(lines)).encode())
    assert (decoded("in.txt", "--output", "soft") == decoded("llrs.f32", "--output", "soft")).all()


def test_each_kind_and_type_of_output(link):
    assert (decoded("llrs.f32", "--output", "codeword") == link.sent).all()
    assert (decoded("llrs.f32", "--output", "sent") == link.sent).all()
    soft = decoded("llrs.f32", "--output", "soft")
    assert soft.dtype == np.float32
    assert ((soft < 0) == link.sent).all()
    assert np.allclose(decoded("llrs.f32", "--output", "extrinsic"), soft - link.llrs, atol=0.02)

    def written(name, *flags):
        parifold("decode", WIFI, "llrs.f32", name, *flags)
        return name

    assert Path(written("m.bin")).read_bytes() == np.packbits(link.messages, axis=1).tobytes()
    assert (np.loadtxt(written("m.txt")) == link.messages).all()
    assert (
        np.loadtxt(written("s.csv", "--output", "soft"), np.float32, delimiter=",") == soft
    ).all()
    assert Path(written("s.f16", "--output", "soft")).read_bytes() == soft.astype("<f2").tobytes()
    integers = np.fromfile(written("s.i8", "--output", "soft", "--output-scale", 8), np.int8)
    assert (integers == (8 * soft).round().clip(-127, 127).ravel()).all()


def test_a_word_is_recovered_from_its_syndrome(device):
    random = np.random.default_rng(2)
    words = random.integers(0, 2, (9, 648), dtype=np.uint8)
    np.save("words.npy", words.astype(bool))
    parifold("syndrome", WIFI, "words.npy", "syndromes.txt")
    expected = [[word[row].sum() % 2 for row in read_padded_alist(WIFI)[1]] for word in words]
    assert (np.loadtxt("syndromes.txt") == expected).all()

    noisy = words ^ (random.random(words.shape) < 0.04)
    Path("noisy.txt").write_text("\n".join("".join(map(str, word)) for word in noisy))
    flags = "--crossover", 0.04, "--syndrome", "syndromes.txt", "--device", device
    assert (decoded("noisy.txt", *flags) == words).all()


def test_failed_frames_are_written_and_reported(link, device):
    link.llrs[3] = 0
    link.llrs[5, :7] = np.nan
    link.llrs.tofile("llrs.f32")
    flags = "--report", "report.jsonl", "--iterations", 30, "--device", device
    (summary,) = json_lines("decode", WIFI, "llrs.f32", "out.u8", *flags, status=1)
    assert (summary["frames"], summary["failed"], summary["nans"]) == (21, 1, 7)
    report = [json.loads(line) for line in Path("report.jsonl").read_text().splitlines()]
    assert report[3] == {"frame": 3, "ok": False, "iterations": 30, "unsatisfied": 324, "nans": 0}
    assert (report[5]["ok"], report[5]["nans"]) == (True, 7)
    right = (np.fromfile("out.u8", np.uint8).reshape(21, 324) == link.messages).all(axis=1)
    assert right.tolist() == [line["ok"] for line in report]


def test_a_long_pipe_keeps_its_order(link):
    order = np.random.default_rng(3).integers(0, 21, 30_001)
    types = "--input-type", "f32", "--output-type", "npy"
    Path("out.npy").write_bytes(
        parifold("decode", WIFI, "-", "-", *types, stdin=link.llrs[order].tobytes()).stdout
    )
    assert (np.load("out.npy") == link.messages[order]).all()


@pytest.mark.parametrize("kind", ["f32", "txt"])
def test_a_frame_is_written_while_the_next_has_half_arrived(link, kind):
    frames = [
        llrs.tobytes() if kind == "f32" else " ".join(map(str, llrs)).encode() + b"\n"
        for llrs in link.llrs[:3]
    ]
    command = [PROGRAM, "decode", WIFI, "-", "-", "--input-type", kind, "--output-type", "u8"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as run:
        run.stdin.write(frames[0][:1000])
        for number, message in enumerate(link.messages[:2]):
            run.stdin.write(frames[number][1000:] + frames[number + 1][:1000])
            assert select.select([run.stdout], [], [], 60)[0]
            assert run.stdout.read(len(message)) == message.astype("u1").tobytes()
        run.stdin.write(frames[2][1000:])
        run.stdin.close()
        assert len(run.stdout.read()) == len(message)
    assert run.returncode == 0


@pytest.mark.parametrize("element", ["f4", "f8", "i1", "i8"])
def test_a_file_that_threads_read_gives_what_a_pipe_gives(link, device, element):
    np.save("in.npy", np.tile(8 * link.llrs, (300, 1)).clip(-127, 127).astype(element))
    flags = "--device", device, "--iterations", 3, "--output", "soft"
    parifold("decode", WIFI, "in.npy", "file.f32", "--report", "file.jsonl", *flags, status=(0, 1))
    flags += "--input-type", "npy", "--report", "pipe.jsonl"
    piped = Path("in.npy").read_bytes()
    parifold("decode", WIFI, "-", "pipe.f32", *flags, stdin=piped, status=(0, 1))
    for suffix in ("f32", "jsonl"):
        assert Path(f"file.{suffix}").read_bytes() == Path(f"pipe.{suffix}").read_bytes()


def test_two_cards_give_what_one_gives(link, device):
    parifold("decode", WIFI, "llrs.f32", "one.f32", "--output", "soft", "--device", device)
    flags = "--output", "soft", "--device", f"{device},{device}"
    (totals,) = json_lines("decode", WIFI, "llrs.f32", "two.f32", *flags)
    assert totals["device"].count(",") == 1
    assert Path("one.f32").read_bytes() == Path("two.f32").read_bytes()
    assert "only cards of the same model" in refusal("info", WIFI, "--device", "cpu,reference")


def test_a_live_pipe_gets_each_answer_before_it_sends_the_next_frame(link):
    command = [PROGRAM, "decode", WIFI, "-", "-", "--input-type", "f32", "--output-type", "u8"]
    with subprocess.Popen(
        ["timeout", "60", *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        for llrs, message in zip(link.llrs[:3], link.messages, strict=False):
            process.stdin.write(llrs.tobytes())
            process.stdin.flush()
            assert process.stdout.read(324) == message.tobytes()
    assert process.returncode == 0


def test_data_in_the_bits_that_pad_a_frame_is_refused():
    Path("in.bin").write_bytes(b"\xf0" * 81 + b"\xf8")
    assert "frame 1 has data in the 4 bits that pad" in refusal("encode", WIFI, "in.bin", "out.bin")
    Path("in.bin").write_bytes(b"\xff" * 17)
    command = "decode", "lte-turbo:k=40", "in.bin", "out.bin", "--crossover", 0.1
    assert "frame 0 has data in the 4 bits that pad" in refusal(*command)


def test_osd_is_reported_and_has_its_own_rows_of_results():
    llrs = 2 * np.random.default_rng(1).normal(1, 0.85, (100, 128)) / 0.85**2
    llrs.astype(np.float32).tofile("llrs.f32")
    files = "ccsds-tc:n=128", "llrs.f32", "bits.u8", "--report", "report.jsonl"
    (totals,) = json_lines("decode", *files, "--osd", 2, status=1)
    lines = [json.loads(line) for line in Path("report.jsonl").read_text().splitlines()]
    assert all(line["osd"] != line["ok"] for line in lines)
    assert totals["osd"] == totals["failed"] > 20
    assert np.fromfile("bits.u8", np.uint8).reshape(100, 64).any(axis=1).sum() < 10
    for osd in [], ["--osd", 0]:
        parifold("simulate", files[0], "--ebn0", 2, "--frames", 50, "--results", "runs.csv", *osd)
    rows = Path("runs.csv").read_text().splitlines()[1:]
    assert [",adaptive-min-sum+osd0," in row for row in rows] == [False, True]
