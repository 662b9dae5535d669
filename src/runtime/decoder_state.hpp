// What a Decoder holds, and the way of a call from it to the cards.
#pragma once

#include <atomic>
#include <functional>

#include "parifold/decoder.hpp"
#include "runtime/calls/call.hpp"
#include "runtime/calls/call_queue.hpp"
#include "runtime/placement.hpp"

namespace parifold {

// How a call came: as jobs, or as one that may be of the decoder's own plain matrix, or as such a
// one from a simulation.
enum class JobKinds : std::uint8_t { of_blocks, of_any_code, simulated };

struct Decoder::State {
  // Refuses a decoder that another thread is using, or that a fork has broken.
  class InUse {
   public:
    explicit InUse(State& state);
    InUse(const InUse&) = delete;
    InUse& operator=(const InUse&) = delete;
    ~InUse() { state_.is_in_use.clear(std::memory_order_release); }

   private:
    State& state_;
  };

  // `prepare` returns the kernel of the decoder's own code, or of its largest block.
  State(std::optional<Code> own_code, CodeKind kind, const DecoderOptions& options,
        const std::function<const ChosenKernel&(Placement&)>& prepare);
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State();

  bool relays() const;
  // A fork copies neither a driver's threads nor those that were in a call.
  bool is_stranded() const;
  bool has_lost_calls() const { return queue && !queue->is_idle() && queue->is_inherited(); }

  void check_unit_range(std::span<const Job> jobs, const CallOptions& call) const;
  Ticket submit(std::span<const Job> jobs, JobKinds kinds, const CallOptions& call,
                Callback callback, const FrameSupply* supply = nullptr);
  void decode(std::span<const Job> jobs, JobKinds kinds, const CallOptions& call,
              const std::function<void()>& may_stop = {});

  // None for a decoder of jobs.
  std::optional<Code> code;
  CodeKind kind;
  DecoderOptions options;
  const ChosenKernel* main = nullptr;
  ScaleNeeds needs;
  std::vector<std::unique_ptr<Placement>> cards;
  Device& device = *cards.front()->device;
  std::string device_name;
  CallChecker checker;

  SharedCall blocking_call;
  // Made by the first call that is submitted.
  std::shared_ptr<CallQueue> queue;
  std::size_t reserved_jobs = 1;
  std::size_t next_card = 0;

  std::int64_t process;
  std::atomic_flag is_in_use;

 private:
  CallQueue* own_queue();
  bool is_of_the_plain_matrix(const Job& job) const;
  void require_blocks(const Job& job) const;
  void fill(SharedCall& shared, std::span<const Job> jobs, JobKinds kinds, const CallOptions& call,
            const FrameSupply* supply = nullptr);
  Ticket post(std::span<const Job> jobs, JobKinds kinds, const CallOptions& call, Callback callback,
              const FrameSupply* supply = nullptr);
};

}  // namespace parifold
