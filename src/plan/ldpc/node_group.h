#pragma once

#include "core/common_c.h"

COMMON_BEGIN

// Up to kGroupSize nodes of one degree. Link j of member i is first_link + j * count + i, so that
// neighbouring lanes read neighbouring entries.
struct __attribute__((aligned(16))) NodeGroup {
  uint first_node;
  uint first_link;
  uint degree;
  uint count;
};

// Up to kGroupSize chains of one degree and length. Their checks are `length` consecutive groups,
// from `first` on. A check's last link is to the variable that it shares with the next check, and
// the link before to the one shared with the previous check. At a path's ends, these are plain
// links. In a star, they are to the leaf and the hub.
struct ChainGroup {
  struct NodeGroup first;
  uint length;
};

COMMON uint edge_in_chain(const struct ChainGroup group, uint check, uint j, uint member) {
  return group.first.first_link + (check * group.first.degree + j) * group.first.count + member;
}

COMMON_END
