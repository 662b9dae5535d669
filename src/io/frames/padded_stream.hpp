// A stream of bytes as messages. Its bits are followed by a 1, and by zeros to the end of that
// message. A message that ends in a CRC has that many fewer of them.
#pragma once

#include <cstdint>
#include <vector>

#include "codes/code_model.hpp"
#include "io/stream/input_file.hpp"
#include "io/stream/output_file.hpp"

namespace parifold {

class PaddingReader {
 public:
  PaddingReader(const std::string& path, const CodeModel& code);

  // Fills one packed message. Returns false after the last.
  bool read(std::uint8_t* message);

 private:
  InputFile file_;
  const CodeModel& code_;
  // What has been read, and how many of its bits are used up.
  std::vector<std::uint8_t> bytes_;
  std::size_t used_ = 0;
  bool ended_ = false;
};

class UnpaddingWriter {
 public:
  UnpaddingWriter(OutputFile& file, const CodeModel& code);

  // Any message may be the last, so each is held back until the next.
  void write(const std::uint8_t* message);
  // If the last message is `trusted`, it must end the stream properly.
  void close(bool trusted);

 private:
  void write_bytes(std::size_t count);

  OutputFile& file_;
  std::size_t payload_bits_;
  std::vector<std::uint8_t> held_;
  std::size_t held_bits_ = 0;
};

}  // namespace parifold
