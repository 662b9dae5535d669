import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT, json_lines


def test_the_cpp_example_decodes():
    output = subprocess.check_output([PROGRAM.with_name("example_decode")], cwd=ROOT)
    assert output.startswith(b"100 of 100 frames decoded")


def test_the_key_reconciliation_example_confirms_its_key():
    output = subprocess.check_output([PROGRAM.with_name("example_reconcile")])
    assert re.fullmatch(rb"equal keys of 1000000 bits, of which 2[89]\d{4} have leaked\n", output)


def test_a_c_program_decodes_through_the_drop_in_library():
    assert subprocess.check_output([PROGRAM.with_name("oai_test")]) == b"decoded\n"


def test_the_nr_slot_example_needs_a_second_transmission_for_its_weak_user():
    lines = subprocess.check_output([PROGRAM.with_name("example_nr_slot")], text=True).splitlines()
    verdicts = [line.partition(": ")[2] for line in lines]
    assert verdicts == ["ACK, right", "ACK, right", "NACK, wrong", "ACK, right"]


def radio_loop(device, slots, **options):
    command = PROGRAM.with_name("example_radio_loop"), device, str(slots)
    return subprocess.check_output(command, text=True, **options)


def test_the_radio_loop_passes_its_blocks_with_harq():
    output = radio_loop("auto", 100)
    counts = re.search(r"(\d+) blocks passed, 0 were wrong and 0 lost, with (\d+) retr", output)
    assert int(counts[1]) > 150
    assert int(counts[2]) > 10
    median, tail = re.search(r"median (\d+) us, 99.9th percentile (\d+) us", output).groups()
    assert 0 < int(median) <= int(tail)


@pytest.mark.skipif("PARIFOLD_SANITIZED" in os.environ, reason="a sanitizer has replaced malloc")
@pytest.mark.parametrize("name", ["cpu", "cuda:0"])
def test_the_radio_loop_allocates_nothing_after_its_start(name):
    if not any(device["device"] == name for device in json_lines("devices")):
        pytest.skip(f"no {name} here")
    source = Path(__file__).with_name("drivers") / "counting_malloc.c"
    subprocess.check_call(["cc", "-shared", "-fPIC", source, "-o", "counting.so"])
    output = radio_loop(name, 500, env=os.environ | {"LD_PRELOAD": "./counting.so"})
    before, after = re.findall(r"ed after (\d+)", output)
    assert int(after) == int(before) > 1000
