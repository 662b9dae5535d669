// A plug-in for OpenAirInterface's simulators that gives each slot to both the host's library and
// ours. It ends the process if their sent bits or their HARQ sums differ in any redundancy version,
// with or without a limited buffer. At the end, it prints the median times of the calls.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "PHY/CODING/nrLDPC_coding/nrLDPC_coding_interface.h"

// NOLINTBEGIN(readability-identifier-naming)
nrLDPC_coding_init_t nrLDPC_coding_init;
nrLDPC_coding_shutdown_t nrLDPC_coding_shutdown;
nrLDPC_coding_decoder_t nrLDPC_coding_decoder;
nrLDPC_coding_encoder_t nrLDPC_coding_encoder;
// NOLINTEND(readability-identifier-naming)

enum { kHost, kOurs, kMostTimes = 4096, kMostSums = 68 * 384, kMostBytes = 8448 };

struct CallTimes {
  double microseconds[kMostTimes];
  int count;
};

static nrLDPC_coding_interface_t libraries[2];
static struct CallTimes decoding[2], encoding[2];
static int encodings_compared, sums_compared;

static void require(bool holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "compare: %s\n", what);
  abort();
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e6 * (double)time.tv_sec + 1e-3 * (double)time.tv_nsec;
}

static void record(struct CallTimes* times, double start) {
  if (times->count < kMostTimes) times->microseconds[times->count++] = now() - start;
}

static int ascending(const void* left, const void* right) {
  const double difference = *(const double*)left - *(const double*)right;
  return (difference > 0) - (difference < 0);
}

static double median(struct CallTimes* times) {
  qsort(times->microseconds, times->count, sizeof(double), ascending);
  return times->microseconds[times->count / 2];
}

static void print_summary(void) {
  printf("compare: %d encodings and %d HARQ buffers are equal\n", encodings_compared,
         sums_compared);
  printf("compare: decoding takes %.0f us in the host's library and %.0f us in ours\n",
         median(&decoding[kHost]), median(&decoding[kOurs]));
  printf("compare: encoding takes %.0f us in the host's library and %.0f us in ours\n",
         median(&encoding[kHost]), median(&encoding[kOurs]));
}

// A limit that leaves about 30 of the 66 block columns, or between 13 and 14 of the 50.
static uint32_t limit_for(uint32_t k, uint32_t segments) { return k * segments * 10 / 11; }

int32_t nrLDPC_coding_init(void) {
  const char* names[] = {"libldpc.so", "libldpc_parifold.so"};
  if (libraries[kHost].nrLDPC_coding_init == NULL) atexit(print_summary);
  for (int i = kHost; i <= kOurs; ++i) {
    void* handle = dlopen(names[i], RTLD_LAZY | RTLD_LOCAL);
    if (handle == NULL) require(false, dlerror());
    libraries[i].nrLDPC_coding_init = dlsym(handle, "nrLDPC_coding_init");
    libraries[i].nrLDPC_coding_shutdown = dlsym(handle, "nrLDPC_coding_shutdown");
    libraries[i].nrLDPC_coding_decoder = dlsym(handle, "nrLDPC_coding_decoder");
    libraries[i].nrLDPC_coding_encoder = dlsym(handle, "nrLDPC_coding_encoder");
    require(libraries[i].nrLDPC_coding_init() == 0, "a library did not start");
  }
  return 0;
}

int32_t nrLDPC_coding_shutdown(void) {
  return libraries[kHost].nrLDPC_coding_shutdown() | libraries[kOurs].nrLDPC_coding_shutdown();
}

