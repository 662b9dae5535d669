import json
import os
import signal
import stat
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, json_lines, refusal

GONE = "the other party has gone before the key was complete"


def noisy_bits(count, qber=0.03):
    random = np.random.default_rng(1)
    key = random.integers(0, 2, count, np.uint8)
    return key, key ^ (random.random(count) < qber)


def save_keys(count, qber=0.03):
    for name, bits in zip(("alice.bin", "bob.bin"), noisy_bits(count, qber), strict=True):
        np.packbits(bits).tofile(name)


def party(arguments, stdin, stdout):
    command = [PROGRAM, "reconcile", *arguments.split()]
    return subprocess.Popen(command, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE)


def reconcile(send, receive, options="--qber 0.03", second_role="receive"):
    """The status and the notes of each party."""
    there, back = os.pipe(), os.pipe()
    sender = party(f"send {send} {options}", back[0], there[1])
    receiver = party(f"{second_role} {receive} {options}", there[0], back[1])
    for end in *there, *back:
        os.close(end)
    notes = [process.communicate(timeout=300)[1].decode() for process in (sender, receiver)]
    return (sender.returncode, receiver.returncode), notes


@pytest.mark.parametrize("role", ["send", "receive"])
def test_two_processes_on_different_devices_reconcile_a_file(device, role):
    save_keys(200_000)
    devices = ("cpu", device) if role == "receive" else (device, "cpu")
    statuses, notes = reconcile(
        f"alice.bin a.bin --report a.json --device {devices[0]}",
        f"bob.bin b.bin --report b.json --device {devices[1]}",
    )
    assert statuses == (0, 0), notes
    assert (
        Path("a.bin").read_bytes() == Path("b.bin").read_bytes() == Path("alice.bin").read_bytes()
    )
    report = json.loads(Path("a.json").read_text())
    assert report == json.loads(Path("b.json").read_text())
    assert report["errors"] == np.count_nonzero(np.not_equal(*noisy_bits(200_000)))
    assert f"200000 bits, of which {report['leaked_bits']} have leaked" in notes[1]


def test_a_key_is_private_even_where_it_replaces_a_public_file():
    save_keys(8000)
    Path("b.bin").write_text("old")
    Path("b.bin").chmod(0o666)
    assert reconcile("alice.bin a.bin", "bob.bin b.bin")[0] == (0, 0)
    assert [stat.S_IMODE(Path(name).stat().st_mode) for name in ("a.bin", "b.bin")] == [0o600] * 2


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("k.u8", lambda name, bits: bits.tofile(name)),
        ("k.npy", lambda name, bits: np.save(name, bits.astype(bool))),
        ("k.npy", lambda name, bits: np.save(name, bits.astype(int).reshape(11, -1))),
        ("k.txt", lambda name, bits: np.savetxt(name, bits, "%d")),
        ("k.txt", lambda name, bits: np.savetxt(name, bits.reshape(11, -1), "%d", "")),
        ("k.csv", lambda name, bits: np.savetxt(name, bits[None], "%d", ";", "\r\n\r\n")),
    ],
)
def test_a_key_of_any_length_is_read_from_each_type_of_file(name, save):
    alice, bob = noisy_bits(1001)
    save(f"a{name}", alice)
    bob.tofile("bob.u8")
    statuses, notes = reconcile(f"a{name} a.npy", "bob.u8 b.u8")
    assert statuses == (0, 0), notes
    assert np.load("a.npy").tolist() == np.fromfile("b.u8", np.uint8).tolist() == alice.tolist()


def test_samples_of_two_types_give_one_key():
    sent, noise = np.random.default_rng(1).standard_normal((2, 100_000))
    np.round(500 * (0.5 * sent + noise)).astype(np.int16).tofile("bob.i16")
    np.save("alice.npy", sent.view(complex))
    statuses, notes = reconcile("bob.i16 b.bin", "alice.npy a.bin", "--snr 0.25")
    assert statuses == (0, 0), notes
    assert Path("a.bin").read_bytes() == Path("b.bin").read_bytes() != b""
    assert float(notes[0].partition("beta ")[2]) > 0.83


def save_table(name, header, *columns):
    np.savetxt(name, np.column_stack(columns), "%d", ",", header=header, comments="")


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("bob.csv", lambda name, pairs: save_table(name, "x,p", pairs)),
        ("bob.csv", lambda name, pairs: save_table(name, ",x,p", range(len(pairs)), pairs)),
        ("bob.npy", lambda name, pairs: np.save(name, (pairs + 4096).astype(np.uint16))),
    ],
)
def test_the_quadratures_of_a_converter_are_read_from_tables(name, save):
    sent, noise = np.random.default_rng(1).standard_normal((2, 5000, 2))
    save(name, np.round(300 * (sent + noise)))
    sent.tofile("alice.f64")
    statuses, notes = reconcile(f"{name} b.bin", "alice.f64 a.bin", "--snr 1")
    assert statuses == (0, 0), notes
    assert float(notes[0].partition("beta ")[2]) > 0.6


