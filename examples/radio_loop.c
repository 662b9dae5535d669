/* A 5G NR receiver's loop: slots of random grants, with HARQ and four slots in flight.
 *
 * Usage: example_radio_loop [DEVICE [SLOTS [MICROSECONDS]]]
 * A slot comes every so many microseconds or, without them, as soon as there is room for it. */
#define _POSIX_C_SOURCE 200809L /* NOLINT: the C library reads it. */
#include <parifold/parifold.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { IN_FLIGHT = 4, USERS = 4, VERSIONS = 4, RECORDINGS = 200, MOST_TBS = 40000 };
static const uint32_t redundancy_versions[VERSIONS] = {0, 2, 3, 1};

/* A transport block, and what the air makes of each of its transmissions. */
typedef struct {
  parifold_grant grant;
  uint8_t payload[MOST_TBS / 8];
  int8_t* llrs[VERSIONS];
} Recording;

typedef struct {
  parifold_code* code;
  parifold_harq* harq;
  /* Null between blocks. */
  const Recording* recording;
  int transmissions;
  uint8_t bits[MOST_TBS];
  parifold_outcome outcome;
} HarqProcess;

typedef struct {
  HarqProcess processes[USERS];
  int users;
  parifold_ticket ticket;
  double start;
  double* latency;
} Slot;

static Recording recordings[RECORDINGS];
static long blocks_passed, blocks_wrong, blocks_lost, retransmissions;

static void check(parifold_status status) {
  if (status == PARIFOLD_OK) return;
  fprintf(stderr, "%s\n", parifold_last_error());
  exit(2);
}

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e6 * (double)now.tv_sec + 1e-3 * (double)now.tv_nsec;
}

static uint32_t random_below(uint32_t end) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(state >> 33) % end;
}

/* This stands in for the phones and the air. The noise has a deviation of 10, and a first
 * transmission is now and then too weak. */
static void record(Recording* recording, parifold_code* code) {
  static uint8_t sent[4 * MOST_TBS / 8];
  parifold_grant* const grant = &recording->grant;
  *grant = (parifold_grant){.size = sizeof *grant, .family = PARIFOLD_NR, .scrambled = true};
  grant->rnti = random_below(65536);
  grant->qm = 2 + 2 * random_below(4);
  grant->rate = 0.3 + 0.01 * random_below(55);
  /* Not every size divides among its code blocks. */
  do {
    grant->tbs = 8 * (5 + random_below(MOST_TBS / 8 - 4) / (1 + random_below(8)));
    grant->g = (uint32_t)((grant->tbs + 24) / grant->rate / grant->qm + 1) * grant->qm;
  } while (parifold_code_set_grant(code, grant) != PARIFOLD_OK);

  for (uint32_t i = 0; i < grant->tbs / 8; ++i) recording->payload[i] = (uint8_t)random_below(256);
  const int amplitude = (int)(2 + 18 * grant->rate) + (int)random_below(5);
  for (int version = 0; version < VERSIONS; ++version) {
    grant->rv = redundancy_versions[version];
    check(parifold_code_set_grant(code, grant));
    check(parifold_encode(code, 1, recording->payload, sent));
    int8_t* const llrs = recording->llrs[version] = malloc(grant->g);
    for (uint32_t i = 0; i < grant->g; ++i) {
      int value = (sent[i / 8] & 0x80 >> i % 8) != 0 ? -amplitude : amplitude;
      for (int term = 0; term < 10; ++term) value += (int)random_below(11) - 5;
      llrs[i] = (int8_t)value;
    }
  }
}

static void note_latency(void* context, parifold_status status) {
  const Slot* const slot = context;
  if (status == PARIFOLD_OK) *slot->latency = microseconds() - slot->start;
}

static void submit(parifold_decoder* decoder, Slot* slot) {
  parifold_input inputs[USERS];
  parifold_output outputs[USERS];
  parifold_job jobs[USERS];
  slot->start = microseconds();
  slot->users = 1 + (int)random_below(USERS);
  for (int i = 0; i < slot->users; ++i) {
    HarqProcess* const process = &slot->processes[i];
    if (process->recording == NULL) {
      process->recording = &recordings[random_below(RECORDINGS)];
      process->transmissions = 0;
      check(parifold_harq_clear(process->harq));
    }
    parifold_grant grant = process->recording->grant;
    grant.rv = redundancy_versions[process->transmissions];
    check(parifold_code_set_grant(process->code, &grant));
    inputs[i] = (parifold_input){.size = sizeof inputs[i],
                                 .frames = 1,
                                 .values = process->recording->llrs[process->transmissions++],
                                 .type = PARIFOLD_I8};
    outputs[i] = (parifold_output){.size = sizeof outputs[i],
                                   .bits = process->bits,
                                   .outcomes = &process->outcome,
                                   .unpacked = true};
    jobs[i] = (parifold_job){.size = sizeof jobs[i],
                             .code = process->code,
                             .input = &inputs[i],
                             .output = &outputs[i],
                             .harq = process->harq};
  }
  check(parifold_submit_jobs(decoder, jobs, (size_t)slot->users, NULL, note_latency, slot,
                             &slot->ticket));
}

