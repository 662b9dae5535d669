// For tests of how a call reaches a decoder. The parameter is the device.
#pragma once

#include "conformance/every_job_device.hpp"

namespace parifold::test {

// Noisy frames, of which some fail, for one kind of kernel.
struct Workload {
  Workload(const char* name, std::size_t frames, double sigma, DecoderOptions options = {})
      : code(Code::parse(name)),
        options(std::move(options)),
        frames(frames),
        llrs(received(code, valid_messages(code, frames, 1), sigma, 2)) {}

  Code code;
  DecoderOptions options;
  std::size_t frames;
  std::vector<float> llrs;
};

// A call's outputs, in ordinary memory.
struct CallResult {
  explicit CallResult(const Workload& work)
      : bits(work.frames * packed_bytes(work.code.k())),
        outcomes(work.frames),
        soft(work.frames * work.code.n()) {}

  DecodeOutput output() { return {.bits = bits, .outcomes = outcomes, .soft = soft}; }
  friend bool operator==(const CallResult&, const CallResult&) = default;

  std::vector<std::uint8_t> bits;
  std::vector<Outcome> outcomes;
  std::vector<float> soft;
};

class EveryCaller : public EveryJobDevice {
 protected:
  // Each is large enough for several staging threads.
  static std::vector<Workload> every_kind_of_kernel() {
    std::vector<Workload> all = {
        {"wifi:n=648,rate=1/2", 301, 0.85},
        {"wifi:n=648,rate=1/2", 301, 0.85, {.iterations = 9, .schedule = Schedule::flooding}},
        {"nr-ldpc:bg=2,z=15,crc=16,e=301", 501, 0.85},
        {"lte:tbs=1000,g=2400,qm=2", 71, 1.0}};
    if (GetParam() == std::string("cuda"))
      all.push_back(
          {"wifi:n=648,rate=1/2", 301, 0.85, {.frames_in_flight = 16, .kernel = "streamed"}});
    return all;
  }

  static Decoder on_two_cards(const Code& code, DecoderOptions options = {}) {
    options.device = std::string(GetParam()) + "," + GetParam();
    return Decoder(code, options);
  }

  static CallResult result_of(Decoder& subject, const Workload& work, const DecodeInput& input,
                              const CallOptions& call = {}) {
    CallResult result(work);
    subject.decode(input, result.output(), call);
    return result;
  }

  template <class T>
  static Buffer copy_in(Memory memory, const Decoder& subject, const std::vector<T>& values) {
    Buffer buffer = subject.allocate(values.size() * sizeof(T), memory);
    buffer.write(std::as_bytes(std::span(values)));
    return buffer;
  }

  template <class T>
  static void copy_out(const Buffer& buffer, std::vector<T>& values) {
    buffer.read(std::as_writable_bytes(std::span(values)));
  }
};

}  // namespace parifold::test