def test_a_table_gives_no_bits_but_the_keys():
    alice, bob = noisy_bits(1001)
    save_table("alice.csv", ",0", range(1001), alice)
    save_table("bob.csv", ",bit", range(1001), bob)
    assert reconcile("alice.csv a.u8", "bob.csv b.u8")[0] == (0, 0)
    assert np.fromfile("b.u8", np.uint8).tolist() == alice.tolist()
    save_table("alice.csv", "basis,bit", bob, alice)
    assert "names 2 columns" in refusal("reconcile", "send", "alice.csv", "a.u8", "--qber", 0.03)
    (alice + ord("0")).tofile("text.bin")
    assert "text of 0 and 1" in refusal("reconcile", "send", "text.bin", "a.u8", "--qber", 0.03)


def test_unrelated_files_give_a_hint_and_leave_an_older_key():
    save_keys(8000, 0.5)
    Path("a.bin").write_text("older")
    statuses, notes = reconcile("alice.bin a.bin", "bob.bin b.bin")
    assert statuses == (2, 2)
    assert "unrelated" in notes[0]
    assert (Path("a.bin").read_text(), Path("b.bin").exists()) == ("older", False)


def test_the_report_says_which_bits_are_kept():
    save_keys(2**19, np.repeat([0.05, 0.5, 0.05, 0.05], 2**17))
    assert reconcile("alice.bin a.bin --report r.json", "bob.bin b.bin", "--qber 0.05")[0] == (1, 1)
    report = json.loads(Path("r.json").read_text())
    assert (report["kept_starts"], report["kept_ends"]) == ([0, 2**18], [2**17, 2**19])
    raw = Path("alice.bin").read_bytes()
    assert Path("b.bin").read_bytes() == raw[: 2**14] + raw[2**15 :]


def test_two_senders_are_refused_even_if_their_messages_fill_the_pipes():
    np.random.default_rng(1).standard_normal(200_000).tofile("x.f64")
    statuses, notes = reconcile("x.f64 a.bin", "x.f64 b.bin", "--snr 0.2", second_role="send")
    assert statuses == (2, 2)
    assert "this party is a sender too" in "".join(notes)


def test_files_of_different_lengths_are_refused():
    save_keys(8000)
    os.truncate("bob.bin", 999)
    statuses, notes = reconcile("alice.bin a.bin", "bob.bin b.bin")
    assert statuses == (2, 2)
    assert GONE in notes[0]
    assert "the sender has 8000 bits, and this party has 7992" in notes[1]
    assert sorted(path.name for path in Path().iterdir()) == ["alice.bin", "bob.bin"]


def relay_one_message(source, sink):
    header = source.stdout.read(40)
    sink.stdin.write(header + source.stdout.read(int.from_bytes(header[12:16], "little")))
    sink.stdin.flush()


@pytest.mark.parametrize("victim", [0, 1])
def test_killing_a_party_leaves_no_key_and_a_clear_error(victim):
    # By the second window's probes, both parties have written the first window's key.
    save_keys(2**25 + 8, 0)
    parties = [
        party(f"{arguments} --qber 0", subprocess.PIPE, subprocess.PIPE)
        for arguments in ("send alice.bin a.bin --device cpu", "receive bob.bin b.bin")
    ]
    for turn in range(5):
        relay_one_message(parties[turn % 2], parties[1 - turn % 2])
    parties[victim].kill()
    assert parties[victim].wait() == -signal.SIGKILL
    notes = parties[1 - victim].communicate(timeout=300)[1].decode()
    parties[victim].communicate()
    assert parties[1 - victim].returncode == 2
    assert GONE in notes
    assert sorted(path.name for path in Path().iterdir()) == ["alice.bin", "bob.bin"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("send alice.bin a.bin", "give either --qber"),
        ("send - a.bin --qber 0.03", "IN must be a file"),
        ("send alice.bin - --qber 0.03", "regular files"),
        ("send alice.bin alice.bin --qber 0.03", "alice.bin"),
        ("receive bob.bin b.bin --qber 0.03", "not a message of key reconciliation"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(arguments, cause):
    save_keys(8000)
    assert cause in refusal("reconcile", *arguments.split(), stdin=b"Welcome to this host\n" * 9)
    assert Path("alice.bin").stat().st_size == 1000


def test_simulate_takes_the_snr_of_samples():
    options = "long:rate=0.1,n=20000", "--frames", 4, "--snr", 0.19, "--results", "r.csv"
    (eight,), (one,) = (
        json_lines("simulate", *options, *more) for more in ([], ["--dimensions", 1])
    )
    assert (eight["snr"], eight["frame_errors"]) == (0.19, 0)
    assert eight["beta"] == one["beta"] == pytest.approx(0.2 / np.log2(1.19))
    assert one["mean_iterations"] > eight["mean_iterations"]
    assert "--snr" in refusal("simulate", "uncoded:n=9", "--sigma", 1, "--dimensions", 2)
