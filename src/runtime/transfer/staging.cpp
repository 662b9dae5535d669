#include "runtime/transfer/staging.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include "core/bits.hpp"
#include "core/errors.hpp"
#include "core/soft_types.hpp"

namespace parifold {
namespace {

using Form = Conversion::Form;

// Of the caller's memory. Less is not worth waking a thread for.
constexpr std::size_t kPieceBytes = std::size_t{256} << 10;
// A fresh output array gets its memory in huge pages. Threads that met in one would each clear it.
constexpr std::size_t kOutputPieceBytes = std::size_t{2} << 20;
// More would only wait for the memory.
constexpr std::size_t kMostThreads = 32;

template <class T>
auto narrow(T value) {
  if constexpr (sizeof(T) >= sizeof(float)) {
    return static_cast<float>(value);
  } else {
    return value;
  }
}

template <class T>
void gather_values(const T* from, std::ptrdiff_t stride, std::size_t count, std::byte* bytes) {
  auto* const to = reinterpret_cast<decltype(narrow(T{}))*>(bytes);
  if (stride == 1) {
    std::transform(from, from + count, to, narrow<T>);
    return;
  }
  for (std::size_t i = 0; i < count; ++i)
    to[i] = narrow(from[stride * static_cast<std::ptrdiff_t>(i)]);
}

// Returns whether each byte is 0 or 1, without which the product does not gather their bits.
bool pack_bytes(const std::uint8_t* bytes, std::size_t count, std::byte* packed) {
  std::uint64_t all = 0;
  const auto pack = [&](std::size_t byte, std::size_t size) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, bytes + 8 * byte, size);
    all |= eight;
    packed[byte] = static_cast<std::byte>(eight * 0x8040201008040201 >> 56);
  };
  for (std::size_t byte = 0; byte < count / 8; ++byte) pack(byte, 8);
  if (count % 8 != 0) pack(count / 8, count % 8);
  return (all & ~std::uint64_t{0x0101010101010101}) == 0;
}

template <class T>
void gather_bits(const T* from, std::ptrdiff_t stride, std::size_t count, std::byte* packed,
                 const char* name) {
  if (sizeof(T) == 1 && stride == 1 &&
      pack_bytes(reinterpret_cast<const std::uint8_t*>(from), count, packed))
    return;
  std::array<std::uint8_t, 1024> bytes;
  for (std::size_t first = 0; first < count; first += bytes.size()) {
    const std::size_t size = std::min(bytes.size(), count - first);
    const auto value_at = [&](std::size_t i) {
      return number_of(from[stride * static_cast<std::ptrdiff_t>(first + i)]);
    };
    for (std::size_t i = 0; i < size; ++i)
      bytes[i] = (value_at(i) != 0 ? 2 : 0) - (value_at(i) == 1 ? 1 : 0);
    if (!pack_bytes(bytes.data(), size, packed + first / 8))
      refuse("{} must be 0 or 1, not {}", name,
             +value_at(std::ranges::find(bytes, 2) - bytes.begin()));
  }
}

bool is_transposed(const Conversion& conversion) {
  return std::abs(conversion.strides.frame) < std::abs(conversion.strides.value);
}

// Calls `visit(place, count, offset)` for runs of values: the first one's place in the caller's
// array, and the offset of its bytes in the piece.
template <class Visit>
void for_each_run(const StagedArray& piece, Visit visit) {
  const Conversion& conversion = *piece.conversion;
  const bool are_bits = conversion.form == Form::bit_values;
  const std::size_t value_bits = are_bits ? 1 : 8 * size_of(narrowed(conversion.type));
  if (conversion.is_dense() && conversion.values * value_bits % 8 == 0) {
    visit(static_cast<std::ptrdiff_t>(8 * piece.first_byte / value_bits),
          8 * piece.bytes / value_bits, 0);
    return;
  }
  // In a transposed array, the frames of a piece share their cache lines.
  const std::size_t frame_bytes = conversion.frame_bytes();
  const std::size_t tile = is_transposed(conversion) ? 16 * value_bits : frame_bytes;
  const std::size_t end = piece.first_byte + piece.bytes;
  for (std::size_t column = 0; column < frame_bytes; column += tile) {
    for (std::size_t frame = piece.first_byte / frame_bytes; frame * frame_bytes < end; ++frame) {
      const std::size_t start = frame * frame_bytes;
      const std::size_t first = std::max(start + column, piece.first_byte);
      const std::size_t last = std::min({start + column + tile, start + frame_bytes, end});
      if (first >= last) continue;
      const std::size_t value = 8 * (first - start) / value_bits;
      visit(static_cast<std::ptrdiff_t>(frame) * conversion.strides.frame +
                static_cast<std::ptrdiff_t>(value) * conversion.strides.value,
            std::min(8 * (last - first) / value_bits, conversion.values - value),
            first - piece.first_byte);
    }
  }
}

