// When plan/ldpc/tie_break.hpp looks for a tie, and when it has found one.
#pragma once

#include "core/common_c.h"

COMMON_BEGIN

// In units of log2. A decision is turned to the first size, unless it has at least the second.
#define TURNED_SIZE 8.0f
#define SURE_SIZE 24.0f

// A frame with more is still on its way, or is lost whatever is guessed.
#define MOST_ODD_CHECKS 16

#define FIRST_TIE_SEARCH 48

// After 48, 64, 96, 128, 192 iterations and so on, as each search costs a pass over the checks.
COMMON bool is_due_for_a_tie_search(uint iterations) {
  return iterations >= FIRST_TIE_SEARCH && iterations / (iterations & (0 - iterations)) <= 3;
}

COMMON bool is_stuck(uint odd_checks) { return odd_checks != 0 && odd_checks <= MOST_ODD_CHECKS; }

COMMON_END
