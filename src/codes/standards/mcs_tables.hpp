// The tables of modulation and coding schemes of LTE and NR.
#pragma once

#include <optional>

#include "codes/code_name.hpp"
#include "codes/standards/tables.hpp"

namespace parifold {

struct McsEntry {
  std::uint32_t qm;
  // NR's rate times 2048, or LTE's index of the size. An index for retransmissions has none.
  std::optional<std::uint32_t> efficiency;
};

// The sections of one file. They are read once, so that a radio's grants allocate nothing.
class McsTables {
 public:
  explicit McsTables(std::string_view file);

  const std::vector<std::string_view>& names() const { return names_; }
  // That of `mcs` and `table`. The first table is the default.
  McsEntry entry(const CodeNumbers& parameters) const;

 private:
  std::vector<std::string_view> names_;
  std::vector<std::vector<McsEntry>> tables_;
};

}  // namespace parifold
