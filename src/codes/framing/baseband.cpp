#include "codes/framing/baseband.hpp"

#include <algorithm>
#include <array>

#include "core/bits.hpp"

namespace parifold::dvb {
namespace {

constexpr std::uint8_t kSyncByte = 0x47;
constexpr std::size_t kHeaderBits = 80;
constexpr std::size_t kNoPacketStarts = 0xFFFF;
// The first byte of MATYPE.
constexpr unsigned kTransportStream = 0xC0;
constexpr unsigned kSingleStream = 0x20;
constexpr unsigned kConstantMode = 0x10;
constexpr unsigned kDeletesNullPackets = 0x04;

constexpr auto kCrcSteps = [] {
  std::array<std::uint8_t, 256> steps{};
  for (unsigned byte = 0; byte < steps.size(); ++byte) {
    unsigned remainder = byte;
    for (int bit = 0; bit < 8; ++bit) remainder = remainder << 1 ^ (remainder >> 7 & 1) * 0x1D5;
    steps[byte] = static_cast<std::uint8_t>(remainder);
  }
  return steps;
}();

std::uint8_t crc8_of(std::span<const std::uint8_t> bytes) {
  std::uint8_t remainder = 0;
  for (const std::uint8_t byte : bytes) remainder = kCrcSteps[remainder ^ byte];
  return remainder;
}

}  // namespace

void require_bbframes(const CodeModel& code) {
  if (!code.framing().has_bbframes())
    refuse("{}: a transport stream needs a DVB mode, such as dvb-s2:modcod=qpsk-1/2", code.name());
}

void BasebandFramer::add(std::span<const std::uint8_t> bytes, std::vector<std::uint8_t>& frames) {
  for (const std::uint8_t byte : bytes) {
    if (taken_++ % kPacketBytes != 0) {
      waiting_.push_back(byte);
      crc_ = kCrcSteps[crc_ ^ byte];
    } else if (byte != kSyncByte) {
      refuse(
          "the transport stream's packet {} starts with 0x{:02X}, not 0x47; a packet has 188 bytes",
          taken_ / kPacketBytes, byte);
    } else if (!is_high_efficiency_) {
      waiting_.push_back(std::exchange(crc_, 0));
    }
  }
  while (8 * waiting_.size() - used_ >= k_ - kHeaderBits) write_frame(k_ - kHeaderBits, frames);
  waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<std::ptrdiff_t>(used_ / 8));
  used_ %= 8;
}

void BasebandFramer::finish(std::vector<std::uint8_t>& frames) {
  if (taken_ % kPacketBytes != 0)
    refuse("the transport stream ends after {} of the 188 bytes of packet {}",
           taken_ % kPacketBytes, taken_ / kPacketBytes);
  if (8 * waiting_.size() != used_) write_frame(8 * waiting_.size() - used_, frames);
}

void BasebandFramer::write_frame(std::size_t field_bits, std::vector<std::uint8_t>& frames) {
  const std::size_t packet_bits = 8 * (kPacketBytes - (is_high_efficiency_ ? 1 : 0));
  const std::size_t to_packet = round_up(sent_, packet_bits) - sent_;
  frames.resize(frames.size() + ceil_div(k_, 8));
  const std::span frame = std::span(frames).last(ceil_div(k_, 8));
  const auto put = [&](std::size_t at, std::size_t number) {
    frame[at] = static_cast<std::uint8_t>(number >> 8);
    frame[at + 1] = static_cast<std::uint8_t>(number);
  };
  frame[0] = kTransportStream | kSingleStream | kConstantMode;
  put(2, is_high_efficiency_ ? 0 : packet_bits);
  put(4, field_bits);
  frame[6] = is_high_efficiency_ ? 0 : kSyncByte;
  put(7, to_packet < field_bits ? to_packet : kNoPacketStarts);
  frame[9] = crc8_of(frame.first(9)) ^ (is_high_efficiency_ ? 1 : 0);
  copy_bits(waiting_.data(), used_, field_bits, frame.data(), kHeaderBits);
  used_ += field_bits;
  sent_ += field_bits;
}

struct BasebandDeframer::BasebandHeader {
  bool has_packets;
  std::optional<std::uint8_t> stream_id;
  PacketForm form;
  std::size_t field_bits;
  std::size_t to_packet;
};

auto BasebandDeframer::read_header(const std::uint8_t* frame, std::size_t k)
    -> std::optional<BasebandHeader> {
  // A packet may be followed by a time stamp of up to 3 bytes, and by a count of null packets.
  constexpr std::size_t kMostExtraBytes = 4;
  const auto number_at = [&](std::size_t at) {
    return std::size_t{frame[at]} << 8 | frame[at + 1];
  };
  const unsigned mode = crc8_of({frame, 9}) ^ frame[9];
  if (mode > 1 || number_at(4) > k - kHeaderBits) return std::nullopt;
  const bool has_null_count = (frame[0] & kDeletesNullPackets) != 0;
  const std::size_t least = kPacketBytes - mode + (has_null_count ? 1 : 0);
  const std::size_t bytes = mode == 0 ? std::max(number_at(2) / 8, least) : least;
  return BasebandHeader{
      (frame[0] & kTransportStream) == kTransportStream && bytes <= kPacketBytes + kMostExtraBytes,
      (frame[0] & kSingleStream) != 0 ? std::nullopt : std::optional(frame[1]),
      {mode == 0, has_null_count, bytes},
      number_at(4),
      number_at(7)};
}