int32_t nrLDPC_coding_encoder(nrLDPC_slot_encoding_parameters_t* slot) {
  require(slot->nb_TBs == 1, "a slot must have one transport block");
  nrLDPC_TB_encoding_parameters_t tb = slot->TBs[0];
  nrLDPC_slot_encoding_parameters_t copy = *slot;
  copy.TBs = &tb;
  // The host's encoder writes whole vectors.
  const size_t bytes = (tb.G / 512 + 2) * 64;
  uint8_t* outputs[] = {aligned_alloc(64, bytes), aligned_alloc(64, bytes)};
  // Each case comes three times, so that the median is not of a first call.
  for (int variant = 0; variant < 24; ++variant) {
    tb.rv_index = variant % 4;
    tb.tbslbrm = variant % 8 < 4 ? 0 : limit_for(tb.K, tb.C);
    for (int i = kHost; i <= kOurs; ++i) {
      tb.output = memset(outputs[i], 0, bytes);
      const double start = now();
      require(libraries[i].nrLDPC_coding_encoder(&copy) == 0, "an encoder failed");
      record(&encoding[i], start);
    }
    if (memcmp(outputs[kHost], outputs[kOurs], (tb.G + 7) / 8) != 0) {
      fprintf(stderr, "compare: rv %d, tbslbrm %u\n", tb.rv_index, tb.tbslbrm);
      require(false, "the sent bits differ");
    }
    encodings_compared += variant < 8;
  }
  free(outputs[kHost]);
  free(outputs[kOurs]);
  return libraries[kOurs].nrLDPC_coding_encoder(slot);
}

struct SegmentMemory {
  int16_t sums[kMostSums];
  uint8_t bits[kMostBytes];
  bool is_stale;
};

// Decodes the slot's LLRs as if they had this redundancy version and limit, in the given memory.
static void decode_copy(int library, const nrLDPC_slot_decoding_parameters_t* slot, int rv,
                        uint32_t limit, struct SegmentMemory* memory) {
  nrLDPC_TB_decoding_parameters_t tb = slot->TBs[0];
  nrLDPC_slot_decoding_parameters_t copy = *slot;
  nrLDPC_segment_decoding_parameters_t segments[tb.C];
  uint32_t passed = 0;
  decode_abort_t abort_flag;
  init_abort(&abort_flag);
  for (uint32_t r = 0; r < tb.C; ++r) {
    segments[r] = tb.segments[r];
    segments[r].d = memory[r].sums;
    segments[r].c = memory[r].bits;
    segments[r].d_to_be_cleared = &memory[r].is_stale;
  }
  copy.TBs = &tb;
  tb.segments = segments;
  tb.processedSegments = &passed;
  tb.abort_decode = &abort_flag;
  tb.rv_index = rv;
  tb.tbslbrm = limit;
  require(libraries[library].nrLDPC_coding_decoder(&copy) == 0, "a decoder failed");
}

static void compare_sums(const nrLDPC_slot_decoding_parameters_t* slot, uint32_t limit) {
  const uint32_t count = slot->TBs[0].C;
  struct SegmentMemory* memory = calloc(2 * count, sizeof *memory);
  for (int rv = 0; rv < 4; ++rv) {
    for (int i = kHost; i <= kOurs; ++i) decode_copy(i, slot, rv, limit, memory + i * count);
    for (uint32_t r = 0; r < count; ++r, ++sums_compared)
      require(memcmp(memory[r].sums, memory[count + r].sums, sizeof memory->sums) == 0,
              "the HARQ sums differ");
  }
  free(memory);
}

int32_t nrLDPC_coding_decoder(nrLDPC_slot_decoding_parameters_t* slot) {
  require(slot->nb_TBs == 1, "a slot must have one transport block");
  const nrLDPC_TB_decoding_parameters_t* tb = &slot->TBs[0];
  if (sums_compared == 0) {
    compare_sums(slot, 0);
    compare_sums(slot, limit_for(tb->K, tb->C));
  }
  struct SegmentMemory* memory = malloc(tb->C * sizeof *memory);
  for (int i = kHost; i <= kOurs; ++i) {
    for (uint32_t r = 0; r < tb->C; ++r) {
      memcpy(memory[r].sums, tb->segments[r].d, sizeof memory->sums);
      memory[r].is_stale = *tb->segments[r].d_to_be_cleared;
    }
    const double start = now();
    decode_copy(i, slot, tb->rv_index, tb->tbslbrm, memory);
    record(&decoding[i], start);
  }
  free(memory);
  return libraries[kOurs].nrLDPC_coding_decoder(slot);
}
