import warnings

import pytest

from parifold import Decoder, DeviceWarning, simulate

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
def test_auto_warns_at_the_callers_line_when_it_passes_over_a_faster_device(make):
    with pytest.warns(DeviceWarning, match="using the slow reference, .* in float32") as caught:
        make(precision="f32")
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings(action="error"):
        make(precision="f32", device="reference")
