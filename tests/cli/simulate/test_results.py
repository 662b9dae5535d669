import csv
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT, WIFI, counts_of, json_lines, parifold, refusal
from resaved import ENCODINGS, WAYS

FILE = Path("results.csv")
POINT = ("--ebn0", 1.5, "--iterations", 10, "--device", "cpu")


def simulate(*arguments, code=WIFI):
    (point,) = json_lines("simulate", code, *arguments)
    return point


def rows():
    return list(csv.DictReader(FILE.read_text().splitlines())) if FILE.exists() else []


def test_the_same_command_finds_its_counts_and_a_larger_budget_extends_them(device):
    point = ("--ebn0", 1.5, "--iterations", 10, "--device", device)
    first = simulate(*point, "--errors", 10, "--results", FILE)
    saved = FILE.read_bytes()
    for errors in (10, 5):
        assert counts_of(simulate(*point, "--errors", errors, "--results", FILE)) == counts_of(
            first
        )
    assert FILE.read_bytes() == saved

    extended = simulate(*point, "--errors", 25, "--results", FILE)
    assert counts_of(extended) == counts_of(simulate(*point, "--errors", 25))
    assert extended["seconds"] > first["seconds"]
    (row,) = rows()
    assert int(row["frames"]) == extended["frames"]
    assert float(row["fer_low"]) < float(row["fer"]) < float(row["fer_high"])


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_run_that_is_killed_and_resumed_has_the_counts_of_a_whole_one(how):
    endless = [PROGRAM, "simulate", WIFI, *POINT, "--frames", 1e12, "--results", FILE]
    with subprocess.Popen([*map(str, endless)], stdout=subprocess.PIPE) as run:
        while not rows() and run.poll() is None:
            time.sleep(0.01)
        # As timeout and launchers do.
        run.send_signal(how)
        run.send_signal(how)
        printed = run.communicate()[0].decode()
    assert run.returncode == -how
    (row,) = rows()
    if how != signal.SIGKILL:
        assert f" {row['frames']} in " in printed
        assert "(stopped early)" in printed

    budget = ("--errors", int(row["frame_errors"]) + 50)
    resumed = simulate(*POINT, *budget, "--results", FILE)
    assert counts_of(resumed) == counts_of(simulate(*POINT, *budget))


def test_each_setting_that_affects_the_counts_has_a_row_of_its_own():
    base = {"--ebn0": 1, "--device": "cpu", "--frames": 20, "--results": FILE}
    changes = [
        {},
        {"--ebn0": 1.25},
        {"--seed": 2},
        {"--first-frame": 5},
        {"--tolerance": 3},
        {"--count": "message"},
        {"--modulation": "16qam"},
        {"--modulation": "16qam", "--demapper": "max-log"},
        {"--fading": "rayleigh"},
        {"--iterations": 7},
        {"--schedule": "flooding"},
        {"--algorithm": "min-sum"},
        {"--algorithm": "min-sum", "--scale": 0.8},
        {"--algorithm": "min-sum", "--scale": 0.8, "--offset": 0.1},
        {"--precision": "f32"},
        {"--kernel": "checks-in-lanes"},
        {"--device": "reference"},
        {"--adapt-rate": 0.6},
        {"--adapt-rate": 0.6, "--adapt-seed": 2},
    ]
    for count, change in enumerate(changes, 1):
        before = rows()
        simulate(*(word for pair in (base | change).items() for word in pair))
        assert len(rows()) == count, change
        assert rows()[:-1] == before
    words = [word for pair in base.items() for word in pair]
    simulate(*words, "--no-early-stop")
    for code in ("wifi:n=648,rate=1/2", "lte-turbo:k=40,e=99", "lte-turbo:k=40,e=99,rv=1"):
        simulate(*words, code=code)
    assert len(rows()) == len(changes) + 4

    shutil.copy(WIFI, "moved.alist")
    simulate(*words, "--threads", 1, "--iterations", 100, code="moved.alist")
    assert len(rows()) == len(changes) + 4


