// The LDPC code blocks of jobs.
#include <algorithm>
#include <bit>

#include "backends/cpu/cpu.hpp"
#include "backends/cpu/qc/qc_frames.hpp"
#include "backends/host/block_kernel.hpp"

namespace parifold::cpu {
namespace {

template <class T>
class QcBlockDecoder : public BlockDecoder {
 public:
  explicit QcBlockDecoder(const LdpcMethod& method) : method_(method) {}

  std::size_t capacity(const CodeBlock& block) const override {
    const std::size_t to_fill = frames_to_fill(block.ldpc->matrix(), frames_.kernels().lanes(),
                                               method_.rules_for(block.ldpc).early_stop);
    return std::min(
        {to_fill, kMostBlocksAtOnce, std::bit_floor(kMostBlockVariables / block.variables)});
  }

  void decode(std::span<BlockValues> blocks) override {
    const CodeBlock& kind = *blocks[0].block;
    const LdpcRules rules = method_.rules_for(kind.ldpc).limited_to(blocks[0].iterations);
    frames_.begin(kind.ldpc->matrix(), kind.ldpc->row_order(), rules, blocks.size());
    std::uint32_t by_checks = 0;
    bool soft = false;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      frames_.load(i, blocks[i].llrs, blocks[i].magnitude, nullptr);
      by_checks |= blocks[i].block->stopping_crc() == Crc::none ? 1U << i : 0;
      soft |= !blocks[i].posteriors.empty();
    }
    find_idle_rows(blocks, soft);
    frames_.start(idle_rows_);

    const auto try_to_retire = [&](std::size_t i, std::uint32_t unsatisfied,
                                   std::uint32_t iteration) {
      return retire(i, blocks[i], unsatisfied, iteration, iteration == rules.iterations);
    };
    frames_.decode(
        by_checks, kind.ldpc->core_rows(), soft ? kind.variables : kind.k,
        [](std::uint32_t /*iterations_done*/) {}, try_to_retire);
  }

 private:
  // A row whose own parity was never sent tells the others nothing. Only soft output needs it.
  void find_idle_rows(std::span<const BlockValues> blocks, bool soft) {
    const StandardLdpc& code = *blocks[0].block->ldpc;
    const QuasiCyclic& matrix = code.matrix();
    idle_rows_.assign(matrix.rows.size(), 0);
    for (std::size_t row = code.core_rows(); !soft && row < matrix.rows.size(); ++row) {
      const auto is_unsent = [&](const BlockValues& work) {
        std::uint32_t any = 0;
        for (const float llr :
             work.llrs.subspan(std::size_t{matrix.rows[row].back().column} * matrix.z, matrix.z))
          any |= std::bit_cast<std::uint32_t>(llr) << 1;
        return any == 0;
      };
      idle_rows_[row] = std::ranges::all_of(blocks, is_unsent) ? 1 : 0;
    }
  }

  // Returns false if the block is to go on.
  bool retire(std::size_t lane, BlockValues& work, std::uint32_t unsatisfied,
              std::uint32_t iteration, bool last) {
    const std::span<const T> posteriors = frames_.posteriors(lane);
    work.undecided = frames_.kernels().decide(posteriors.first(work.block->k), work.bits);
    const Verdict verdict = work.verdict(Verdict::by_checks(unsatisfied));
    if (!verdict.settled && !last) return false;
    work.outcome = verdict.outcome(iteration);
    for (std::size_t i = 0; i < work.posteriors.size(); ++i)
      work.posteriors[i] = frames_.soft_output(lane, posteriors[i], work.llrs[i]);
    return true;
  }

  LdpcMethod method_;
  QcFrames<T> frames_;
  std::vector<std::uint8_t> idle_rows_;
};

}  // namespace

std::unique_ptr<BlockKernel> make_qc_block_kernel(const KernelRequest& request) {
  const LdpcMethod method(request.plan.options);
  const auto make = [method]() -> std::unique_ptr<BlockDecoder> {
    if (method.rules_for(nullptr).check_rule != CheckRule::sum_product)
      return std::make_unique<QcBlockDecoder<std::int8_t>>(method);
    return std::make_unique<QcBlockDecoder<std::int16_t>>(method);
  };
  return make_host_block_kernel(request, make);
}

}  // namespace parifold::cpu