static bool has_the_payload(const HarqProcess* process) {
  const Recording* const sent = process->recording;
  unsigned differences = 0;
  for (uint32_t i = 0; i < sent->grant.tbs; i += 8) {
    unsigned byte = 0;
    for (uint32_t bit = 0; bit < 8; ++bit) byte = 2 * byte + process->bits[i + bit];
    differences |= byte ^ sent->payload[i / 8];
  }
  return differences == 0;
}

static void collect(const parifold_decoder* decoder, Slot* slot) {
  check(parifold_wait(decoder, slot->ticket));
  for (int i = 0; i < slot->users; ++i) {
    HarqProcess* const process = &slot->processes[i];
    if (!process->outcome.ok && process->transmissions < VERSIONS) {
      ++retransmissions;
      continue;
    }
    ++*(!process->outcome.ok       ? &blocks_lost
        : has_the_payload(process) ? &blocks_passed
                                   : &blocks_wrong);
    process->recording = NULL;
  }
  slot->users = 0;
}

static int compare(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

int main(int count, char** arguments) {
  const long slot_count = count > 2 ? atol(arguments[2]) : 10000;
  const double period = count > 3 ? atof(arguments[3]) : 0;
  if (slot_count < 1) return 2;
  const parifold_job_limits limits = {.size = sizeof limits,
                                      .family = PARIFOLD_NR,
                                      .frames = USERS,
                                      .message_bits = (size_t)USERS * MOST_TBS,
                                      .sent_bits = (size_t)USERS * 4 * MOST_TBS};
  const parifold_decoder_options options = {
      .size = sizeof options, .device = count > 1 ? arguments[1] : "auto", .iterations = 10};
  parifold_decoder* decoder = NULL;
  check(parifold_decoder_create_for_jobs(&limits, &options, &decoder));

  static Slot slots[IN_FLIGHT];
  const parifold_grant any = {
      .size = sizeof any, .family = PARIFOLD_NR, .tbs = 24, .g = 96, .qm = 2, .bg = 2};
  for (int i = 0; i < IN_FLIGHT * USERS; ++i) {
    HarqProcess* const process = &slots[i / USERS].processes[i % USERS];
    check(parifold_code_from_grant(&any, &process->code));
    check(parifold_harq_create(&process->harq));
    check(parifold_decoder_reserve(decoder, process->harq, MOST_TBS));
  }
  for (int i = 0; i < RECORDINGS; ++i) record(&recordings[i], slots[0].processes[0].code);
  double* const latencies = calloc((size_t)slot_count, sizeof *latencies);

  puts("started");
  const double start = microseconds();
  for (long number = 0; number < slot_count + IN_FLIGHT; ++number) {
    Slot* const slot = &slots[number % IN_FLIGHT];
    collect(decoder, slot);
    if (number >= slot_count) continue;
    while (microseconds() < start + period * (double)number) {
    }
    slot->latency = &latencies[number];
    submit(decoder, slot);
  }
  const double each = (microseconds() - start) / (double)slot_count;
  puts("finished");

  qsort(latencies, (size_t)slot_count, sizeof *latencies, compare);
  printf("%ld slots on %s, one every %.0f us\n", slot_count, parifold_decoder_device(decoder),
         each);
  printf("%ld blocks passed, %ld were wrong and %ld lost, with %ld retransmissions\n",
         blocks_passed, blocks_wrong, blocks_lost, retransmissions);
  printf("latency: median %.0f us, 99.9th percentile %.0f us\n", latencies[slot_count / 2],
         latencies[slot_count * 999 / 1000]);

  free(latencies);
  for (int i = 0; i < RECORDINGS * VERSIONS; ++i) free(recordings[i / VERSIONS].llrs[i % VERSIONS]);
  for (int i = 0; i < IN_FLIGHT * USERS; ++i) {
    parifold_code_free(slots[i / USERS].processes[i % USERS].code);
    parifold_harq_free(slots[i / USERS].processes[i % USERS].harq);
  }
  parifold_decoder_free(decoder);
  return 0;
}
