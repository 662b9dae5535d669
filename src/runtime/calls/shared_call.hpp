#pragma once

#include <span>
#include <vector>

#include "parifold/decoder.hpp"
#include "runtime/placement.hpp"

namespace parifold {

using Cards = std::span<const std::unique_ptr<Placement>>;

// The checked jobs of one call, shared out among a decoder's cards. It keeps its memory from one
// call to the next.
class SharedCall {
 public:
  void reserve(std::size_t cards, std::size_t jobs);

  void clear();
  // The frames of a job are split evenly, unless device memory, a stream or a HARQ buffer ties them
  // to a card. `turn` goes round the cards.
  void add(const Code& code, CheckedJob job, Cards cards, std::size_t& turn);
  // Comes after the last job. If it throws, no HARQ buffer has changed.
  void take_harq_buffers();
  // Makes others wait for the ticket before they use the buffers.
  void lend_harq_buffers(const Ticket& ticket);

  // Gives the engine of card `index` its share. `number` is as in `Engine::begin`.
  void begin_on(Placement& card, std::size_t index, std::uint64_t number);
  // After a failure, all HARQ buffers are as they were.
  void end(bool has_succeeded) noexcept;

 private:
  template <class Visit>
  void for_each_job_with_harq(Visit visit);

  std::vector<Code> codes_;
  std::vector<std::vector<CheckedJob>> shares_;
  // Among the calls of all decoders.
  std::uint64_t number_ = 0;
};

}  // namespace parifold
