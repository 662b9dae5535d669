// One host thread's OSD of a frame, through all its passes.
#pragma once

#include <functional>

#include "backends/osd/osd_search.hpp"
#include "plan/relay/check_lists.hpp"

namespace parifold {

// What all threads read. The plan must outlive it.
struct HostOsdTables {
  HostOsdTables(const LdpcPlan& plan, std::uint32_t order);
  HostOsdTables(const HostOsdTables&) = delete;
  HostOsdTables& operator=(const HostOsdTables&) = delete;
  ~HostOsdTables() = default;

  CheckLists checks;
  SparseMatrix columns;
  common::OsdTables view;
};

class HostOsd {
 public:
  // Tests a word, which has a byte for each variable, by a CRC or an outer code.
  struct WordTest {
    std::function<bool(std::span<const std::uint8_t>)> passes = {};
    // A wrong word passes with the chance 2^-bits.
    std::uint32_t bits = 0;
  };
  enum class Finding : std::uint8_t { none, unconfirmed, confirmed };

  explicit HostOsd(const HostOsdTables& tables);

  // The batch is in host memory. Unless the finding is `none`, `word` then has the result.
  Finding decode(const Batch& batch, std::size_t frame, const WordTest& test);
  std::span<const std::uint8_t> word() const { return word_; }
  // Replaces the outputs of a plain matrix's frame, if there is a word for it.
  void decode_and_store(const Batch& batch, std::size_t frame);

 private:
  const common::OsdTables& tables_;
  OsdSearch search_;
  std::vector<float> values_;
  common::OsdFrame frame_;
  common::Fit fit_{};
  std::vector<std::uint8_t> word_;
  std::vector<std::uint8_t> tried_;
};

}  // namespace parifold
