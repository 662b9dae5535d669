// For tests of the default decoders of all the standards' codes. The parameter is the device.
#pragma once

#include <algorithm>

#include "conformance/every_job_device.hpp"
#include "support/radio.hpp"

namespace parifold::test {

class EveryReceiver : public EveryJobDevice {
 protected:
  // How many frames come back right, and how many are ok.
  struct Tally {
    std::size_t right = 0;
    std::size_t ok = 0;
    std::size_t ok_and_wrong = 0;
  };

  static Tally tally(Decoder& subject, const Code& code, const DecodeInput& input,
                     const Bits& messages, HarqBuffer* harq = nullptr) {
    const std::size_t k = code.k();
    std::vector<Outcome> outcomes(messages.size() / k);
    std::vector<std::uint8_t> packed(outcomes.size() * packed_bytes(k));
    const Job job{code, input, {.bits = packed, .outcomes = outcomes}, harq};
    if (harq != nullptr) {
      subject.decode_jobs({&job, 1});
    } else {
      subject.decode(job.input, job.output);
    }
    const Bits bits = unpack(packed, k);
    Tally found;
    for (std::size_t frame = 0; frame < outcomes.size(); ++frame) {
      const bool right = std::equal(&bits[frame * k], &bits[frame * k] + k, &messages[frame * k]);
      found.right += right ? 1 : 0;
      found.ok += outcomes[frame].ok ? 1 : 0;
      found.ok_and_wrong += outcomes[frame].ok && !right ? 1 : 0;
    }
    return found;
  }

  static Tally tally(Decoder& subject, const DecodeInput& input, const Bits& messages) {
    return tally(subject, subject.code(), input, messages);
  }
};

}  // namespace parifold::test
