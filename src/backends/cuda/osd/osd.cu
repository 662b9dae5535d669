// OSD for a matrix that fits in shared memory. A thread block takes a frame, and a thread a column.
// backends/osd/osd_search.cpp is the same search on the host.
#include "backends/cuda/cuda.hpp"
#include "backends/cuda/device/device.hpp"
#include "backends/cuda/device/frame_io.cuh"
#include "backends/osd/host_osd.hpp"

namespace parifold::cuda {
namespace {

using common::get_local_id;
using common::get_local_size;
using common::OsdFrame;
using common::OsdTables;

// Sorting takes n^2 steps, and each lane of a warp has a word of the rows.
constexpr std::uint32_t kMostOsdVariables = 2048;
constexpr std::uint32_t kMostOsdChecks = 32 * kWarpSize;
constexpr std::size_t kOwnSharedBytes = 1024;
constexpr std::uint32_t kNoColumn = 0xFFFF;

// The arrays in shared memory. A column is a variable's place in the order of reliability.
struct OsdRoom {
  OsdFrame frame{};
  std::uint32_t words;
  // Word w of column c is at w * stride + c. Column n is the checks that the base must mend.
  std::uint32_t stride;
  std::uint32_t* matrix;
  // The cost of flipping each row's pivot, and each free column with its pivots.
  float* row_costs;
  float* free_costs;
  std::uint16_t* variables;
  std::uint16_t* columns;
  std::uint16_t* free_columns;
  // Each row's variable, or kNoColumn.
  std::uint16_t* pivots;
  std::uint8_t* base;
  std::uint8_t* best;
  std::size_t bytes = 0;

  __host__ __device__ OsdRoom(const OsdTables& tables, std::uintptr_t start)
      : words((tables.m + 31) / 32), stride((tables.n + 1) | 1) {
    take(start, frame.llrs, tables.n);
    take(start, frame.posteriors, tables.n);
    take(start, frame.messages, tables.edges);
    take(start, matrix, std::size_t{words} * stride);
    take(start, row_costs, tables.m);
    take(start, free_costs, tables.n);
    take(start, variables, tables.n);
    take(start, columns, tables.n);
    take(start, free_columns, tables.n);
    take(start, pivots, tables.m);
    take(start, base, tables.n);
    take(start, best, tables.n);
  }

  __device__ std::uint32_t& word(std::uint32_t w, std::uint32_t column) const {
    return matrix[w * stride + column];
  }
  __device__ std::uint32_t bit(std::uint32_t row, std::uint32_t column) const {
    return word(row / 32, column) >> row % 32 & 1;
  }
  // Of the pivots that both columns mark.
  __device__ float cost_of_rows(std::uint32_t a, std::uint32_t b) const {
    float cost = 0;
    for (std::uint32_t w = 0; w < words; ++w) {
      for (std::uint32_t left = word(w, a) & word(w, b); left != 0; left &= left - 1)
        cost += row_costs[32 * w + __ffs(static_cast<int>(left)) - 1];
    }
    return cost;
  }

