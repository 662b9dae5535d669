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

COMMON_END
