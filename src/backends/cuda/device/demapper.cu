// stages/symbols/, as CUDA.
#include "backends/cuda/device/device.hpp"
#include "plan/demapping.hpp"
#include "stages/symbols/demapping.h"
#include "stages/symbols/signal_level.h"

namespace parifold::cuda {
namespace {

constexpr unsigned kDemapThreads = 128;

// A thread block takes a frame.
__global__ void __launch_bounds__(LEVEL_THREADS) find_levels(const Demapping demapping) {
  __shared__ common::LevelRoom room;
  const common::SymbolFrame frame = demapping.frame(blockIdx.x);
  const common::SignalLevel level = find_signal_level(&demapping.facts, &frame, &room);
  if (threadIdx.x == 0) demapping.levels[blockIdx.x] = level;
}

// A thread takes a symbol.
__global__ void __launch_bounds__(kDemapThreads) demap(const Demapping demapping) {
  const unsigned item = blockIdx.x * kDemapThreads + threadIdx.x;
  const std::size_t number = item / demapping.facts.symbols;
  if (number >= demapping.frames) return;
  const common::SymbolFrame frame = demapping.frame(number);
  demap_symbols(&demapping.facts, &frame, demapping.levels[number], item % demapping.facts.symbols,
                demapping.llrs + number * demapping.facts.sent);
}

class CudaDemapper : public DeviceDemapper {
 public:
  void run(Queue queue, const Demapping& demapping) override {
    const std::size_t symbols = std::size_t{demapping.frames} * demapping.facts.symbols;
    find_levels<<<demapping.frames, LEVEL_THREADS, 0, stream_of(queue)>>>(demapping);
    demap<<<static_cast<unsigned>(ceil_div(symbols, kDemapThreads)), kDemapThreads, 0,
            stream_of(queue)>>>(demapping);
    check(cudaGetLastError(), "launch the demapper");
  }
};

}  // namespace

std::unique_ptr<DeviceDemapper> make_demapper() { return std::make_unique<CudaDemapper>(); }

}  // namespace parifold::cuda
