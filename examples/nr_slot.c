/* A 5G NR slot with three users, decoded in one call. The last is too weak, and sends again. */
#include <parifold/parifold.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { USERS = 3, MOST_BITS = 40000 };

typedef struct {
  parifold_code* code;
  parifold_harq* harq;
  uint8_t payload[MOST_BITS / 8];
  int8_t llrs[MOST_BITS];
  uint8_t decoded[MOST_BITS / 8];
  parifold_outcome outcome;
  parifold_input input;
  parifold_output output;
} User;

static void check(parifold_status status) {
  if (status == PARIFOLD_OK) return;
  fprintf(stderr, "%s\n", parifold_last_error());
  exit(2);
}

static size_t size_of(const User* user, parifold_size which) {
  size_t size = 0;
  check(parifold_code_size(user->code, which, &size));
  return size;
}

/* This stands in for the user's phone and the air. The noise has a deviation of 10. */
static void transmit(User* user, int amplitude) {
  static uint8_t sent[MOST_BITS / 8];
  check(parifold_encode(user->code, 1, user->payload, sent));
  for (size_t i = 0, count = size_of(user, PARIFOLD_SIZE_SENT); i < count; ++i) {
    int value = (sent[i / 8] & 0x80 >> i % 8) != 0 ? -amplitude : amplitude;
    for (int term = 0; term < 10; ++term) value += rand() % 11 - 5;
    user->llrs[i] = (int8_t)value;
  }
}

static parifold_job job_for(User* user) {
  user->input = (parifold_input){
      .size = sizeof user->input, .frames = 1, .values = user->llrs, .type = PARIFOLD_I8};
  user->output = (parifold_output){
      .size = sizeof user->output, .bits = user->decoded, .outcomes = &user->outcome};
  return (parifold_job){.size = sizeof(parifold_job),
                        .code = user->code,
                        .input = &user->input,
                        .output = &user->output,
                        .harq = user->harq};
}

static void report(const User* user, int number) {
  const size_t bits = size_of(user, PARIFOLD_SIZE_K);
  const bool is_right = memcmp(user->decoded, user->payload, bits / 8) == 0;
  printf("user %d: %s, %s\n", number, user->outcome.ok ? "ACK" : "NACK",
         is_right ? "right" : "wrong");
}

int main(void) {
  static const char* const names[USERS] = {"nr:tbs=25104,rate=0.7,g=36000,qm=6",
                                           "nr:tbs=1032,rate=0.3,g=3456,qm=2",
                                           "nr:tbs=8456,rate=0.7,g=12000,qm=4"};
  static const int amplitudes[USERS] = {20, 12, 11};
  static User users[USERS];

  const parifold_job_limits limits = {.size = sizeof limits,
                                      .family = PARIFOLD_NR,
                                      .frames = USERS,
                                      .message_bits = 50000,
                                      .sent_bits = 100000};
  const parifold_decoder_options options = {.size = sizeof options, .iterations = 12};
  parifold_decoder* decoder = NULL;
  check(parifold_decoder_create_for_jobs(&limits, &options, &decoder));

  parifold_job jobs[USERS];
  for (int i = 0; i < USERS; ++i) {
    check(parifold_code_parse(names[i], NULL, &users[i].code));
    check(parifold_harq_create(&users[i].harq));
    for (size_t byte = 0; byte < sizeof users[i].payload; ++byte)
      users[i].payload[byte] = (uint8_t)rand();
    transmit(&users[i], amplitudes[i]);
    jobs[i] = job_for(&users[i]);
  }
  check(parifold_decode_jobs(decoder, jobs, USERS, NULL));
  for (int i = 0; i < USERS; ++i) report(&users[i], i);

  /* Another redundancy version, which the HARQ buffer adds to the first. */
  User* const weak = &users[USERS - 1];
  parifold_code_free(weak->code);
  check(parifold_code_parse("nr:tbs=8456,rate=0.7,g=12000,qm=4,rv=2", NULL, &weak->code));
  transmit(weak, amplitudes[USERS - 1]);
  jobs[0] = job_for(weak);
  check(parifold_decode_jobs(decoder, jobs, 1, NULL));
  report(weak, USERS - 1);

  for (int i = 0; i < USERS; ++i) {
    parifold_harq_free(users[i].harq);
    parifold_code_free(users[i].code);
  }
  parifold_decoder_free(decoder);
  return 0;
}
