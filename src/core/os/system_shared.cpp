#include "core/os/system_shared.hpp"

#include <atomic>
#include <chrono>

namespace parifold {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Clock::time_point kNever = Clock::time_point::max();
std::atomic<Clock::time_point> first_interruption = kNever;
std::atomic<Reaction> current_reaction = Reaction::note;

}  // namespace

void set_reaction(Reaction reaction) { current_reaction = reaction; }

// `timeout` and launchers send their signal twice at once, so only a later one is fatal.
void note_interruption() {
  const auto now = Clock::now();
  auto first = kNever;
  if (!first_interruption.compare_exchange_strong(first, now) && now > first + 1s)
    end_as_interrupted();
}

bool was_interrupted() { return first_interruption.load() != kNever; }

void unwind_if_interrupted() {
  if (current_reaction == Reaction::unwind && was_interrupted()) throw Interrupted();
}

}  // namespace parifold
