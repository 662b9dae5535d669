// Transport streams in BBFRAMEs: ETSI EN 302 307-1 5.1 and Annex D, and EN 302 755 5.1.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "codes/code_model.hpp"
#include "parifold/streams.hpp"

namespace parifold::dvb {

constexpr std::size_t kPacketBytes = 188;

// Refuses a code whose message is no BBFRAME.
void require_bbframes(const CodeModel& code);

// From packets to BBFRAMEs of `k` bits.
class BasebandFramer {
 public:
  BasebandFramer(std::size_t k, bool is_high_efficiency)
      : k_(k), is_high_efficiency_(is_high_efficiency) {}

  // Both append whole packed frames to `frames`.
  void add(std::span<const std::uint8_t> bytes, std::vector<std::uint8_t>& frames);
  void finish(std::vector<std::uint8_t>& frames);

 private:
  void write_frame(std::size_t field_bits, std::vector<std::uint8_t>& frames);

  std::size_t k_;
  bool is_high_efficiency_;
  // The bytes that were given, and the bits that were sent, in all.
  std::uint64_t taken_ = 0;
  std::uint64_t sent_ = 0;
  std::uint8_t crc_ = 0;
  // The bytes for the data fields, of which so many bits have gone.
  std::vector<std::uint8_t> waiting_;
  std::size_t used_ = 0;
};

// From BBFRAMEs to packets. A frame that failed still gives its packets, with their error flags
// set.
class BasebandDeframer {
 public:
  explicit BasebandDeframer(std::optional<std::uint8_t> stream_id) : stream_id_(stream_id) {}

  // These append whole packets to `packets`. `follows` says that no frame is missing before this
  // one.
  void add(const std::uint8_t* frame, std::size_t k, bool ok, bool follows,
           std::vector<std::uint8_t>& packets);
  void finish(std::vector<std::uint8_t>& packets);

  // Sets the counts that are its own.
  void count(StreamTotals& totals) const;

 private:
  // How a packet lies in the data field.
  struct PacketForm {
    bool has_crc = true;
    bool has_null_count = false;
    std::size_t bytes = kPacketBytes;

    friend bool operator==(const PacketForm&, const PacketForm&) = default;
  };
  struct BasebandHeader;

  static std::optional<BasebandHeader> read_header(const std::uint8_t* frame, std::size_t k);
  bool is_wanted(const BasebandHeader& header);
  void take(const std::uint8_t* frame, std::size_t first, std::size_t end, bool ok,
            std::vector<std::uint8_t>& packets);
  void write_packet(std::vector<std::uint8_t>& packets);
  // Ends the packet that is under way, as what follows does not belong to it.
  void break_off(std::vector<std::uint8_t>& packets);

  std::optional<std::uint8_t> stream_id_;
  PacketForm form_;
  bool is_in_step_ = false;
  // The last good frame's k and data field.
  std::size_t usual_k_ = 0;
  std::size_t usual_field_ = 0;
  // The packet so far. A whole one waits for its CRC, which is the next one's first byte.
  std::vector<std::uint8_t> packet_ = std::vector<std::uint8_t>(2 * kPacketBytes);
  std::size_t filled_ = 0;
  bool is_damaged_ = false;
  // Whether some of that CRC came from a frame that failed.
  bool is_crc_damaged_ = false;
  StreamTotals totals_;
};

}  // namespace parifold::dvb
