// The stages of a round that are the same for every family.
//
// OpenCL 1.2 keeps no pointers in memory, so a kernel cannot follow the round's tables. Instead the
// host goes through them, and launches for each run of like blocks in each job.
#pragma once

#include "backends/gpu/crc_weights.hpp"
#include "backends/opencl/device/function.hpp"

namespace parifold::opencl {

class BlockKernel : public RoundKernel {
 public:
  void form_ctas(std::span<BlockGroup> /*groups*/, Round& /*round*/) const final {}
  void launch(Queue queue, const Round& round, const RoundOnHost& tables) final;

 protected:
  // Launches a function that starts with BLOCK_PARAMETERS, with a work-group for each block of a
  // run.
  class RunLauncher {
   public:
    RunLauncher(Queue queue, const RoundJob& job, const JobFacts& facts, const BlockRun& run,
                const BlockGroup& group, const BlockSeries& first)
        : queue_(queue), job_(job), facts_(facts), run_(run), group_(group), first_(first) {}

    const BlockGroup& group() const { return group_; }
    bool needs_evidence() const { return first_.needs_evidence; }
    bool may_repeat() const { return job_.harq.passed != nullptr && !job_.harq.fresh; }
    bool needs_variables() const { return group_.soft || job_.unpacked; }

    template <class... Arguments>
    void operator()(Function& function, const Arguments&... arguments) const {
      function.launch(queue_, job_.batch.frames * run_.blocks, kBlockItems, job_.batch, facts_,
                      run_, group_.workspaces, job_.harq.soft, first_.places.table, arguments...);
    }

   private:
    Queue queue_;
    const RoundJob& job_;
    const JobFacts& facts_;
    const BlockRun& run_;
    const BlockGroup& group_;
    const BlockSeries& first_;
  };

  static constexpr std::size_t kBlockItems = 128;

  BlockKernel(Device& device, bool is_turbo);

  // `tables` are the family's own, in host memory.
  static BlockGroup group_with(const void* tables, const CodeBlock& block, bool soft);
  Workspaces workspaces_of(const BlockGroup& group) const;

  virtual void decode(Queue queue, const BlockGroup& group) = 0;
  // What the family does between the iterations and the joining of blocks.
  virtual void finish(const RunLauncher& launch) = 0;

  Device& device_;
  Allocations memory_;
  CrcWeights crc_weights_{memory_};

 private:
  JobFacts facts_of(const RoundJob& job, const RoundOnHost& tables) const;
  // Each stage finds the runs anew, as a call may not allocate a list of them.
  template <class Visit>
  void for_each_run(Queue queue, const RoundJob& job, const RoundOnHost& tables, Visit visit) const;

  bool is_turbo_;
  const void* crc_powers_;
  QueueScratch tallies_;
  cl_program program_;
  Function fill_workspaces_{device_, program_, "fill_workspaces"};
  Function join_blocks_{device_, program_, "join_blocks"};
  Function end_frames_{device_, program_, "end_frames"};
  Function remember_blocks_{device_, program_, "remember_blocks"};
};

}  // namespace parifold::opencl
