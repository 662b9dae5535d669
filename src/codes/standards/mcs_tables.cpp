#include "codes/standards/mcs_tables.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace parifold {

McsTables::McsTables(std::string_view file) : names_(table_labels(file)) {
  constexpr std::size_t kIndices = 32;
  for (const std::string_view name : names_) {
    std::vector<McsEntry>& table = tables_.emplace_back();
    std::vector<McsEntry> reserved;
    for (const auto& row : table_numbers(file, name)) {
      for (std::size_t i = 0; i < row.size(); i += 2) {
        table.push_back({static_cast<std::uint32_t>(row[i]), row[i + 1]});
        if (reserved.empty() || reserved.back().qm != table.back().qm)
          reserved.push_back({table.back().qm, {}});
      }
    }
    // The last indices name each modulation once. Transform precoding always has four of them.
    if (table.size() + reserved.size() < kIndices) reserved.insert(reserved.begin(), reserved[0]);
    table.insert(table.end(), reserved.begin(), reserved.end());
  }
}

McsEntry McsTables::entry(const CodeNumbers& parameters) const {
  const std::string_view name = parameters.word("table").value_or(names_.front());
  const auto found = std::ranges::find(names_, name);
  if (found == names_.end())
    parameters.refuse_name("table must be one of {}, not '{}'", fmt::join(names_, ", "), name);
  if (parameters.has("qm")) parameters.refuse_name("mcs= gives qm, so leave out qm=");
  return tables_[found - names_.begin()].at(parameters.required("mcs", 0, 31));
}

}  // namespace parifold
