"""The benchmark's rows: what is run, the error rate it must keep, and the speeds to reach."""

from dataclasses import dataclass, field

# OpenCL's goal is this share of CUDA's.
OPENCL_SHARE = 0.7


@dataclass(frozen=True)
class Target:
    """A figure to reach: a release needs `must`, and tuning heads for `goal`."""

    must: float
    goal: float

    def met_by(self, value: float) -> bool:
        return value >= self.must if self.goal > self.must else value <= self.must


@dataclass(frozen=True)
class Row:
    name: str
    # A code's name, a generated matrix's, or a file in the folder of matrices.
    code: str
    options: str
    # The range of frame error rates in which the speed counts, and the frames needed to tell.
    fer: tuple[float, float]
    frames: int
    # Whether speed counts all n bits of a frame, rather than the message.
    whole_frame: bool = False
    # Gb/s on an H100, with the data on the card and from pinned host memory.
    cuda: Target | None = None
    cuda_host: Target | None = None
    # Microseconds there, from host to host, for a call of `call_frames`.
    cuda_call: Target | None = None
    call_frames: int = 1
    # The least Gb/s on the same card through OpenCL.
    opencl_must: float | None = None
    input_type: str = "f32"
    # For symbols, what the decoder is told of the noise.
    variances: str = "estimated"
    # Times the peer's speed, on one core.
    cpu: Target | None = None
    # Mb/s on one core, where there is no peer. For symbols, it is millions of those a second.
    one_core: Target | None = None
    # For symbols on an H100, beside int8 LLRs of the same channel: the share of their speed, and
    # the microseconds that a call takes longer.
    share_of_llrs: Target | None = None
    call_over_llrs: Target | None = None
    # Where someone else's matrix comes from.
    origin: str = ""
    # For a back end, other options that keep the error rate and are faster there.
    faster_on: dict[str, str] = field(default_factory=dict)

    @property
    def opencl(self) -> Target | None:
        if self.opencl_must is None or self.cuda is None:
            return None
        return Target(self.opencl_must, OPENCL_SHARE * self.cuda.goal)


GENERATED = ("G1", "G2")

