/* A C program with an encoder of its own, linked against the drop-in library. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "turbo_rx_gpu.h"

enum { kBits = 1024, kF1 = 31, kF2 = 64, kValues = 3 * kBits + 12, kBlocks = 19, kRuined = 7 };

#define REQUIRE(condition)                                  \
  if (!(condition)) {                                       \
    fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
    exit(1);                                                \
  }

static void end_with_crc(unsigned char* bits, int crc_type) {
  static const unsigned polynomials[] = {0x1864CFB, 0x1800063, 0x11021, 0x19B};
  static const int lengths[] = {24, 24, 16, 8};
  const int length = lengths[crc_type];
  unsigned remainder = 0;
  for (int i = 0; i < kBits; ++i) {
    remainder = remainder << 1 | (i < kBits - length ? bits[i] : 0);
    if (remainder >> length) remainder ^= polynomials[crc_type];
  }
  for (int i = 0; i < length; ++i) bits[kBits - 1 - i] = remainder >> i & 1;
}

static short noisy(int bit, unsigned short* seed) {
  const double noise = sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed));
  return (short)(700 * ((bit ? 1 : -1) + 0.85 * noise));
}

static void transmit(const unsigned char* bits, short* y, unsigned short* seed) {
  for (int encoder = 0; encoder < 2; ++encoder) {
    int s1 = 0, s2 = 0, s3 = 0;
    for (int i = 0; i < kBits + 3; ++i) {
      const int x = i >= kBits ? s2 ^ s3 : bits[encoder ? (kF1 * i + kF2 * i * i) % kBits : i];
      const int a = x ^ s2 ^ s3;
      const int place = i < kBits ? 3 * i : 3 * kBits + 6 * encoder + 2 * (i - kBits);
      if (i >= kBits || encoder == 0) y[place] = noisy(x, seed);
      y[place + 1 + (i < kBits ? encoder : 0)] = noisy(a ^ s1 ^ s3, seed);
      s3 = s2;
      s2 = s1;
      s1 = a;
    }
  }
}

static void* check_crc_type(void* argument) {
  const unsigned char crc_type = *(unsigned char*)argument;
  unsigned short seed[3] = {1, 2, crc_type};
  unsigned char fillers[2] = {12, 8};
  unsigned char bits[kBlocks][kBits], bytes[kBlocks][kBits / 8], ret[kBlocks];
  short values[kBlocks][kValues];
  short* y[kBlocks];
  unsigned char* decoded[kBlocks];
  for (int j = 0; j < kBlocks; ++j) {
    /* With the other CRCs, data lies where the counts would put fillers. */
    const int zeros = crc_type == CRC24_A ? fillers[j != 0] : 0;
    for (int i = 0; i < kBits; ++i) bits[j][i] = i >= zeros && erand48(seed) < 0.5;
    end_with_crc(bits[j], crc_type);
    transmit(bits[j], y[j] = values[j], seed);
    decoded[j] = bytes[j];
  }
  memset(values[kRuined], 0, sizeof values[kRuined]);

  REQUIRE(phy_threegpplte_turbo_decoder_gpu(y, decoded, kBlocks, kBits, 0, 0, 8, crc_type, fillers,
                                            ret) == 5);
  for (int j = 0; j < kBlocks; ++j) {
    REQUIRE((ret[j] == 5) == (j == kRuined));
    for (int i = 0; i < kBits && j != kRuined; ++i)
      REQUIRE((bytes[j][i / 8] >> (7 - i % 8) & 1) == bits[j][i]);
  }
  REQUIRE(phy_threegpplte_turbo_decoder_gpu(y, decoded, kRuined, kBits, 0, 0, 8, crc_type, fillers,
                                            ret) < 5);
  REQUIRE(phy_threegpplte_turbo_decoder_gpu(y, decoded, 2, kBits + 1, 0, 0, 8, crc_type, fillers,
                                            ret) == 255);
  REQUIRE(ret[0] == 5 && ret[1] == 5);
  REQUIRE(phy_threegpplte_turbo_decoder_gpu(y, decoded, 2, kBits, 0, 0, 8, 4, fillers, ret) == 255);
  REQUIRE(phy_threegpplte_turbo_decoder_gpu(y, decoded, 2, kBits, 0, 0, 0, crc_type, fillers,
                                            ret) == 255);
  return NULL;
}

int main(void) {
  unsigned char crc_types[] = {CRC24_A, CRC24_B, CRC16, CRC8};
  pthread_t threads[4];
  init_alloc();
  for (int i = 0; i < 4; ++i)
    REQUIRE(pthread_create(&threads[i], NULL, check_crc_type, &crc_types[i]) == 0);
  for (int i = 0; i < 4; ++i) pthread_join(threads[i], NULL);
  free_ptr();
  check_crc_type(&crc_types[0]);
  puts("decoded");
  return 0;
}