 private:
  template <class T>
  __host__ __device__ void take(std::uintptr_t start, T*& array, std::size_t count) {
    array = reinterpret_cast<T*>(start + bytes);  // NOLINT(performance-no-int-to-ptr)
    bytes += count * sizeof(T);
  }
};

// Sorts the variables, and fills the matrix. Known variables get no ones, so they are never pivots.
__device__ void fill_matrix(const OsdTables& tables, const OsdRoom& room) {
  FOR_EACH_BELOW(variable, tables.n) {
    const std::uint64_t key = key_of(room.frame, variable);
    std::uint32_t column = 0;
    for (std::uint32_t other = 0; other < tables.n; ++other)
      column += key_of(room.frame, other) < key ? 1 : 0;
    room.variables[column] = static_cast<std::uint16_t>(variable);
    room.columns[variable] = static_cast<std::uint16_t>(common::is_known(key) ? kNoColumn : column);
    room.base[variable] = room.frame.posteriors[variable] < 0 ? 1 : 0;
  }
  FOR_EACH_BELOW(i, room.words * room.stride) room.matrix[i] = 0;
  __syncthreads();
  FOR_EACH_BELOW(row, tables.m) {
    const std::uint8_t* const syndrome = room.frame.syndrome;
    bool is_odd = syndrome != nullptr && common::get_bit(syndrome, tables.rows[row]);
    for (std::uint32_t edge = tables.first_edges[row]; edge < tables.first_edges[row + 1]; ++edge) {
      const std::uint32_t variable = tables.variables[edge];
      is_odd ^= room.base[variable] != 0;
      if (room.columns[variable] != kNoColumn)
        atomicOr(&room.word(row / 32, room.columns[variable]), 1U << row % 32);
    }
    if (is_odd) atomicOr(&room.word(row / 32, tables.n), 1U << row % 32);
    room.pivots[row] = kNoColumn;
  }
  __syncthreads();
}

// Returns the number of free columns. Every warp finds each pivot for itself.
__device__ std::uint32_t eliminate(const OsdTables& tables, const OsdRoom& room) {
  const std::uint32_t lane = threadIdx.x % kWarpSize;
  std::uint32_t rows_with_pivots = 0;
  std::uint32_t free = 0;
  for (std::uint32_t column = 0; column < tables.n; ++column) {
    const std::uint32_t open = lane < room.words ? room.word(lane, column) & ~rows_with_pivots : 0;
    const int w = __ffs(static_cast<int>(__ballot_sync(kWholeWarp, open != 0))) - 1;
    if (w < 0) {
      if (room.columns[room.variables[column]] == kNoColumn) break;
      if (threadIdx.x == 0) room.free_columns[free] = static_cast<std::uint16_t>(column);
      ++free;
      continue;
    }
    const std::uint32_t mask = __shfl_sync(kWholeWarp, open & -open, w);
    if (static_cast<int>(lane) == w) rows_with_pivots |= mask;
    if (threadIdx.x == 0)
      room.pivots[32 * w + __ffs(static_cast<int>(mask)) - 1] = room.variables[column];
    FOR_EACH_BELOW(later, tables.n - column) {
      const std::uint32_t other = column + 1 + later;
      if ((room.word(w, other) & mask) == 0) continue;
      for (std::uint32_t i = 0; i < room.words; ++i) room.word(i, other) ^= room.word(i, column);
      room.word(w, other) |= mask;
    }
    __syncthreads();
  }
  __syncthreads();
  return free;
}

// Flips the pivots that mend the checks. Returns false if none do.
__device__ bool find_base(const OsdTables& tables, const OsdRoom& room) {
  bool is_stuck = false;
  FOR_EACH_BELOW(row, tables.m) {
    const std::uint32_t variable = room.pivots[row];
    is_stuck |= variable == kNoColumn && room.bit(row, tables.n) != 0;
    if (variable == kNoColumn) continue;
    room.base[variable] ^= room.bit(row, tables.n);
    room.row_costs[row] =
        common::cost_of_flipping(room.frame.llrs[variable], room.base[variable] != 0);
  }
  return __syncthreads_or(is_stuck ? 1 : 0) == 0;
}

// A candidate as a number that sorts by its cost, which is below 0, and names its free columns.
__device__ unsigned long long candidate_of(float cost, std::uint32_t a, std::uint32_t b) {
  return cost < 0 ? std::uint64_t{__float_as_uint(-cost)} << 32 | a << 16 | b : 0;
}

// Flips the base to the likeliest candidate.
__device__ void try_flips(const OsdTables& tables, const OsdRoom& room, std::uint32_t free) {
  __shared__ unsigned long long best;
  if (threadIdx.x == 0) best = 0;
  unsigned long long own = 0;
  FOR_EACH_BELOW(a, free) {
    const std::uint32_t column = room.free_columns[a];
    const std::uint32_t variable = room.variables[column];
    room.free_costs[a] =
        room.cost_of_rows(column, column) +
        common::cost_of_flipping(room.frame.llrs[variable], room.base[variable] != 0);
    own = max(own, candidate_of(room.free_costs[a], column, kNoColumn));
  }
  __syncthreads();
  const std::uint32_t paired =
      tables.order < 2 ? 0 : min(free, std::uint32_t{common::kMostPairedVariables});
  // Each pair is a column and one of the next half of the columns, counted round in a circle.
  FOR_EACH_BELOW(pair, paired * (paired / 2)) {
    const std::uint32_t a = pair % paired;
    const std::uint32_t b = (a + 1 + pair / paired) % paired;
    const float shared = room.cost_of_rows(room.free_columns[a], room.free_columns[b]);
    own = max(own, candidate_of(room.free_costs[a] + room.free_costs[b] - 2 * shared,
                                room.free_columns[a], room.free_columns[b]));
  }
  if (own != 0) atomicMax(&best, own);
  __syncthreads();
  for (std::uint32_t flip = 0; flip < 2; ++flip) {
    const std::uint32_t column = best == 0 ? kNoColumn : best >> 16 * flip & kNoColumn;
    if (column == kNoColumn) continue;
    if (threadIdx.x == 0) room.base[room.variables[column]] ^= 1;
    FOR_EACH_BELOW(row, tables.m) {
      if (room.bit(row, column) != 0) room.base[room.pivots[row]] ^= 1;
    }
  }
  __syncthreads();
}

// Each warp adds it up for itself.
__device__ double weight_of_base(const OsdTables& tables, const OsdRoom& room) {
  double weight = 0;
  for (std::uint32_t i = threadIdx.x % kWarpSize; i < tables.n; i += kWarpSize)
    weight += room.base[i] != 0 ? room.frame.llrs[i] : 0;
  return total_over_warp(weight);
}

__device__ void decode_frame(const OsdTables& tables, const Batch& batch, std::size_t frame,
                             OsdRoom& room) {
  __shared__ common::Fit fit;
  load_frame(tables, batch, frame, &fit, room.frame);
  double least_weight = INFINITY;
  for (std::uint32_t pass = 0; pass < common::kOsdPasses; ++pass) {
    iterate_for_pass(tables, room.frame, pass);
    fill_matrix(tables, room);
    const std::uint32_t free = eliminate(tables, room);
    if (!find_base(tables, room)) return;
    if (tables.order != 0) try_flips(tables, room, free);
    const double weight = weight_of_base(tables, room);
    if (weight >= least_weight) continue;
    least_weight = weight;
    FOR_EACH_BELOW(i, tables.n) room.best[i] = room.base[i];
  }
  __syncthreads();
  store_word(tables, batch, frame, room.frame, fit.output_gain, room.best);
}

// A block looks at up to 32 frames, as most need nothing.
__global__ void __launch_bounds__(512)
    decode_failed(const OsdTables tables, const Batch batch, unsigned frames_for_a_block) {
  extern __shared__ std::uint32_t osd_memory[];
  OsdRoom room(tables, reinterpret_cast<std::uintptr_t>(osd_memory));
  const std::size_t first = std::size_t{blockIdx.x} * frames_for_a_block;
  const unsigned lane = threadIdx.x % kWarpSize;
  const bool has_a_frame = lane < frames_for_a_block && first + lane < batch.frames;
  if (threadIdx.x == lane && has_a_frame && batch.osd) *batch.osd[first + lane] = 0;
  unsigned failed = __ballot_sync(kWholeWarp, has_a_frame && !batch.outcomes[first + lane]->ok);
  for (; failed != 0; failed &= failed - 1) {
    __syncthreads();
    decode_frame(tables, batch, first + __ffs(static_cast<int>(failed)) - 1, room);
  }
}

class OsdKernel : public MatrixKernel {
 public:
  OsdKernel(Device& device, const HostOsdTables& host, const LdpcPlan& plan)
      : memory_(device), tables_(host.view) {
    tables_.rows = memory_.upload(host.checks.rows);
    tables_.first_edges = memory_.upload(host.checks.first_edges);
    tables_.layer_starts = memory_.upload(host.checks.layer_starts);
    tables_.variables = memory_.upload(host.checks.variables);
    tables_.sources = memory_.upload(plan.sources);
    // The limit belongs to the function, which decoders of other codes share.
    check(cudaFuncSetAttribute(decode_failed, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(shared_bytes_for_a_block() - kOwnSharedBytes)),
          "load the kernel");
  }