ROWS = (
    Row(
        "G1",
        "G1",
        "--sigma 0.94 --iterations 120",
        fer=(0, 1 / 1024),
        frames=4096,
        whole_frame=True,
        cuda=Target(5.3, 8),
        cuda_host=Target(2.5, 5),
        opencl_must=3.0,
    ),
    Row(
        "G2",
        "G2",
        "--sigma 2.48 --iterations 250",
        fer=(0, 1 / 1024),
        frames=4096,
        whole_frame=True,
        cuda=Target(3.8, 8),
    ),
    Row(
        "G3",
        "ldpc4qkd_lrate_0.1_819k.qccsc.json",
        "--crossover 0.01 --iterations 120",
        fer=(0, 1 / 1024),
        frames=4096,
        whole_frame=True,
        cuda=Target(4.2, 7),
        origin="codes/ldpc/lrate_0.1_block_819k.qccsc.json of github.com/XQP-Munich/LDPC4QKD",
    ),
    Row(
        "long",
        "long:rate=1/2",
        "--sigma 0.94 --iterations 120",
        fer=(0, 1 / 1024),
        frames=4096,
        whole_frame=True,
        cuda=Target(3.0, 6),
    ),
    Row(
        "M1",
        "aff3ct_MACKAY_4000_8000.alist",
        "--ebn0 1.6 --schedule flooding --iterations 20 --no-early-stop",
        fer=(0.04, 0.08),
        frames=10_000,
        cuda=Target(4.3, 8),
        opencl_must=2.2,
        cpu=Target(6, 10),
        origin="dec/LDPC/MACKAY_4000_8000.alist of github.com/aff3ct/configuration_files",
    ),
    Row(
        "T1",
        "lte-turbo:k=6144",
        "--ebn0 0.7 --iterations 6 --no-early-stop",
        fer=(0, 0.008),
        frames=50_000,
        cuda=Target(31, 45),
        cuda_host=Target(10, 13),
        cuda_call=Target(100, 60),
        call_frames=16,
        opencl_must=8,
        input_type="i8",
        cpu=Target(1.5, 2.5),
    ),
    Row(
        "N0",
        "nr-ldpc:bg=1,z=384",
        "--ebn0 0.35",
        fer=(0, 0.005),
        frames=80_000,
        cuda=Target(10, 16),
        input_type="i8",
    ),
    Row(
        "N1",
        "nr-ldpc:bg=1,z=384",
        "--ebn0 1.1 --iterations 6 --no-early-stop",
        fer=(0, 0.007),
        frames=58_000,
        cuda=Target(28, 40),
        cuda_call=Target(80, 40),
        opencl_must=8,
        input_type="i8",
        cpu=Target(6.5, 10),
    ),
    Row(
        "N1e",
        "nr-ldpc:bg=1,z=384",
        "--ebn0 2.1 --iterations 10",
        fer=(0, 0.0001),
        frames=4_000_000,
        cuda=Target(42, 60),
        input_type="i8",
    ),
    Row(
        "N1s",
        "nr-ldpc:bg=1,z=384",
        "--ebn0 0.7 --iterations 10",
        fer=(0, 0.01),
        frames=40_000,
        cuda=Target(15, 25),
        input_type="i8",
    ),
    Row(
        "N2",
        "nr-ldpc:bg=1,z=384,rows=4",
        "--ebn0 4.4 --iterations 10 --no-early-stop",
        fer=(0, 0.006),
        frames=67_000,
        cuda=Target(90, 130),
        input_type="i8",
        cpu=Target(4.2, 7),
        faster_on={
            "cuda": "--ebn0 4.4 --iterations 10 --no-early-stop --scale 0.8",
            "cpu": "--ebn0 4.4 --iterations 10 --no-early-stop --offset 0.5",
        },
    ),
    Row(
        "N4",
        "nr-ldpc:bg=2,z=64",
        "--ebn0 1.2 --iterations 6 --no-early-stop",
        fer=(0, 0.017),
        frames=24_000,
        cuda=Target(24, 35),
        input_type="i8",
    ),
    Row(
        "slot",
        "nr:tbs=1277992,rate=948/1024,g=1362816,qm=8,layers=4",
        "--ebn0 5.35 --iterations 10",
        fer=(0, 0.015),
        frames=3000,
        cuda_call=Target(180, 100),
        input_type="i8",
    ),
    Row(
        "D0",
        "dvb-s2:n=64800,rate=1/2,bch=1",
        "--modulation qpsk --esn0 1.0",
        fer=(0, 0),
        frames=16_000,
        cuda=Target(5.5, 10),
        input_type="i8",
    ),
    Row(
        "D1",
        "dvb-s2:n=64800,rate=1/2",
        "--ebn0 1.05 --iterations 18 --no-early-stop",
        fer=(0, 0.02),
        frames=20_000,
        cuda=Target(7, 12),
        input_type="i8",
        cpu=Target(1.3, 2),
        faster_on={"cpu": "--ebn0 1.05 --iterations 22 --no-early-stop --algorithm min-sum"},
    ),
    Row(
        "W1",
        "wimax:n=576,rate=1/2",
        "--ebn0 2.5 --iterations 8 --no-early-stop",
        fer=(0, 0.005),
        frames=400_000,
        cuda=Target(30, 50),
        input_type="i8",
        cpu=Target(1.3, 2),
        faster_on={"cpu": "--ebn0 2.5 --iterations 9 --no-early-stop --algorithm min-sum"},
    ),
    Row(
        "S1",
        "dvb-s2:modcod=16apsk-3/4",
        "--esn0 10.7",
        fer=(0, 0),
        frames=8000,
        input_type="cf32",
        one_core=Target(15, 50),
        share_of_llrs=Target(0.7, 0.9),
    ),
    Row(
        "S2",
        "nr:tbs=1277992,rate=948/1024,g=1362816,qm=8,layers=4",
        "--modulation 256qam --esn0 26.05 --iterations 10",
        fer=(0.003, 0.015),
        frames=3000,
        input_type="cf32",
        variances="symbol",
        call_over_llrs=Target(100, 40),
    ),
    Row(
        "C1",
        "ccsds-turbo:k=8920,rate=1/4",
        "--ebn0 0.125 --iterations 8 --no-early-stop",
        fer=(0, 0.015),
        frames=20_000,
        cuda=Target(5, 10),
        input_type="i8",
        one_core=Target(12, 25),
    ),
    # A million frames a second are 0.064 Gb/s.
    Row(
        "O1",
        "ccsds-tc:n=128",
        "--ebn0 3 --osd 2",
        fer=(0, 0.001),
        frames=400_000,
        cuda=Target(0.064, 0.64),
        input_type="i8",
        one_core=Target(3.2, 12.8),
    ),
)
