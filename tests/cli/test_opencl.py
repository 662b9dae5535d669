import pytest
from conftest import json_lines, parifold


@pytest.fixture(autouse=True)
def needs_opencl():
    if not any(d["device"] == "opencl:0" for d in json_lines("devices")):
        pytest.skip("no OpenCL device")


def test_a_turbo_block_with_more_windows_than_a_work_group_has_room_for_is_refused(monkeypatch):
    monkeypatch.setenv("PARIFOLD_OPENCL_LIMITS", "group=64")
    run = parifold("simulate", "lte-turbo:k=6144", "--ebn0", 1, "--device", "opencl", status=3)
    assert b"6144 bits needs work-groups of 128" in run.stderr


def test_batches_fit_the_largest_allocation(monkeypatch):
    monkeypatch.setenv("PARIFOLD_OPENCL_LIMITS", "allocation=1000000")
    code = ["wifi:n=648,rate=1/2", "--ebn0", 5, "--device", "opencl"]
    (point,) = json_lines("simulate", *code, "--frames", 500)
    assert (point["frames"], point["frame_errors"]) == (500, 0)