def test_it_says_what_the_file_has_of_a_point():
    def said(*options):
        arguments = ("simulate", WIFI, "--ebn0", 1, "--frames", 9, "--results", FILE, *options)
        return parifold(*arguments).stderr.decode()

    assert said("--device", "cpu") == ""
    assert "ebn0 1: resuming, because results.csv has its first 9 frames" in said("--device", "cpu")
    assert "a new row, because results.csv has this point only for device 'cpu'" in said(
        "--device", "reference"
    )


def test_a_slow_decoder_keeps_its_frames_at_a_time_limit():
    slow = ("--device", "reference", "--ebn0", 0, "--iterations", 50, "--time-limit", 0.5)
    point = simulate(*slow, "--results", FILE, code="dvb-s2:n=64800,rate=1/2")
    assert not point["complete"]
    assert int(rows()[0]["frames"]) == point["frames"] > 0


def test_runs_that_share_a_file_keep_each_others_rows():
    command = [PROGRAM, "simulate", WIFI, "--ebn0", "0:0.1:1.4", "--frames", 9, "--results", FILE]
    runs = [
        subprocess.Popen([*map(str, command), "--seed", str(seed)], stdout=subprocess.DEVNULL)
        for seed in range(8)
    ]
    assert [run.wait() for run in runs] == [0] * 8
    assert len(rows()) == 120
    assert list(Path().iterdir()) == [FILE]


def test_format_1_opens():
    shutil.copy(ROOT / "tests" / "cli" / "stored" / "results_format_1.csv", FILE)
    point = ("--ebn0", 0.3, "--device", "reference", "--results", FILE)
    (stored,) = rows()
    # The kernel has a new revision, so its counts are not added to the stored ones.
    simulate(*point, "--errors", 1, code="wifi:n=648,rate=1/2")
    old, new = rows()
    assert (old, old["frame_errors"], new["kernel_revision"]) == (stored, "100", "4")


def test_a_file_reads_the_same_however_it_was_saved():
    expected = counts_of(simulate(*POINT, "--errors", 10, "--results", FILE))
    lines = [",".join(map('"{}"'.format, cells)) for cells in csv.reader(FILE.open())]
    for way, save in WAYS.items():
        if way in ENCODINGS or way == "title":
            FILE.write_bytes(save(lines))
        elif "gzip" not in way:
            cells = [line.replace('""', "~").replace('"', "").replace(",", " ") for line in lines]
            FILE.write_bytes(save(cells).replace(b"~", b""))
        assert counts_of(simulate(*POINT, "--errors", 1, "--results", FILE)) == expected, way


@pytest.mark.parametrize(("name", "cell"), [("1e5", "'1e5"), ("\t=1", "'\t=1")])
def test_a_file_name_stays_text(name, cell):
    shutil.copy(WIFI, name)
    simulate(*POINT, "--errors", 1, "--results", FILE, code=name)
    assert rows()[0]["code"] == cell


def test_a_file_that_a_spreadsheet_has_saved_goes_on_and_keeps_its_notes():
    name = '=1+2, "x".alist'
    shutil.copy(WIFI, name)
    simulate(*POINT, "--errors", 10, "--results", FILE, code=name)
    (row,) = rows()
    assert row["code"] == "'" + name
    row = {"note": "see;\nthis"} | {key: row[key].replace(".", ",") for key in reversed(row)}
    with FILE.open("w", encoding="utf-8-sig", newline="") as file:
        file.write("My curves\r\n")
        csv.writer(file, delimiter=";").writerows([row.keys(), row.values(), [""] * len(row)])

    assert simulate(*POINT, "--errors", 1, "--results", FILE)["frame_errors"] == 10
    simulate(*POINT, "--errors", 20, "--results", FILE)
    with FILE.open(newline="") as file:
        assert file.readline() == "\ufeffMy curves\n"
        kept = next(csv.DictReader(file, delimiter=";"))
    assert (kept["note"], kept["frame_errors"]) == ("see;\nthis", "20")
    assert kept["value"] == "1,5"


