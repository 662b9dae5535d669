// Python has a byte for each bit, and the library packs them.
#include "bindings.hpp"
#include "core/bits.hpp"
#include "core/thread_pool.hpp"
#include "cuda_arrays.hpp"
#include "parifold/code.hpp"

namespace parifold::python {
namespace {

// Less is not worth a thread.
constexpr std::size_t kBitsForAThread = std::size_t{1} << 20;

// As the product gathers the lowest bit of each byte, each must be 0 or 1.
void pack_row(const std::uint8_t* bytes, std::size_t bits, std::uint8_t* packed) {
  for (std::size_t i = 0; i < bits / 8; ++i) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, bytes + 8 * i, sizeof eight);
    packed[i] = static_cast<std::uint8_t>(eight * 0x8040201008040201 >> 56);
  }
  if (bits % 8 != 0)
    packed[bits / 8] = pack_byte(bits / 8, bits, [&](std::size_t i) { return bytes[i] != 0; });
}

template <bool kPacks>
void convert_rows(const BitRows& all, std::size_t first, std::size_t end) {
  for (std::size_t row = first; row < end; ++row) {
    std::uint8_t* const packed = all.packed + row * packed_bytes(all.bits);
    if constexpr (kPacks) {
      pack_row(all.bytes + row * all.bits, all.bits, packed);
    } else {
      unpack_bits(packed, all.bits, all.bytes + row * all.bits);
    }
  }
}

template <bool kPacks>
void convert(std::uint8_t* packed, const LentArray& bytes, CallStream stream, int threads) {
  if (!bytes.is_valid() || bytes.size() == 0) return;
  const std::size_t bits = bytes.shape(bytes.ndim() - 1);
  const BitRows all{bytes.size() / bits, bits, packed, span_of<std::uint8_t>(bytes).data()};
  if (stream)
    return (kPacks ? pack_on_cuda : unpack_on_cuda)(bytes.device_id(), handle_of(*stream), all);
  if (bytes.size() < 2 * kBitsForAThread) return convert_rows<kPacks>(all, 0, all.rows);

  ThreadPool pool(threads);
  const std::size_t parts = std::min(pool.size(), bytes.size() / kBitsForAThread);
  pool.run(parts, [&](std::size_t part) {
    convert_rows<kPacks>(all, all.rows * part / parts, all.rows * (part + 1) / parts);
  });
}

template <bool kPacks>
void convert_arrays(const LentArray& packed, const LentArray& bytes, CallStream stream,
                    int threads) {
  convert<kPacks>(span_of<std::uint8_t>(packed).data(), bytes, stream, threads);
}

}  // namespace

void unpack(std::uint8_t* packed, const LentArray& bytes, CallStream stream, int threads) {
  convert<false>(packed, bytes, stream, threads);
}

void bind_arrays(nb::module_& module) {
  const auto value = nb::arg();
  const auto maybe = nb::arg().none();
  module.def("pack", convert_arrays<true>, value, value, maybe, value, WithoutGil());
  module.def("unpack", convert_arrays<false>, value, value, maybe, value, WithoutGil());
  module.def(
      "wait", [](int device, std::uintptr_t stream) { wait_on_cuda(device, handle_of(stream)); },
      WithoutGil());
}

}  // namespace parifold::python
