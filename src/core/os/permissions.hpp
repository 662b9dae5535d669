#pragma once

#include <cstdint>
#include <optional>

namespace parifold {

// Who may read some data, besides its owner. What is made from the data gets no more readers.
struct Readers {
  bool everyone = true;
  // Unless everyone may read: the one group that may, if any.
  std::optional<std::uint32_t> group = {};

  // Those who may read both.
  friend Readers operator&(const Readers& a, const Readers& b) {
    if (a.everyone || b.everyone) return a.everyone ? b : a;
    return {false, a.group == b.group ? a.group : std::nullopt};
  }
};

}  // namespace parifold