bool BasebandDeframer::is_wanted(const BasebandHeader& header) {
  if (header.has_packets && !stream_id_) stream_id_ = header.stream_id;
  return header.has_packets && (!header.stream_id || header.stream_id == stream_id_);
}

void BasebandDeframer::add(const std::uint8_t* frame, std::size_t k, bool ok, bool follows,
                           std::vector<std::uint8_t>& packets) {
  if (!follows) break_off(packets);
  if (!ok) {
    // Its header cannot be trusted, so it is taken to go on as the stream has.
    is_in_step_ = true;
    return take(frame, 0, k == usual_k_ ? usual_field_ : k - kHeaderBits, false, packets);
  }
  const std::optional<BasebandHeader> header = read_header(frame, k);
  if (!header || !is_wanted(*header)) {
    ++totals_.other_frames;
    return;
  }
  usual_k_ = k;
  usual_field_ = header->field_bits;
  const std::size_t packet_bits = 8 * form_.bytes;
  const std::size_t missing = round_up(filled_, packet_bits) - filled_;
  const bool has_a_start = header->to_packet < header->field_bits;
  if (header->form != form_ ||
      (has_a_start ? header->to_packet != missing : missing < header->field_bits))
    break_off(packets);
  form_ = header->form;
  if (!is_in_step_ && !has_a_start) return;
  take(frame, std::exchange(is_in_step_, true) ? 0 : header->to_packet, header->field_bits, true,
       packets);
}

void BasebandDeframer::take(const std::uint8_t* frame, std::size_t first, std::size_t end, bool ok,
                            std::vector<std::uint8_t>& packets) {
  const std::size_t packet_bits = 8 * form_.bytes;
  const std::size_t crc_bits = form_.has_crc ? 8 : 0;
  while (first < end) {
    const std::size_t count = std::min(end - first, packet_bits + crc_bits - filled_);
    copy_bits(frame, kHeaderBits + first, count, packet_.data(), filled_);
    is_damaged_ |= !ok && filled_ < packet_bits && filled_ + count > crc_bits;
    is_crc_damaged_ |= !ok && filled_ + count > packet_bits;
    first += count;
    filled_ += count;
    if (filled_ != packet_bits + crc_bits) continue;
    if (form_.has_crc && !is_crc_damaged_)
      is_damaged_ |= crc8_of(std::span(packet_).subspan(1, form_.bytes)) != 0;
    write_packet(packets);
    filled_ = crc_bits;
  }
}

void BasebandDeframer::write_packet(std::vector<std::uint8_t>& packets) {
  constexpr std::array<std::uint8_t, 4> kNullHeader = {kSyncByte, 0x1F, 0xFF, 0x10};
  constexpr std::uint8_t kErrorFlag = 0x80;
  const std::size_t nulls = form_.has_null_count && !is_damaged_ ? packet_[form_.bytes - 1] : 0;
  for (std::size_t i = 0; i < nulls; ++i) {
    packets.insert(packets.end(), kNullHeader.begin(), kNullHeader.end());
    packets.insert(packets.end(), kPacketBytes - kNullHeader.size(), 0xFF);
  }
  const auto body = std::span(packet_).subspan(form_.has_crc ? 1 : 0, kPacketBytes - 1);
  if (is_damaged_) body[0] |= kErrorFlag;
  packets.push_back(kSyncByte);
  packets.insert(packets.end(), body.begin(), body.end());
  totals_.packets += 1 + nulls;
  totals_.damaged_packets += is_damaged_ ? 1 : 0;
  is_damaged_ = is_crc_damaged_ = false;
}

void BasebandDeframer::break_off(std::vector<std::uint8_t>& packets) {
  if (filled_ > (form_.has_crc ? 8 : 0)) {
    is_damaged_ |= filled_ < 8 * form_.bytes;
    std::ranges::fill(std::span(packet_).subspan(std::min(filled_ / 8, form_.bytes)), 0xFF);
    write_packet(packets);
  }
  filled_ = 0;
  is_in_step_ = is_damaged_ = is_crc_damaged_ = false;
}

// A recording ends anywhere, so the start of one more packet is no damage.
void BasebandDeframer::finish(std::vector<std::uint8_t>& packets) {
  if (filled_ < 8 * form_.bytes) filled_ = 0;
  break_off(packets);
}

void BasebandDeframer::count(StreamTotals& totals) const {
  totals.other_frames = totals_.other_frames;
  totals.packets = totals_.packets;
  totals.damaged_packets = totals_.damaged_packets;
}

}  // namespace parifold::dvb
