// The four functions that OpenAirInterface loads. This is the only file that sees its structs.
#include <stdio.h>

#include "PHY/CODING/nrLDPC_coding/nrLDPC_coding_interface.h"
#include "slot.h"

// The compiler checks the definitions against the host's own types.
// NOLINTBEGIN(readability-identifier-naming)
nrLDPC_coding_init_t nrLDPC_coding_init;
nrLDPC_coding_shutdown_t nrLDPC_coding_shutdown;
nrLDPC_coding_decoder_t nrLDPC_coding_decoder;
nrLDPC_coding_encoder_t nrLDPC_coding_encoder;
// NOLINTEND(readability-identifier-naming)

// The host's structs for decoding and encoding give these fields the same names.
#define FORMAT_OF(tb)    \
  {.tbs = (tb)->A,       \
   .segments = (tb)->C,  \
   .bg = (tb)->BG,       \
   .z = (tb)->Z,         \
   .k = (tb)->K,         \
   .fillers = (tb)->F,   \
   .qm = (tb)->Qm,       \
   .rv = (tb)->rv_index, \
   .tbs_lbrm = (tb)->tbslbrm}

static int32_t status_of(const char* function, const char* error) {
  if (error == NULL) return 0;
  fprintf(stderr, "parifold: %s: %s\n", function, error);
  return -1;
}

int32_t nrLDPC_coding_init(void) { return status_of(__func__, parifold_oai_start()); }

int32_t nrLDPC_coding_shutdown(void) { return status_of(__func__, parifold_oai_stop()); }

static void describe_received(const nrLDPC_TB_decoding_parameters_t* tb,
                              struct OaiReceivedBlock* block, struct OaiReceivedSegment* segments) {
  *block = (struct OaiReceivedBlock){.format = FORMAT_OF(tb),
                                     .iterations = tb->max_ldpc_iterations,
                                     .segments = segments,
                                     .passed_before = *tb->processedSegments};
  for (uint32_t r = 0; r < tb->C; ++r) {
    const nrLDPC_segment_decoding_parameters_t* from = &tb->segments[r];
    segments[r] = (struct OaiReceivedSegment){.llrs = from->llr,
                                              .e = from->E,
                                              .sums = from->d,
                                              .is_stale = from->d_to_be_cleared,
                                              .bits = from->c};
  }
}

static void report(const struct OaiReceivedBlock* block, nrLDPC_TB_decoding_parameters_t* tb) {
  for (uint32_t r = 0; r < tb->C; ++r) tb->segments[r].decodeSuccess = block->segments[r].ok;
  *tb->processedSegments = block->passed;
  // The host's own decoder raises this flag for a failed block, and its callers may read it.
  if (block->passed < tb->C && tb->abort_decode != NULL) set_abort(tb->abort_decode, true);
}

int32_t nrLDPC_coding_decoder(nrLDPC_slot_decoding_parameters_t* slot) {
  size_t total = 0;
  for (int i = 0; i < slot->nb_TBs; ++i) total += slot->TBs[i].C;
  if (total == 0) return 0;
  // The host has larger arrays of the same lengths on this stack.
  struct OaiReceivedBlock blocks[slot->nb_TBs];
  struct OaiReceivedSegment segments[total];
  size_t first = 0;
  for (int i = 0; i < slot->nb_TBs; first += slot->TBs[i++].C)
    describe_received(&slot->TBs[i], &blocks[i], &segments[first]);

  // The segments are decoded together, so the first one's timer gets the whole slot's time.
  time_stats_t* timer = slot->TBs[0].C > 0 ? &slot->TBs[0].segments[0].ts_ldpc_decode : NULL;
  if (timer != NULL) start_meas(timer);
  const char* error = parifold_oai_decode(blocks, (size_t)slot->nb_TBs);
  if (timer != NULL) stop_meas(timer);

  for (int i = 0; i < slot->nb_TBs; ++i) report(&blocks[i], &slot->TBs[i]);
  return status_of(__func__, error);
}

int32_t nrLDPC_coding_encoder(nrLDPC_slot_encoding_parameters_t* slot) {
  size_t total = 0;
  for (int i = 0; i < slot->nb_TBs; ++i) total += slot->TBs[i].C;
  if (total == 0) return 0;
  struct OaiSentBlock blocks[slot->nb_TBs];
  struct OaiSentSegment segments[total];
  struct OaiSentSegment* next = segments;
  for (int i = 0; i < slot->nb_TBs; ++i) {
    const nrLDPC_TB_encoding_parameters_t* tb = &slot->TBs[i];
    blocks[i] =
        (struct OaiSentBlock){.format = FORMAT_OF(tb), .segments = next, .output = tb->output};
    for (uint32_t r = 0; r < tb->C; ++r)
      *next++ = (struct OaiSentSegment){.bits = tb->segments[r].c, .e = tb->segments[r].E};
  }

  time_stats_t* timer = slot->TBs[0].C > 0 ? &slot->TBs[0].segments[0].ts_ldpc_encode : NULL;
  if (timer != NULL) start_meas(timer);
  const char* error = parifold_oai_encode(blocks, (size_t)slot->nb_TBs);
  if (timer != NULL) stop_meas(timer);
  return status_of(__func__, error);
}