def test_quotes_in_a_note_outlast_a_save():
    simulate(*POINT, "--errors", 1, "--results", FILE)
    notes = {"a": '"', "b": '5" disk, "new"', "c": ""}
    (row,) = rows()
    with FILE.open("w", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(zip(*(notes | row).items(), strict=True))
    simulate(*POINT, "--errors", 5, "--results", FILE)
    (row,) = rows()
    assert (row["frame_errors"], row | notes) == ("5", row)


@pytest.mark.parametrize("noted", [1, 2])
def test_a_quote_within_a_typed_note_is_text(noted):
    points = "--ebn0", "1,1.2,1.4", "--results", FILE
    parifold("simulate", WIFI, *points, "--frames", 5)
    header, *lines = FILE.read_text().splitlines()
    notes = ['5" disk'] * noted + [""] * (3 - noted)
    FILE.write_text("\n".join(map(",".join, zip([header, *lines], ["note", *notes], strict=True))))
    parifold("simulate", WIFI, *points, "--frames", 10)
    assert [(row["frames"], row["note"]) for row in rows()] == [("10", note) for note in notes]


def test_a_fingerprint_of_digits_is_guarded_and_a_rounded_one_is_named():
    # This matrix was searched for.
    Path("h.txt").write_text("1111111111111111\n0111111010110001")
    simulate(*POINT, "--frames", 5, "--results", FILE, code="h.txt")
    guarded = rows()[0]["fingerprint"]
    assert (guarded[0], guarded[1:].isdigit()) == ("'", True)
    text = FILE.read_text()
    for spelling in (guarded, guarded[1:]):
        FILE.write_text(text.replace(guarded, spelling))
        simulate(*POINT, "--frames", 10, "--results", FILE, code="h.txt")
        assert [row["frames"] for row in rows()] == ["10"]
    FILE.write_text(text.replace(guarded, f"{int(guarded[1:]):.5E}"))
    message = refusal("simulate", "h.txt", *POINT, "--results", FILE)
    assert f"rounded by a spreadsheet; write {guarded}" in message


def test_a_header_that_gains_columns_keeps_its_text():
    header = 'parifold_results\ta,parifold_results,",b'
    FILE.write_text(header + "\n")
    simulate(*POINT, "--errors", 10, "--results", FILE)
    assert FILE.read_text().startswith(header + "\t")
    assert simulate(*POINT, "--errors", 1, "--results", FILE)["frame_errors"] == 10


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("parifold_results", "date", "this is not a results file"),
        ("\n1,", "\n2,", "line 2: the format's version is 2"),
        (",kernel,", ",colonel,", "the column 'kernel' is missing"),
        (",1234,", ",1.23E+03,", "line 2: frames is '1.23E+03', not a whole number"),
        (",1234,", ",12,", "the counts contradict one another"),
        (",1234,", ',"1234,', "line 2: a quote is never closed"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_and_left_as_it_is(old, new, message):
    simulate(*POINT, "--frames", 1234, "--results", FILE)
    text = FILE.read_text().replace(old, new)
    FILE.write_text(text)
    assert message in refusal("simulate", WIFI, *POINT, "--results", FILE)
    assert FILE.read_text() == text


def test_a_place_that_cannot_hold_results_is_refused_early():
    endless = ("simulate", WIFI, *POINT, "--frames", 1e12, "--results")
    assert "cannot write" in refusal(*endless, "no/such/folder.csv")
    assert "--results is empty" in refusal(*endless, "")
    assert "not a regular file" in refusal(*endless, "-")
    assert "not a regular file" in refusal(*endless, ".")
