// The part of the plug-in that does not depend on OpenAirInterface's structs. Those change between
// releases, and their headers are written for C, so plugin.c copies their fields into these.
//
// Any thread may call any function. Each returns null after a success, and otherwise a message
// that is valid until the thread's next call.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// One transmission of a transport block, in the terms of TS 38.212 5.2.2 and 5.4.2.
struct OaiFormat {
  uint32_t tbs;
  uint32_t segments;
  uint32_t bg;
  uint32_t z;
  // The bits of a segment, which include its CRC and its fillers.
  uint32_t k;
  uint32_t fillers;
  uint32_t qm;
  uint32_t rv;
  // 0 means that the circular buffer has no limit.
  uint32_t tbs_lbrm;
};

struct OaiReceivedSegment {
  // The `e` LLRs in the order of sending. A positive LLR means 0.
  const int16_t* llrs;
  int e;
  // The host's HARQ memory: a sum for each of the 66 z or 50 z places of the circular buffer.
  int16_t* sums;
  // True if the sums belong to an older payload. The decoder then clears the sums and this flag.
  bool* is_stale;
  // Receives k / 8 bytes. They are zeros with a wrong CRC if the segment fails. They must be kept
  // until the next transmission, because they show which segments have passed.
  uint8_t* bits;
  // Receives the result.
  bool ok;
};

struct OaiReceivedBlock {
  struct OaiFormat format;
  int iterations;
  struct OaiReceivedSegment* segments;
  // The number of segments that had passed after the last transmission.
  uint32_t passed_before;
  // Receives the number that have passed now.
  uint32_t passed;
};

struct OaiSentSegment {
  // The packed bits, with their CRC. The fillers are not read.
  const uint8_t* bits;
  int e;
};

struct OaiSentBlock {
  struct OaiFormat format;
  const struct OaiSentSegment* segments;
  // Receives the sent bits of all the segments, without gaps. A byte's first bit is its lowest.
  uint8_t* output;
};

// Prepares the decoder, on the device that PARIFOLD_OAI_DEVICE names and with PARIFOLD_OAI_THREADS
// threads. A process may start several times. The decoder lasts until it has stopped as often.
const char* parifold_oai_start(void);
const char* parifold_oai_stop(void);

// Adds each segment's LLRs to its sums, and decodes the whole slot in one call of the decoder.
// An invalid block fails, and keeps its memory as it was. The other blocks are still decoded.
const char* parifold_oai_decode(struct OaiReceivedBlock* blocks, size_t count);

// Encodes, rate-matches and interleaves each block. An invalid block does not stop the others.
const char* parifold_oai_encode(const struct OaiSentBlock* blocks, size_t count);

#ifdef __cplusplus
}
#endif
