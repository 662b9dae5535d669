// Decodes a block's BCH code, whose verdict is then the block's.
#pragma once

#include "codes/outer/bch_math.h"
#include "stages/block.h"

COMMON_BEGIN

struct OuterCodeRoom {
  struct BchLocator locator;
  uint found;
  uint wrong[BCH_MOST_ERRORS];
};

// Chien's search, over the bits from `first` to `end` of a word of `k`.
COMMON void find_wrong_bits(GLOBAL const struct BchTables* bch, uint k, uint first, uint end,
                            LOCAL struct OuterCodeRoom* room) {
  const struct BchLocator locator = room->locator;
  const uint order = bch->order;
  uint exponents[BCH_MOST_ERRORS + 1] = {0};
  for (uint i = 1; i <= locator.degree; ++i)
    exponents[i] = (bch->logarithms[locator.coefficients[i]] + i * (order + 1 + first - k)) % order;
  for (uint bit = first; bit < end; ++bit) {
    uint value = 1;
    for (uint i = 1; i <= locator.degree; ++i) {
      if (locator.coefficients[i] != 0) value ^= bch->powers[exponents[i]];
      exponents[i] += exponents[i] + i < order ? i : i - order;
    }
    if (value == 0) room->wrong[atomic_add(&room->found, 1)] = bit;
  }
}

COMMON void apply_outer_code(const struct Block* block, LOCAL struct OuterCodeRoom* room) {
  GLOBAL const struct BchTables* const bch =
      (GLOBAL const struct BchTables*)code_table(block, block->code->bch_at);
  GLOBAL struct BlockState* const state = block->state;
  const uint k = block->is.workspaces.k;
  if (is_first_in_group()) {
    room->locator = locator_of(bch, bch_remainder(bch, block->bits, k));
    room->found = 0;
  }
  wait_for_group();
  // Undecided bits read as zeros, which are a codeword.
  const uint degree = room->locator.degree;
  const bool is_within_reach = degree <= bch->t && state->undecided <= bch->t;
  const uint first = block->is.first_content;
  if (is_within_reach && degree != 0)
    find_wrong_bits(bch, k, first + start_of_share(get_local_id(0), k - first),
                    first + start_of_share(get_local_id(0) + 1, k - first), room);
  wait_for_group();
  if (!is_first_in_group()) return;
  const bool holds = is_within_reach && room->found == degree;
  for (uint i = 0; holds && i < degree; ++i)
    block->bits[room->wrong[i] / 8] ^= 0x80U >> room->wrong[i] % 8;
  state->unsatisfied = holds ? 0 : max(state->unsatisfied, 1U);
}

COMMON_END
