#include "io/frames/padded_stream.hpp"

#include <algorithm>

#include "core/bits.hpp"
#include "parifold/bits.hpp"

namespace parifold {
namespace {

std::size_t payload_bits_of(const CodeModel& code) {
  const std::size_t bits = code.message_positions().size() - length_of(code.message_crc());
  if (bits == 0) refuse("{}: the code has no message bits", code.name());
  return bits;
}

void drop_first(std::vector<std::uint8_t>& bytes, std::size_t count) {
  bytes.erase(bytes.begin(), bytes.begin() + static_cast<std::ptrdiff_t>(count));
}

}  // namespace

PaddingReader::PaddingReader(const std::string& path, const CodeModel& code)
    : file_(path), code_(code) {}

bool PaddingReader::read(std::uint8_t* message) {
  if (ended_) return false;
  const std::size_t wanted = payload_bits_of(code_);
  const std::size_t kept = bytes_.size();
  bytes_.resize(packed_bytes(used_ + wanted));
  bytes_.resize(kept + file_.read(std::as_writable_bytes(std::span(bytes_).subspan(kept))));
  const std::size_t bits = std::min(wanted, 8 * bytes_.size() - used_);

  std::fill_n(message, packed_bytes(code_.k()), 0);
  if (bits != 0) copy_bits(bytes_.data(), used_, bits, message, 0);
  ended_ = bits < wanted;
  if (ended_) set_bit(message, bits, true);
  code_.complete_message(message);
  drop_first(bytes_, (used_ + bits) / 8);
  used_ = (used_ + bits) % 8;
  return true;
}

UnpaddingWriter::UnpaddingWriter(OutputFile& file, const CodeModel& code)
    : file_(file), payload_bits_(payload_bits_of(code)) {}

void UnpaddingWriter::write_bytes(std::size_t count) {
  file_.write(std::as_bytes(std::span(held_).first(count)));
  drop_first(held_, count);
  held_bits_ -= 8 * count;
}

void UnpaddingWriter::write(const std::uint8_t* message) {
  write_bytes(held_bits_ / 8);
  held_.resize(packed_bytes(held_bits_ + payload_bits_));
  copy_bits(message, 0, payload_bits_, held_.data(), held_bits_);
  held_bits_ += payload_bits_;
}

void UnpaddingWriter::close(bool trusted) {
  std::size_t end = held_bits_;
  while (end != 0 && !get_bit(held_.data(), end - 1)) --end;
  if (trusted && end % 8 != 1)
    refuse(
        "{}: the last frame has no end mark; the input is cut short, or was not encoded with --pad",
        file_.name());
  write_bytes(end / 8);
  file_.close();
}

}  // namespace parifold