template <class T>
void fetch_values(const FrameSupply& supply, std::size_t first, std::size_t count, std::byte* to) {
  if (sizeof(T) < sizeof(float) || std::is_same_v<T, float>) {
    supply(first * sizeof(T), {to, count * sizeof(T)});
    return;
  }
  std::array<T, 8192> room;
  for (std::size_t done = 0; done < count; done += room.size()) {
    const auto values = std::span(room).first(std::min(room.size(), count - done));
    supply((first + done) * sizeof(T), std::as_writable_bytes(values));
    gather_values(values.data(), 1, values.size(), to + done * sizeof(float));
  }
}

// A GPU reads it next, so the target need not be fetched into the caches.
void copy_past_the_caches(const std::byte* from, std::size_t bytes, std::byte* to) {
  std::size_t done = 0;
#ifdef __x86_64__
  // NOLINTBEGIN(portability-simd-intrinsics): others have memcpy.
  for (; done + sizeof(__m128i) <= bytes; done += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
  }
  _mm_sfence();
  // NOLINTEND(portability-simd-intrinsics)
#endif
  std::memcpy(to + done, from + done, bytes - done);
}

// A large output would otherwise be fetched from memory, only to be overwritten.
void unpack_past_the_caches(const std::uint8_t* packed, std::size_t count, std::uint8_t* bytes) {
  std::size_t done = 0;
#ifdef __x86_64__
  // NOLINTBEGIN(portability-simd-intrinsics): others have plain stores.
  for (; done + 8 <= count; done += 8) {
    _mm_stream_si64(reinterpret_cast<long long*>(bytes + done),
                    static_cast<long long>(spread_bits(packed[done / 8])));
  }
  _mm_sfence();
  // NOLINTEND(portability-simd-intrinsics)
#endif
  unpack_bits(packed + done / 8, count - done, bytes + done);
}

void copy_in(const StagedArray& piece, std::byte* to) {
  if (piece.conversion == nullptr) {
    const std::byte* const from = piece.array + piece.first_byte;
    if (piece.bytes < kPieceBytes || reinterpret_cast<std::uintptr_t>(to) % 16 != 0) {
      std::memcpy(to, from, piece.bytes);
    } else {
      copy_past_the_caches(from, piece.bytes, to);
    }
    return;
  }
  const Conversion& conversion = *piece.conversion;
  with_type(conversion.type, [&]<class T>(T /*type*/) {
    const auto* const values = reinterpret_cast<const T*>(piece.array);
    for_each_run(piece, [&](std::ptrdiff_t place, std::size_t count, std::size_t offset) {
      if (conversion.supply != nullptr) {
        fetch_values<T>(*conversion.supply, place, count, to + offset);
      } else if (conversion.form == Form::bit_values) {
        gather_bits(values + place, conversion.strides.value, count, to + offset, conversion.name);
      } else {
        gather_values(values + place, conversion.strides.value, count, to + offset);
      }
    });
  });
}

// The only conversion of an output is to a byte for each bit.
void copy_out(const StagedArray& piece, const std::byte* from) {
  if (piece.conversion == nullptr) {
    std::memcpy(piece.array + piece.first_byte, from, piece.bytes);
    return;
  }
  for_each_run(piece, [&](std::ptrdiff_t place, std::size_t count, std::size_t offset) {
    auto* const to = reinterpret_cast<std::uint8_t*>(piece.array + place);
    const bool is_large = count >= kPieceBytes && reinterpret_cast<std::uintptr_t>(to) % 8 == 0;
    (is_large ? unpack_past_the_caches : unpack_bits)(
        reinterpret_cast<const std::uint8_t*>(from + offset), count, to);
  });
}

