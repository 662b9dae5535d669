// With hard input, two words that are close together can be equally likely. The decisions then
// circle between them for ever, although either would be right half the time. So a long frame that
// is stuck on a few odd checks has one decision turned: the weakest in its first odd check. That is
// a guess, so the frame's bits are written but it is not ok.
#pragma once

#include "plan/ldpc/ldpc_types.hpp"
#include "plan/ldpc/tie_search.h"

namespace parifold {

// What a frame's searches for a tie have found.
struct TieWatch {
  bool was_stuck = false;
  bool has_guessed = false;

  // Returns whether to turn a decision. A frame that is about to finish has few odd checks too, but
  // not at two searches in a row.
  PARIFOLD_PORTABLE bool note(std::uint32_t odd_checks) {
    const bool was = was_stuck;
    was_stuck = common::is_stuck(odd_checks);
    return was && was_stuck;
  }
};

PARIFOLD_PORTABLE inline bool is_time_to_seek_ties(const LdpcRules& rules,
                                                   std::uint32_t iterations) {
  return rules.breaks_ties && iterations < rules.iterations &&
         common::is_due_for_a_tie_search(iterations);
}

// One check of one frame. `posterior_at(edge)` is in units of log2.
template <class PosteriorAt>
struct CheckOfFrame {
  NodeGroup group;
  std::uint32_t member;
  PosteriorAt posterior_at;

  PARIFOLD_PORTABLE std::uint32_t edge(std::uint32_t j) const {
    return group.first_link + j * group.count + member;
  }

  PARIFOLD_PORTABLE bool is_odd(bool syndrome) const {
    for (std::uint32_t j = 0; j < group.degree; ++j)
      syndrome = syndrome != (posterior_at(edge(j)) < 0);
    return syndrome;
  }

  // Calls `add(edge, change)` at most once. An undecided variable is never guessed.
  template <class Add>
  PARIFOLD_PORTABLE void turn_the_weakest(Add add) const {
    std::uint32_t weakest = 0;
    float least = SURE_SIZE;
    for (std::uint32_t j = 0; j < group.degree; ++j) {
      const float size = std::fabs(posterior_at(edge(j)));
      if (size < least) weakest = edge(j);
      if (size < least) least = size;
    }
    if (least == 0 || least == SURE_SIZE) return;
    add(weakest, posterior_at(weakest) < 0 ? least + TURNED_SIZE : -least - TURNED_SIZE);
  }
};

}  // namespace parifold
