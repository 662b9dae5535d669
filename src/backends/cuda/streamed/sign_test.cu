// The stop test of a plan that `tests_signs`. It moves a fiftieth of what an iteration does.
#include "backends/cuda/streamed/layer.cuh"

namespace parifold::cuda {
namespace {

// x runs over words of 8 vectors, and y over the members of a group.
constexpr unsigned kTestedWords = 8;

__global__ void __launch_bounds__(kTestedWords* kGroupSize)
    test_signs(const __grid_constant__ StreamedPlan plan, const StreamedState state, bool is_open) {
  __shared__ unsigned long long odd_lanes[kTestedWords];
  if (!needs_decisions(state, is_open)) return;
  if (threadIdx.y == 0) odd_lanes[threadIdx.x] = 0;
  __syncthreads();
  const std::uint32_t word = blockIdx.y * kTestedWords + threadIdx.x;
  const std::uint32_t vectors = 8 * word < state.vectors ? min(state.vectors - 8 * word, 8U) : 0;
  const auto* const signs = reinterpret_cast<const std::uint64_t*>(signs_of(plan, state, 8 * word));
  const NodeGroup group = plan.checks.groups[blockIdx.x];
  if (vectors != 0 && threadIdx.y < group.count) {
    std::uint64_t odd = 0;
#pragma unroll
    for (std::uint32_t i = 0; i < 8; ++i) {
      if (i < vectors)
        odd |= std::uint64_t{syndromes_of(state, group.first_node + threadIdx.y, 8 * word + i)}
               << 8 * i;
    }
    const std::uint32_t* const links = plan.checks.links + group.first_link + threadIdx.y;
#pragma unroll 8
    for (std::uint32_t j = 0; j < group.degree; ++j)
      odd ^= __ldg(signs + std::size_t{__ldg(links + j * group.count)} * (kSignVectors / 8));
    atomicOr(&odd_lanes[threadIdx.x], odd);
  }
  __syncthreads();
  if (threadIdx.y >= vectors) return;
  const std::uint32_t vector = 8 * word + threadIdx.y;
  report_unsettled(state, vector, state.flags[vector],
                   odd_lanes[threadIdx.x] >> 8 * threadIdx.y & 0xFF);
}

}  // namespace

void launch_sign_test(const StreamedPlan& plan, const StreamedState& state, bool is_open,
                      cudaStream_t stream) {
  const dim3 grid(plan.checks.group_count,
                  static_cast<unsigned>(ceil_div(state.vectors, 8 * kTestedWords)));
  test_signs<<<grid, dim3(kTestedWords, kGroupSize), 0, stream>>>(plan, state, is_open);
}

}  // namespace parifold::cuda