std::size_t callers_bytes_for_a_byte(const StagedArray& array) {
  return array.conversion != nullptr && array.conversion->form == Form::bit_values ? 8 : 1;
}

// The arrays of both ways, cut into pieces. The outputs come first, as their page faults take long.
class Pieces {
 public:
  Pieces(StagedArrays inputs, StagedArrays outputs) : inputs_(inputs), outputs_(outputs) {}

  std::size_t arrays() const { return outputs_.arrays.size() + inputs_.arrays.size(); }
  const StagedArray& array(std::size_t index) const {
    return is_output(index) ? outputs_.arrays[index]
                            : inputs_.arrays[index - outputs_.arrays.size()];
  }
  std::size_t count_in(std::size_t index) const {
    return ceil_div(array(index).bytes, piece_bytes(index));
  }

  void copy(std::size_t index, std::size_t number) const {
    const StagedArray& whole = array(index);
    const std::size_t skipped = number * piece_bytes(index);
    const StagedArray piece{whole.array, whole.conversion, whole.first_byte + skipped,
                            std::min(piece_bytes(index), whole.bytes - skipped)};
    if (is_output(index)) {
      copy_out(piece, static_cast<const std::byte*>(outputs_.arena) + whole.at + skipped);
    } else {
      copy_in(piece, static_cast<std::byte*>(inputs_.arena) + whole.at + skipped);
    }
  }

 private:
  bool is_output(std::size_t index) const { return index < outputs_.arrays.size(); }

  std::size_t piece_bytes(std::size_t index) const {
    constexpr std::size_t kFramesInALine = 16;
    const Conversion* const conversion = array(index).conversion;
    const std::size_t bytes = (is_output(index) ? kOutputPieceBytes : kPieceBytes) /
                              callers_bytes_for_a_byte(array(index));
    if (conversion == nullptr || !is_transposed(*conversion)) return bytes;
    return std::max(bytes, kFramesInALine * conversion->frame_bytes());
  }

  StagedArrays inputs_;
  StagedArrays outputs_;
};

}  // namespace

Conversion::Conversion(Form form, const SoftValues& source, std::size_t count, const char* name)
    : form(form),
      type(source.type()),
      values(count),
      strides(source.strides().value_or(Strides{static_cast<std::ptrdiff_t>(count), 1})),
      name(name) {
  if (source.size() == count) strides.frame = static_cast<std::ptrdiff_t>(count);
  if (form == Form::soft_values && is_dense() && narrowed(type) == type)
    this->form = Form::as_kernels_have_it;
}

std::size_t Conversion::frame_bytes() const {
  return form == Form::bit_values ? ceil_div(values, 8) : values * size_of(narrowed(type));
}

void Conversion::require_plain_bytes() const {
  if (form != Form::bit_values || size_of(type) != 1 || !is_dense())
    refuse(
        "in device memory, values must follow one another, soft ones as f32, f16, i16 or i8, "
        "and unpacked bits as bytes");
}

void stage_arrays(ThreadPool* threads, StagedArrays inputs, StagedArrays outputs) {
  const Pieces pieces(inputs, outputs);
  std::size_t count = 0;
  std::size_t callers_bytes = 0;
  for (std::size_t index = 0; index < pieces.arrays(); ++index) {
    count += pieces.count_in(index);
    callers_bytes += pieces.array(index).bytes * callers_bytes_for_a_byte(pieces.array(index));
  }
  WorkQueue queue(count);
  const auto work = [&](std::size_t /*worker*/) {
    // A thread's pieces come in rising order.
    std::size_t index = 0;
    std::size_t first = 0;
    while (const auto number = queue.take()) {
      for (; *number >= first + pieces.count_in(index); ++index) first += pieces.count_in(index);
      pieces.copy(index, *number - first);
    }
  };
  if (threads == nullptr) return work(0);
  threads->run_in_a_series(std::min({count, callers_bytes / kPieceBytes, kMostThreads}), work);
}

void read_converted(const void* array, const Conversion& conversion, std::size_t first_byte,
                    std::span<std::byte> bytes) {
  copy_in(
      {static_cast<std::byte*>(const_cast<void*>(array)), &conversion, first_byte, bytes.size()},
      bytes.data());
}

}  // namespace parifold
