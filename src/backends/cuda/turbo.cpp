#include "backends/cuda/turbo.hpp"

#include "backends/cuda/cuda.hpp"
#include "backends/cuda/device.hpp"

namespace parifold::cuda {
namespace {

std::vector<CrcPowers> make_crc_powers() {
  std::vector<CrcPowers> tables(kCrcKinds);
  for (std::size_t kind = 1; kind < kCrcKinds; ++kind) {
    const auto crc = static_cast<Crc>(kind);
    std::uint32_t step = 1U << (32 - length_of(crc));
    const std::uint32_t one = step;
    for (int bit = 0; bit < 8; ++bit) step = times_x(step, polynomial_of(crc));
    for (std::uint32_t* const table : {tables[kind].low, tables[kind].high}) {
      std::uint32_t power = one;
      for (std::uint32_t n = 0; n < kCrcPowers; ++n) {
        table[n] = power;
        power = crc_product(crc, power, step);
      }
      step = power;
    }
  }
  return tables;
}

class WindowedKernel : public TurboKernel {
 public:
  WindowedKernel(Accelerator& device, const TurboRules& rules)
      : rules_(rules),
        tables_(device),
        powers_(tables_.upload(make_crc_powers())),
        resident_teams_(load_slot_decoder(rules) * attribute(cudaDevAttrMultiProcessorCount)) {}

  std::string name() const override { return kWindowsInThreads; }
  std::size_t frames_in_flight() const override { return 2 * resident_teams_; }

  void launch(Queue queue, const TurboRound& round) override {
    fill_slots(stream_of(queue), round, rules_);
    decode_slots(stream_of(queue), round, rules_, powers_);
    empty_slots(stream_of(queue), round, powers_);
    check(cudaGetLastError(), "launch the turbo decoder");
  }

 private:
  TurboRules rules_;
  Allocations tables_;
  const CrcPowers* powers_;
  std::size_t resident_teams_;
};

}  // namespace

std::unique_ptr<TurboKernel> make_kernel(Accelerator& device, const TurboRules& rules) {
  return std::make_unique<WindowedKernel>(device, rules);
}

}  // namespace parifold::cuda
