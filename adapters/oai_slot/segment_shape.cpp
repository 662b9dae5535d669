// 3GPP TS 38.212 5.4.2.
#include "segment_shape.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "parifold/error.hpp"

namespace parifold::oai {
namespace {

using std::to_string;

// The block column at which each redundancy version starts, for each base graph.
constexpr std::array<std::array<std::size_t, 4>, 2> kStarts = {{{0, 17, 33, 56}, {0, 13, 25, 43}}};

bool is_lifting_size(std::uint32_t z) {
  return z >= 2 && z <= 384 && z >> std::countr_zero(z) <= 15;
}

void check_format(const OaiFormat& format) {
  const auto require = [](bool holds, const char* name, std::uint32_t value, const char* rule) {
    if (!holds) throw InputError(std::string(name) + " is " + to_string(value) + ", but " + rule);
  };
  const auto [tbs, segments, bg, z, k, fillers, qm, rv, tbs_lbrm] = format;
  require(segments > 0, "C", segments, "there must be a segment");
  require(bg == 1 || bg == 2, "BG", bg, "must be 1 or 2");
  require(is_lifting_size(z), "Z", z, "must be a lifting size");
  require(k == (bg == 1 ? 22 : 10) * z, "K", k, "must be 22 Z for BG 1, and 10 Z for BG 2");
  require(fillers < k && k - fillers > std::max(2 * z, 24U) && (k - fillers) % 8 == 0, "F", fillers,
          "must leave whole bytes, and more than both 2 Z and 24 bits");
  require(qm == 1 || (qm >= 2 && qm <= 10 && qm % 2 == 0), "Qm", qm, "must be 1, 2, 4, 6, 8 or 10");
  require(rv < 4, "the redundancy version", rv, "must be from 0 to 3");
  require(tbs_lbrm == 0 || 3 * std::uint64_t{tbs_lbrm} / 2 / segments >= k - 2 * z, "tbslbrm",
          tbs_lbrm, "must leave room for a segment's message bits");
}

// A constant stride lets the compiler vectorise the loop.
template <std::size_t Stride>
void add_every(const std::int16_t* __restrict llrs, std::int16_t* __restrict sums,
               std::size_t count) {
  for (std::size_t i = 0; i < count; ++i)
    sums[i] = static_cast<std::int16_t>(std::clamp(sums[i] + llrs[i * Stride], -32767, 32767));
}

}  // namespace

SegmentShape::SegmentShape(const OaiFormat& format) : format_(format) {
  check_format(format);
  const std::size_t z = format.z;
  places_ = (format.bg == 1 ? 66 : 50) * z;
  ncb_ = format.tbs_lbrm == 0
             ? places_
             : std::min(places_, 3 * std::size_t{format.tbs_lbrm} / 2 / format.segments);
  first_parity_ = format.k - 2 * z;
  first_filler_ = first_parity_ - format.fillers;
  start_ = kStarts.at(format.bg - 1).at(format.rv) * ncb_ / places_ * z;
}

void SegmentShape::check_sent_bits(int e) const {
  if (e <= 0 || static_cast<std::uint32_t>(e) % format_.qm != 0)
    throw InputError("E is " + to_string(e) + ", but must be a positive multiple of Qm, which is " +
                     to_string(format_.qm));
}

void SegmentShape::add(std::span<const std::int16_t> llrs, std::int16_t* sums) const {
  constexpr std::array kAdders = {add_every<1>, add_every<2>, add_every<4>,
                                  add_every<6>, add_every<8>, add_every<10>};
  const std::size_t qm = format_.qm;
  const std::size_t symbols = llrs.size() / qm;
  std::size_t place = start_;
  // The interleaver puts consecutive places into the same bit of consecutive symbols.
  for (std::size_t bit = 0; bit < qm; ++bit) {
    for (std::size_t symbol = 0; symbol < symbols;) {
      if (place >= first_filler_) place = std::max(place, first_parity_);
      if (place >= ncb_) place = 0;
      const std::size_t end = place < first_filler_ ? first_filler_ : ncb_;
      const std::size_t run = std::min(end - place, symbols - symbol);
      kAdders.at(qm / 2)(&llrs[symbol * qm + bit], sums + place, run);
      place += run;
      symbol += run;
    }
  }
}

std::size_t SegmentShape::gather(const std::int16_t* sums, std::int16_t* values) const {
  const auto is_empty = [&](std::size_t first) {
    std::int16_t any = 0;
    for (const std::int16_t sum : std::span(sums + first, format_.z))
      any = static_cast<std::int16_t>(any | sum);
    return any == 0;
  };
  // The host does not record what earlier transmissions covered, but the sums show it.
  std::size_t end = places_;
  while (end > first_parity_ && is_empty(end - format_.z)) end -= format_.z;
  std::copy(sums + first_parity_, sums + end, std::copy_n(sums, first_filler_, values));
  return end - format_.fillers;
}

std::string SegmentShape::name_of_the_block() const {
  return "nr-ldpc:bg=" + to_string(format_.bg) + ",z=" + to_string(format_.z) +
         ",fillers=" + to_string(format_.fillers);
}

std::string SegmentShape::name_for_decoding(std::size_t count) const {
  const char* const crc = format_.segments > 1 ? "24b" : format_.tbs > 3824 ? "24a" : "16";
  return name_of_the_block() + ",crc=" + crc + ",e=" + to_string(count);
}

std::string SegmentShape::name_for_encoding(int e) const {
  return name_of_the_block() + ",e=" + to_string(e) + ",rv=" + to_string(format_.rv) +
         ",qm=" + to_string(format_.qm) + ",ncb=" + to_string(ncb_);
}

}  // namespace parifold::oai
