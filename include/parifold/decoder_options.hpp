#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace parifold {

enum class Algorithm : std::uint8_t {
  automatic,
  sum_product,
  min_sum,
  max_log_map,
  log_map,
  adaptive_min_sum
};
enum class Schedule : std::uint8_t { layered, flooding };

enum class Precision : std::uint8_t {
  automatic,  ///< A kernel may keep its state in fewer bits, within 0.05 dB of float32.
  f32,
};

struct DecoderOptions {
  /// The most iterations for a frame. The default depends on the code: 100 for a matrix, 300 for a
  /// `long:` code, 50 for DVB and `ccsds-tc:`, 25 for another standard's LDPC code and 8 for turbo.
  /// Flooding doubles those of the standards.
  std::optional<int> iterations = {};
  /// "auto", "reference", "cpu", "cuda[:N]" or "opencl[:N]". A named device works or throws.
  /// Like cards share each call if they are listed, as in "cuda:0,cuda:1" or "cuda:all".
  std::string device = "auto";
  /// The default depends on the code: sum-product for a matrix, adaptive min-sum for a standard's
  /// LDPC code and max-log-MAP for turbo. With a scale or an offset, a standard's has min-sum.
  Algorithm algorithm = Algorithm::automatic;
  Schedule schedule = Schedule::layered;
  bool early_stop = true;
  /// Min-sum sends max(scale * least magnitude - offset, 0). With neither given, a standard's code
  /// has tuned ones, and any other a scale of 0.75. With one given, the other is 1 or 0. Adaptive
  /// min-sum has only a scale, which is tuned or else 1. For turbo, it is that of the extrinsic
  /// LLRs.
  std::optional<float> scale = {};
  std::optional<float> offset = {};
  Precision precision = Precision::automatic;
  /// The threads that decode on a CPU, or stage a GPU's arrays; 0 is one for each core.
  int threads = 0;
  /// The most frames decoded at a time; 0 leaves it to the device.
  std::size_t frames_in_flight = 0;
  /// Forces one of the device's kernels, for tests and measurements. The kernels' names, and which
  /// one "auto" takes, may change between releases.
  std::string kernel = "auto";
  /// A frame of input, and of extrinsic output, has all n variables of a matrix. The caller then
  /// says what is known of the punctured and shortened ones.
  bool input_all = false;
};

}  // namespace parifold
