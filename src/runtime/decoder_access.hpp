// What the library reaches of a `Decoder`, and its users do not.
#pragma once

#include "parifold/decoder.hpp"
#include "runtime/transfer/staging.hpp"

namespace parifold {

class Device;

struct DecoderAccess {
  // The first card; null on a CPU.
  static Device* gpu(const Decoder& decoder);
  // The kernel that a call of so many frames uses.
  static std::string kernel_for(const Decoder& decoder, std::size_t frames);
  // Whether the input's scale is taken as true, rather than fitted.
  static bool believes_scale(const Decoder& decoder, const Code& code, const DecodeInput& input);

  // These leave out the UnitRangeCheck, for a caller that makes the input itself, or that checks
  // the whole of it and then decodes it in parts. The first takes the decoder's own code too.
  static void decode_unchecked(Decoder& decoder, const Job& job, const CallOptions& call = {});
  static void decode_jobs_unchecked(Decoder& decoder, std::span<const Job> jobs,
                                    const CallOptions& call = {});
  // For a job whose syndromes only stand in for codewords, as its code needs no encoder that way.
  static void decode_simulated(Decoder& decoder, const Job& job);
  // For one GPU and host arrays. It calls `may_stop` now and then, which may throw to end the call.
  static void decode_stoppably(Decoder& decoder, const Job& job,
                               const std::function<void()>& may_stop);
  // That of a call with this number, which is 0 for none.
  static Ticket ticket(const Decoder& decoder, std::uint64_t number);
  // With a `supply`, which must stay until the call is done, the soft values are read from that.
  static Ticket submit_unchecked(Decoder& decoder, const Job& job, Callback callback = {},
                                 const FrameSupply* supply = nullptr);
  static Ticket submit_jobs_unchecked(Decoder& decoder, std::span<const Job> jobs);
};

}  // namespace parifold
