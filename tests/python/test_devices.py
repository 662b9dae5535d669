import warnings

import pytest

from parifold import Decoder, DeviceWarning, _native, simulate

TURBO = "lte-turbo:k=40"
LIMITS = {"frames": 1, "message_bits": 40, "sent_bits": 132}


@pytest.mark.parametrize(
    "make",
    [
        lambda **options: Decoder(TURBO, **options),
        lambda **options: Decoder.for_jobs("lte", **LIMITS, **options),
        lambda **options: simulate(TURBO, ebn0=1, frames=1, **options),
    ],
)
def test_auto_warns_at_the_callers_line_when_it_passes_over_a_faster_device(make, monkeypatch):
    with warnings.catch_warnings(action="error"):
        make(device="cpu")
    # tests/cli/test_auto.py has the drivers that fail.
    monkeypatch.setattr(_native.Decoder, "device_warning", lambda _: "using cpu, as cuda failed")
    with pytest.warns(DeviceWarning, match="using cpu, as cuda failed") as caught:
        make()
    assert [warning.filename for warning in caught] == [__file__]
