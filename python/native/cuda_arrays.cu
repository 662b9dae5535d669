#include "backends/cuda/cuda.hpp"
#include "backends/cuda/device/device.hpp"
#include "core/bits.hpp"
#include "cuda_arrays.hpp"

namespace parifold::python {
namespace {

constexpr unsigned kThreads = 256;

// A thread has one packed byte.
template <bool kPacks>
__global__ void convert_bits(BitRows rows) {
  const std::size_t row_bytes = ceil_div(rows.bits, 8);
  const std::size_t index = std::size_t{blockIdx.x} * kThreads + threadIdx.x;
  if (index >= rows.rows * row_bytes) return;
  const std::size_t byte = index % row_bytes;
  std::uint8_t* const row = rows.bytes + index / row_bytes * rows.bits;
  if constexpr (kPacks) {
    rows.packed[index] = pack_byte(byte, rows.bits, [&](std::size_t i) { return row[i] != 0; });
  } else if (rows.bits % 8 == 0) {
    reinterpret_cast<std::uint64_t*>(rows.bytes)[index] = spread_bits(rows.packed[index]);
  } else {
    for (std::size_t i = 8 * byte; i < min(8 * byte + 8, rows.bits); ++i)
      row[i] = rows.packed[index] >> (7 - i % 8) & 1;
  }
}

template <bool kPacks>
void launch(int device, void* stream, const BitRows& rows) {
  const auto card = cuda::open_card(device);
  const ActiveDevice active(*card);
  const auto blocks = static_cast<unsigned>(ceil_div(rows.rows * ceil_div(rows.bits, 8), kThreads));
  convert_bits<kPacks><<<blocks, kThreads, 0, cuda::stream_of({stream})>>>(rows);
  cuda::check(cudaGetLastError(), "convert bits");
}

}  // namespace

void pack_on_cuda(int device, void* stream, const BitRows& rows) {
  launch<true>(device, stream, rows);
}
void unpack_on_cuda(int device, void* stream, const BitRows& rows) {
  launch<false>(device, stream, rows);
}

void wait_on_cuda(int device, void* stream) {
  const auto card = cuda::open_card(device);
  const ActiveDevice active(*card);
  card->finish({stream});
}

}  // namespace parifold::python
