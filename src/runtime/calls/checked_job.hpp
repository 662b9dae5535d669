#pragma once

#include <array>
#include <string_view>

#include "backends/kernel.hpp"
#include "plan/demapping.hpp"
#include "runtime/transfer/staging.hpp"

namespace parifold {

struct HarqState;

// ErrorModel::flips, which is null unless a job's bits are observables.
struct ObservableTable {
  const std::uint8_t* flips = nullptr;
  std::uint32_t faults = 0;
};

// A job that has been validated, or one card's share of it.
struct CheckedJob {
  // Its card chooses it. With a layout, it is a BlockKernel.
  Kernel* kernel = nullptr;
  // Null for a plain matrix.
  const FrameLayout* layout = nullptr;
  // It has the caller's pointers, and the strides of the kernels' form.
  Batch batch;
  HarqState* harq = nullptr;
  // As in CodeModel.
  std::string_view harq_key = {};
  // Where the batch's frames start in its arrays.
  std::size_t first_frame = 0;
  Conversion of_input = {};
  Conversion of_syndromes = {};
  Conversion of_bits = {};
  // Set if the input is symbols. The batch's `input` and `noise` then have those and their
  // variances, while its format is that of the LLRs which they give.
  std::optional<Constellation> constellation = {};
  common::DemapFacts of_symbols = {};
  bool has_osd = false;
  // Whether the input is the code's own, which never changes or moves.
  bool has_priors = false;
  ObservableTable observables = {};
  // In the order of Batch::for_each_array. The engine fills it in.
  std::array<Residence, Batch::kArrays> residences = {};

  // Whether a plain matrix needs a round's memory, for a stage before or after its kernel.
  bool needs_rounds() const { return constellation || has_osd || observables.flips != nullptr; }
  bool needs_conversion() const {
    return of_input.is_needed() || of_syndromes.is_needed() || of_bits.is_needed();
  }

  // Calls `visit(array, conversion, index)` on each array that `some` has, which is this job's
  // batch or a copy of it. The conversion is null if none is needed.
  template <class Visit>
  void for_each_array(Batch& some, Visit visit) const {
    std::size_t index = 0;
    some.for_each_array([&](auto& array) {
      const void* const which = &array;
      const Conversion* const conversion = which == &some.input       ? &of_input
                                           : which == &some.syndromes ? &of_syndromes
                                           : which == &some.bits      ? &of_bits
                                                                      : nullptr;
      if (array)
        visit(array, conversion != nullptr && conversion->is_needed() ? conversion : nullptr,
              index);
      ++index;
    });
  }
};

}  // namespace parifold
