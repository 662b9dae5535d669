/// \file
/// The options that choose a decoder's device and algorithm.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace parifold {

/// The decoding algorithm.
enum class Algorithm : std::uint8_t {
  automatic,         ///< The code's default. See `DecoderOptions::algorithm`.
  sum_product,       ///< Belief propagation, for LDPC codes.
  min_sum,           ///< Min-sum with a scale and an offset, for LDPC codes.
  max_log_map,       ///< Max-log-MAP, for turbo codes.
  log_map,           ///< Log-MAP, for turbo codes.
  adaptive_min_sum,  ///< Min-sum that adapts to each check's inputs, for LDPC codes.
  relay,             ///< Relay-BP: min-sum with a random memory, for quantum LDPC codes.
};
/// The order in which an LDPC decoder updates its messages.
enum class Schedule : std::uint8_t {
  layered,  ///< Checks are updated in turn, and each uses the results of earlier checks.
  flooding  ///< All checks use the previous iteration's results.
};

/// The precision of a decoder's arithmetic.
enum class Precision : std::uint8_t {
  automatic,  ///< A kernel may use fewer bits, and then performs within 0.05 dB of `f32`.
  f32,        ///< The kernel uses 32-bit floating point. Choose this for exact soft output.
};

/// The options of a `Decoder`. See also docs/reference/options.md.
struct DecoderOptions {
  /// The iteration limit for a frame, which must be at least 1.
  ///
  /// The default is 100 for your own matrix, 300 for a `long:` code, 50 for DVB and `ccsds-tc:`, 25
  /// for the other standard LDPC codes, and 8 for a turbo code. The flooding schedule doubles the
  /// defaults of the standard LDPC codes. Relay-BP's default is 4000, over all its legs.
  std::optional<int> iterations = {};
  /// The device: "auto", "reference", "cpu", "cuda[:N]" or "opencl[:N]".
  ///
  /// If a named device does not work, the decoder throws rather than choose another. To split each
  /// call among GPUs of the same model, list them, as in "cuda:0,cuda:1" or "cuda:all".
  std::string device = "auto";
  /// The decoding algorithm.
  ///
  /// The default is sum-product for your own matrix, adaptive min-sum for a standard LDPC code,
  /// Relay-BP for a detector error model, and max-log-MAP for a turbo code. If `scale` or `offset`
  /// is set, a standard LDPC code defaults to min-sum.
  Algorithm algorithm = Algorithm::automatic;
  /// The order in which an LDPC decoder updates its messages.
  Schedule schedule = Schedule::layered;
  /// Whether the decoder may finish a frame before the iteration limit.
  bool early_stop = true;
  /// The factor that scales the decoder's messages.
  ///
  /// - In min-sum, a check sends max(scale * smallest magnitude - offset, 0). If neither `scale`
  ///   nor `offset` is set, a standard code uses tuned values, and any other code uses a scale of
  ///   0.75. If only `offset` is set, the scale is 1.
  /// - Adaptive min-sum has a scale but no offset. The default is a tuned value if the code has
  ///   one, and otherwise 1.
  /// - A turbo decoder multiplies its extrinsic LLRs by the scale.
  std::optional<float> scale = {};
  /// The offset that min-sum subtracts. If only `scale` is set, the offset is 0.
  std::optional<float> offset = {};
  /// The precision of the arithmetic.
  Precision precision = Precision::automatic;
  /// The number of threads that decode on a CPU, or that copy arrays to and from a GPU. 0 means one
  /// thread for each core.
  int threads = 0;
  /// The most frames that are decoded at the same time. 0 lets the device choose.
  std::size_t frames_in_flight = 0;
  /// The name of a kernel to force, for tests and measurements. Kernel names, and the kernel that
  /// "auto" chooses, may change between releases.
  std::string kernel = "auto";
  /// Makes each frame of input, and of extrinsic output, hold all n variables instead of the sent
  /// bits. The caller then supplies the values of punctured and shortened variables. This option
  /// requires `Code::has_matrix`.
  bool input_all = false;
  /// Runs ordered-statistics decoding (OSD) of this order, 0, 1 or 2, on the LDPC frames that fail.
  ///
  /// OSD always finds a codeword, so such a frame is `ok` only if a CRC confirms it. Toward a
  /// syndrome, it is `ok` if that syndrome holds. See docs/algorithms/osd.md. The default is none,
  /// or 2 for a detector error model whose `algorithm` is automatic.
  std::optional<int> osd = {};
  /// The seed of Relay-BP's memory strengths. All frames have the same strengths.
  std::uint32_t relay_seed = 0;
};

}  // namespace parifold
