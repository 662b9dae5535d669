#include "runtime/calls/shared_call.hpp"

#include <atomic>
#include <bit>

#include "core/errors.hpp"
#include "runtime/harq/harq_state.hpp"

namespace parifold {
namespace {

std::atomic<std::uint64_t> calls_begun = 0;

// A bit for each card that can reach all the job's arrays.
std::uint64_t cards_for(CheckedJob& job, Cards cards) {
  std::uint64_t able = ~std::uint64_t{0} >> (64 - cards.size());
  job.for_each_array(job.batch, [&](const auto& array, const Conversion* how, std::size_t /*i*/) {
    if (how != nullptr && how->supply != nullptr) return;
    std::uint64_t holders = 0;
    for (std::size_t card = 0; card < cards.size(); ++card) {
      const ActiveDevice active(*cards[card]->device);
      if (cards[card]->device->residence_of(array.data) == Residence::device)
        holders |= std::uint64_t{1} << card;
    }
    if (holders != 0) able &= holders;
  });
  if (able == 0) refuse("the buffers of one job are on different cards");
  return able;
}

}  // namespace

void SharedCall::reserve(std::size_t cards, std::size_t jobs) {
  codes_.reserve(jobs);
  shares_.resize(cards);
  for (auto& share : shares_) share.reserve(jobs);
}

void SharedCall::clear() {
  codes_.clear();
  for (auto& share : shares_) share.clear();
}

void SharedCall::add(const Code& code, CheckedJob job, Cards cards, std::size_t& turn) {
  codes_.push_back(code);
  if (cards.size() == 1) {
    shares_.front().push_back(job);
    return;
  }
  std::uint64_t able = cards_for(job, cards);
  for (std::size_t card = 0; job.harq != nullptr && card < cards.size(); ++card) {
    const bool has_buffer = job.harq->resident && job.harq->resident->device == cards[card]->device;
    if (has_buffer && (able >> card & 1) != 0) able = std::uint64_t{1} << card;
  }
  const std::size_t frames = job.batch.frames;
  const std::size_t parts = job.harq != nullptr || job.batch.stream
                                ? 1
                                : std::min<std::size_t>(std::popcount(able), frames);
  for (std::size_t part = 0; part < parts; ++turn) {
    if ((able >> turn % cards.size() & 1) == 0) continue;
    job.first_frame = frames * part / parts;
    job.batch.frames = frames * ++part / parts - job.first_frame;
    shares_[turn % cards.size()].push_back(job);
  }
}

template <class Visit>
void SharedCall::for_each_job_with_harq(Visit visit) {
  for (const auto& share : shares_) {
    for (const CheckedJob& job : share) {
      if (job.harq != nullptr) visit(job);
    }
  }
}

void SharedCall::take_harq_buffers() {
  number_ = ++calls_begun;
  try {
    for_each_job_with_harq([&](const CheckedJob& job) { job.harq->begin_call(number_); });
  } catch (...) {
    end(false);
    throw;
  }
}

void SharedCall::lend_harq_buffers(const Ticket& ticket) {
  for_each_job_with_harq([&](const CheckedJob& job) { job.harq->in_flight = ticket; });
}

void SharedCall::begin_on(Placement& card, std::size_t index, std::uint64_t number) {
  for (CheckedJob& job : shares_[index]) {
    job.kernel = &card.kernel_for(job.layout);
    if (job.harq != nullptr) match_harq_scale(job, *card.device);
  }
  card.engine().begin(shares_[index], number);
}

void SharedCall::end(bool has_succeeded) noexcept {
  for_each_job_with_harq([&](const CheckedJob& job) {
    if (has_succeeded) {
      job.harq->key = job.harq_key;
    } else if (job.harq->call == number_) {
      job.harq->undo_call();
    }
  });
  clear();
}

}  // namespace parifold
