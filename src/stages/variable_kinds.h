// The kinds of a code block's variables. This one text serves the host, CUDA and OpenCL.
#ifndef PARIFOLD_VARIABLE_KINDS_H
#define PARIFOLD_VARIABLE_KINDS_H

#ifdef __cplusplus
#include "core/common_c.h"
#endif

COMMON_BEGIN

// While fillers go in, a turbo code's first encoder stays at zero, so its parity is known too.
COMMON bool is_known_by_fillers(bool is_turbo, uint first_filler, uint fillers, uint variable) {
  return is_turbo ? variable < 3 * fillers && variable % 3 != 2 : variable - first_filler < fillers;
}

#define MESSAGE_BIT 0
// A turbo code's first encoder gives other parity only after the place where a message changes.
#define FIRST_PARITY 1
// Any change of the message alters this parity widely.
#define SPREAD_PARITY 2
#define VARIABLE_KINDS 3

COMMON uint kind_of_variable(bool is_turbo, uint k, uint variable) {
  return is_turbo ? variable % 3 : variable < k ? MESSAGE_BIT : SPREAD_PARITY;
}

COMMON_END

#endif
