"""Follow the default kernels down the error-rate curve beside float32, to show any floor.

For each code it raises Eb/N0 until float32 reaches the target, with at least 30 errors a point.
The default kernel then decodes the same frames by the same rule. The status is 1 if it loses more
than float32 does at 0.05 dB less, beyond the error of the counts.
"""

import argparse
import math
import sys

from parifold import Decoder, Point, simulate

ERRORS = 30
ALLOWANCE = 0.05
# Each code's first Eb/N0, the step from there, and its target on CUDA. Elsewhere it is ten times
# that.
CODES = {
    "ccsds-tc:n=128": (5.0, 0.2, 1e-6),
    "wifi:n=1944,rate=1/2": (1.8, 0.05, 1e-5),
    "nr-ldpc:bg=1,z=384": (0.26, 0.02, 1e-4),
}


def has_no_floor(code: str, device: str) -> bool:
    ebn0, step, target = CODES[code]
    default = Decoder(code, device=device)
    exact = Decoder(code, device=device, precision="f32")
    target *= 1 if default.device.startswith("cuda") else 10

    def point_of(decoder: Decoder, at: float, frames: int | None = None) -> Point:
        errors = ERRORS if frames is None else None
        return simulate(decoder, ebn0=round(at, 3), frames=frames or 1e10, errors=errors)[0]

    while (wanted := point_of(exact, ebn0)).fer > target:
        ebn0 += step
    lost = point_of(default, ebn0, wanted.frames).frame_errors
    allowed = point_of(exact, ebn0 - ALLOWANCE, wanted.frames).frame_errors
    met = lost <= allowed + 2 * math.sqrt(lost + allowed)
    print(
        f"{code:<22}{ebn0:5.2f} dB, of {wanted.frames:>10}: float32 loses {wanted.frame_errors}"
        f" ({wanted.fer:.1e}), and {allowed} at {ALLOWANCE} dB less;"
        f" {default.kernel} loses {lost}{'' if met else '  MISSED'}",
        flush=True,
    )
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    device = parser.parse_args().device
    met = [has_no_floor(code, device) for code in CODES]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
