"""Models and shots from Stim."""

import gzip

import pytest
from conftest import ROOT

stim = pytest.importorskip("stim")

GROSS = ROOT / "bench" / "models" / "gross_p003.dem.gz"


def gross_model():
    return stim.DetectorErrorModel(gzip.decompress(GROSS.read_bytes()).decode())


def memory(distance, noise, task="surface_code:rotated_memory_z", rounds=None):
    return stim.Circuit.generated(
        task,
        distance=distance,
        rounds=rounds or distance,
        after_clifford_depolarization=noise,
        after_reset_flip_probability=noise,
        before_measure_flip_probability=noise,
        before_round_data_depolarization=noise,
    )


def shots_of(model, count, **options):
    """Detection events, and the observables' true flips."""
    return model.compile_sampler(seed=1).sample(count, **options)[:2]