  std::size_t frames_in_flight() const override { return 16 * multiprocessors_; }

  void decode(Queue queue, const Batch& batch) override {
    const auto frames_for_a_block = static_cast<unsigned>(
        std::clamp<std::size_t>(batch.frames / (8 * frames_in_flight()), 1, kWarpSize));
    const auto blocks = static_cast<unsigned>(ceil_div(batch.frames, frames_for_a_block));
    const auto threads = static_cast<unsigned>(
        std::min<std::size_t>(round_up(ceil_div(tables_.n, 2), kWarpSize), 512));
    decode_failed<<<blocks, threads, OsdRoom(tables_, 0).bytes, stream_of(queue)>>>(
        tables_, batch, frames_for_a_block);
    check(cudaGetLastError(), "launch OSD");
  }

 private:
  Allocations memory_;
  OsdTables tables_;
  std::size_t multiprocessors_ = attribute(cudaDevAttrMultiProcessorCount);
};

}  // namespace

std::unique_ptr<MatrixKernel> make_osd_kernel(const KernelRequest& request) {
  const LdpcPlan& plan = *request.plan.matrix();
  if (plan.n > kMostOsdVariables || plan.m > kMostOsdChecks) return nullptr;
  const HostOsdTables tables(plan, request.plan.osd_order());
  if (OsdRoom(tables.view, 0).bytes + kOwnSharedBytes > shared_bytes_for_a_block()) return nullptr;
  return std::make_unique<OsdKernel>(request.device, tables, plan);
}

}  // namespace parifold::cuda
