// stages/symbols/, as OpenCL.
#include "backends/opencl/device/function.hpp"
#include "plan/demapping.hpp"

namespace parifold::opencl {
namespace {

class OpenClDemapper : public DeviceDemapper {
 public:
  OpenClDemapper(const OpenClDevice& device, cl_program program)
      : levels_(device, program, "find_levels"), demap_(device, program, "demap") {}

  void run(Queue queue, const Demapping& work) override {
    constexpr std::size_t kItemsForAFrame = 256;
    const auto launch = [&](Function& function, std::size_t groups, std::size_t size) {
      function.launch(queue, groups, size, work.facts, work.frames, WithOffset{work.symbols},
                      WithOffset{work.variances}, WithOffset{work.candidates},
                      WithOffset{work.levels}, WithOffset{work.llrs});
    };
    launch(levels_, work.frames, kItemsForAFrame);
    const std::size_t size = demap_.group_size(128);
    launch(demap_, ceil_div(std::size_t{work.frames} * work.facts.symbols, size), size);
  }

 private:
  Function levels_;
  Function demap_;
};

}  // namespace

std::unique_ptr<DeviceDemapper> OpenClDevice::make_demapper() {
  return std::make_unique<OpenClDemapper>(
      *this, build_program(*this, "backends/opencl/device/demapper.cl", ""));
}

}  // namespace parifold::opencl
