#include "slot.h"

#include <array>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <string_view>

#include "parifold/error.hpp"
#include "slot_decoder.hpp"
#include "slot_encoder.hpp"

namespace parifold::oai {
namespace {

// Calls of the decoder take turns, as each has the whole device. The encoder has its own lock, so
// that a transmitter never waits for a receiver.
struct SlotCoders {
  std::mutex decoding;
  std::unique_ptr<SlotDecoder> decoder;
  int starts = 0;
  std::mutex encoding;
  SlotEncoder encoder;
};

// They are never destroyed, because the host may exit while one of its threads is in a call.
SlotCoders& coders() {
  static SlotCoders& coders = *new SlotCoders;
  return coders;
}

// Returns the message of what `work` throws, or null. It must work when memory has run out.
template <class Work>
const char* error_of(Work work) noexcept {
  thread_local std::array<char, 512> message;
  try {
    work();
    return nullptr;
  } catch (const std::exception& error) {
    std::snprintf(message.data(), message.size(), "%s", error.what());
    return message.data();
  } catch (...) {
    return "an exception of an unknown type was thrown";
  }
}

// Calls `work` for every block, and returns a message about the first that it refuses.
template <class Work>
std::string for_each_block(std::size_t count, Work work) {
  std::string first;
  for (std::size_t i = 0; i < count; ++i) {
    try {
      work(i);
    } catch (const InputError& error) {
      if (first.empty()) first = "transport block " + std::to_string(i) + ": " + error.what();
    }
  }
  return first;
}

DecoderOptions options_from_environment() {
  DecoderOptions options;
  if (const char* const device = std::getenv("PARIFOLD_OAI_DEVICE")) options.device = device;
  if (const char* const threads = std::getenv("PARIFOLD_OAI_THREADS")) {
    const char* const end = threads + std::string_view(threads).size();
    const auto result = std::from_chars(threads, end, options.threads);
    if (result.ec != std::errc() || result.ptr != end || options.threads < 0)
      throw InputError(std::string("PARIFOLD_OAI_THREADS must be a number from 0 up, not '") +
                       threads + "'");
  }
  return options;
}

void require_start(const SlotCoders& all) {
  if (!all.decoder) throw InputError("the library has not been initialised, or has been shut down");
}

void decode_slot(std::span<OaiReceivedBlock> blocks) {
  // Whatever goes wrong below, no result of an earlier call may be left standing.
  for (OaiReceivedBlock& block : blocks) {
    block.passed = 0;
    for (std::uint32_t i = 0; block.segments != nullptr && i < block.format.segments; ++i)
      block.segments[i].ok = false;
  }

  SlotCoders& all = coders();
  const std::lock_guard lock(all.decoding);
  require_start(all);
  all.decoder->begin();
  const std::string refusal =
      for_each_block(blocks.size(), [&](std::size_t i) { all.decoder->add(blocks[i]); });
  all.decoder->finish();
  if (!refusal.empty()) throw InputError(refusal);
}

}  // namespace
}  // namespace parifold::oai

const char* parifold_oai_start() {
  using namespace parifold::oai;
  return error_of([] {
    SlotCoders& all = coders();
    const std::lock_guard lock(all.decoding);
    if (all.starts == 0) all.decoder = std::make_unique<SlotDecoder>(options_from_environment());
    ++all.starts;
  });
}

const char* parifold_oai_stop() {
  using namespace parifold::oai;
  return error_of([] {
    SlotCoders& all = coders();
    const std::lock_guard lock(all.decoding);
    require_start(all);
    if (--all.starts == 0) all.decoder.reset();
  });
}

const char* parifold_oai_decode(OaiReceivedBlock* blocks, size_t count) {
  using namespace parifold::oai;
  return error_of([&] { decode_slot({blocks, count}); });
}

const char* parifold_oai_encode(const OaiSentBlock* blocks, size_t count) {
  using namespace parifold::oai;
  return error_of([&] {
    SlotCoders& all = coders();
    const std::lock_guard lock(all.encoding);
    const std::string refusal =
        for_each_block(count, [&](std::size_t i) { all.encoder.encode(blocks[i]); });
    if (!refusal.empty()) throw parifold::InputError(refusal);
  });
}
