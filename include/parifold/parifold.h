/* Parifold's C interface. It is C99, and follows the C++ one, whose headers say more.
 *
 * Every struct starts with its size, and zero is each other field's default:
 *
 *     parifold_decoder_options options = {.size = sizeof options, .iterations = 10};
 *
 * Later releases add fields only at the end, so a built program keeps working. A null pointer to
 * options gives the defaults. Nothing that a call is given needs to outlive it, but for the buffers
 * of a call that is submitted or on a stream. Each `free` takes null.
 *
 * Frames lie one after another. Bits are packed MSB first, and each frame is padded to a whole
 * byte. An LLR is ln(P(0) / P(1)): positive means 0. */
#ifndef PARIFOLD_PARIFOLD_H
#define PARIFOLD_PARIFOLD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, performance-enum-size, readability-identifier-naming) */

typedef enum {
  PARIFOLD_OK = 0,
  PARIFOLD_INPUT_ERROR = 1,  /* A bad argument, or a file that cannot be read or written. */
  PARIFOLD_DEVICE_ERROR = 2, /* A device that is absent, out of memory or failing. */
  PARIFOLD_OUT_OF_MEMORY = 3,
  PARIFOLD_OTHER_ERROR = 4
} parifold_status;

/* Why this thread's last failed call failed. It lasts until another fails. */
const char* parifold_last_error(void);
/* Such as "0.1.0". */
const char* parifold_version(void);

/* Codes. Threads may share one. */

typedef struct parifold_code parifold_code;

typedef enum {
  PARIFOLD_ORIENTATION_AUTO = 0,
  PARIFOLD_COLUMNS_FIRST = 1,
  PARIFOLD_ROWS_FIRST = 2
} parifold_orientation;

/* What a matrix cannot say. */
typedef struct {
  size_t size;
  /* These two are for a file. With `z`, it is a bare matrix of shifts. */
  parifold_orientation orientation;
  uint32_t z;
  /* Variables that are not sent. Shortened ones are always 0. */
  const uint32_t* punctured;
  size_t punctured_count;
  const uint32_t* shortened;
  size_t shortened_count;
  /* What a file of numbers is, such as "rows", where its content could mean two things. */
  const char* format;
  /* The variable that holds each message bit, if the sender's encoder lays them out otherwise. */
  const uint32_t* message_positions;
  size_t message_positions_count;
} parifold_code_options;

/* Takes a name, such as "lte-turbo:k=6144", or reads a matrix file. */
parifold_status parifold_code_parse(const char* name, const parifold_code_options* options,
                                    parifold_code** code);
/* Row i has its ones in columns[starts[i]] to columns[starts[i + 1] - 1], counted from 0. */
parifold_status parifold_code_from_rows(size_t rows, size_t variables, const uint32_t* starts,
                                        const uint32_t* columns,
                                        const parifold_code_options* options, parifold_code** code);

typedef enum { PARIFOLD_LTE = 0, PARIFOLD_NR = 1 } parifold_family;

/* A transport block as numbers. They mean what they do in an "lte:" or "nr:" name. */
typedef struct {
  size_t size;
  parifold_family family;
  uint32_t tbs;
  uint32_t g;
  uint32_t qm;
  uint32_t layers; /* 0 gives 1. */
  uint32_t rv;
  /* NR needs one of these two. */
  double rate;
  uint32_t bg;
  uint32_t buffer_limit; /* LTE's nir, or NR's tbs-lbrm. */
  bool scrambled;
  uint32_t rnti;
  uint32_t nid;      /* In LTE, the cell. */
  uint32_t subframe; /* Only LTE's scrambling uses it. */
  uint32_t q;
} parifold_grant;

parifold_status parifold_code_from_grant(const parifold_grant* grant, parifold_code** code);
/* Makes it that grant's code. No other thread may be using the handle. It allocates nothing if the
 * code came from a grant, and is in no call that is in flight. */
parifold_status parifold_code_set_grant(parifold_code* code, const parifold_grant* grant);

/* Brings a matrix to another rate: by puncturing to a higher one, and by shortening to a lower. */
typedef struct {
  size_t size;
  double rate;
  /* The positions follow from it. 0 gives the default, which is 1, unless `seed_is_zero`. */
  uint64_t seed;
  bool seed_is_zero;
  /* How many to puncture or shorten in all. The default is as few as the rate needs. */
  size_t positions;
} parifold_adaptation;

parifold_status parifold_code_adapt(const parifold_code* code,
                                    const parifold_adaptation* adaptation, parifold_code** adapted);
void parifold_code_free(parifold_code* code);

typedef enum {
  PARIFOLD_SIZE_N = 0,      /* Variables. */
  PARIFOLD_SIZE_K = 1,      /* Message bits. For a matrix, the first call works out the rank. */
  PARIFOLD_SIZE_M = 2,      /* Checks, and so the bits of a syndrome. */
  PARIFOLD_SIZE_SENT = 3,   /* Bits sent, and so the values of a frame of input. */
  PARIFOLD_SIZE_BLOCKS = 4, /* The code blocks of a transport block; otherwise 1. */
  PARIFOLD_SIZE_LEAKED = 5  /* The most that a syndrome tells of the sent bits. */
} parifold_size;

parifold_status parifold_code_size(const parifold_code* code, parifold_size which, size_t* size);

typedef enum {
  PARIFOLD_MESSAGE_POSITIONS = 0, /* Refused for a matrix that is too long to encode. */
  PARIFOLD_PUNCTURED_POSITIONS = 1,
  PARIFOLD_SHORTENED_POSITIONS = 2
} parifold_positions;

/* Variables, in rising order. `count` gets their number, and `positions` the first `room` of them;
 * with a `room` of 0, it may be null. */
parifold_status parifold_code_positions(const parifold_code* code, parifold_positions which,
                                        uint32_t* positions, size_t room, size_t* count);
/* 16 hex digits and a zero byte, which follow from the matrix. Empty for a turbo code. */
parifold_status parifold_code_fingerprint(const parifold_code* code, char fingerprint[17]);
/* As .alist, .qc, .mtx or .npz. */
parifold_status parifold_code_save(const parifold_code* code, const char* path);

/* For a call of a decoder or an encoder. */
typedef struct {
  size_t size;
  /* Runs on a `cudaStream_t`, and may return sooner than the results are ready. Every buffer must
   * then be in device memory. */
  bool on_stream;
  void* stream;
  /* The most for a frame, in place of the decoder's. */
  int32_t iterations;
} parifold_call_options;

/* Encoding. The first three work in host memory, in the caller's thread. */

/* Messages of k bits to the bits to send. */
parifold_status parifold_encode(const parifold_code* code, size_t frames, const uint8_t* messages,
                                uint8_t* sent);
/* Words of n bits to syndromes of m bits. */
parifold_status parifold_syndrome(const parifold_code* code, size_t frames, const uint8_t* words,
                                  uint8_t* syndromes);
/* The same for words of the sent bits, such as a key. Punctured ones get secret random values. */
parifold_status parifold_syndrome_from_sent(const parifold_code* code, size_t frames,
                                            const uint8_t* sent, uint8_t* syndromes);

/* An encoder uses all cores, or a GPU for frames in that one's memory. Threads may share one. */
typedef struct parifold_encoder parifold_encoder;

typedef enum {
  PARIFOLD_ENCODE = 0,
  PARIFOLD_SYNDROME = 1,
  PARIFOLD_SYNDROME_FROM_SENT = 2
} parifold_encoding;

/* `device` is "cuda[:N]" or "opencl[:N]", or null for the CPU alone. */
parifold_status parifold_encoder_create(const parifold_code* code, const char* device,
                                        parifold_encoder** encoder);
/* With `unpacked`, the input and the output have a byte for each bit. */
parifold_status parifold_encoder_run(const parifold_encoder* encoder, parifold_encoding encoding,
                                     size_t frames, const uint8_t* input, uint8_t* output,
                                     bool unpacked, const parifold_call_options* call);
void parifold_encoder_free(parifold_encoder* encoder);

/* HARQ: the earlier transmissions of an LTE or NR block. */

typedef struct parifold_harq parifold_harq;

parifold_status parifold_harq_create(parifold_harq** harq);
/* Makes it ready for new data, of any code. */
parifold_status parifold_harq_clear(parifold_harq* harq);
/* As an .npz file. Saving refuses to replace the file that was loaded if that has changed since. */
parifold_status parifold_harq_load(const char* path, parifold_harq** harq);
/* Other threads and processes then wait until the buffer is saved to the file, or freed. If there
   is no such file yet, the buffer is empty. */
parifold_status parifold_harq_load_locked(const char* path, parifold_harq** harq);
parifold_status parifold_harq_save(const parifold_harq* harq, const char* path);
void parifold_harq_free(parifold_harq* harq);

/* Decoders. One thread at a time may use one; separate ones run side by side. */

typedef struct parifold_decoder parifold_decoder;

typedef enum {
  PARIFOLD_ALGORITHM_AUTO = 0,
  PARIFOLD_SUM_PRODUCT = 1,
  PARIFOLD_MIN_SUM = 2,
  PARIFOLD_MAX_LOG_MAP = 3,
  PARIFOLD_LOG_MAP = 4,
  PARIFOLD_ADAPTIVE_MIN_SUM = 5
} parifold_algorithm;

typedef enum { PARIFOLD_LAYERED = 0, PARIFOLD_FLOODING = 1 } parifold_schedule;
typedef enum { PARIFOLD_PRECISION_AUTO = 0, PARIFOLD_PRECISION_F32 = 1 } parifold_precision;

typedef struct {
  size_t size;
  /* "auto", "reference", "cpu", "cuda[:N]" or "opencl[:N]", or a list of like cards such as
   * "cuda:0,cuda:1" or "cuda:all". A named device works or fails. */
  const char* device;
  int32_t iterations;
  int32_t threads;
  parifold_algorithm algorithm;
  parifold_schedule schedule;
  parifold_precision precision;
  /* Min-sum sends max(scale * least magnitude - offset, 0). With both 0, a standard's code has
   * tuned ones, and any other a scale of 0.75; plain min-sum is a scale of 1. For turbo, the scale
   * is that of the extrinsic LLRs. */
  float scale;
  float offset;
  bool no_early_stop;
  /* A frame of input, and of extrinsic output, has all n variables of a matrix. */
  bool input_all;
  size_t frames_in_flight;
} parifold_decoder_options;

/* The largest call that a decoder of jobs is made ready for. Each counts all the call's jobs. */
typedef struct {
  size_t size;
  parifold_family family;
  size_t frames;
  size_t message_bits;
  size_t sent_bits;
} parifold_job_limits;

parifold_status parifold_decoder_create(const parifold_code* code,
                                        const parifold_decoder_options* options,
                                        parifold_decoder** decoder);
/* It has no code of its own, and takes only jobs. */
parifold_status parifold_decoder_create_for_jobs(const parifold_job_limits* limits,
                                                 const parifold_decoder_options* options,
                                                 parifold_decoder** decoder);
/* Such as "cuda:0"; never "auto". It lasts as long as the decoder. Null for null. */
const char* parifold_decoder_device(const parifold_decoder* decoder);
/* If "auto" passed over a faster device, a message that says what it chose and why. Otherwise "",
 * as on a machine that has no GPU. It lasts as long as the decoder. Null for null. */
const char* parifold_decoder_device_warning(const parifold_decoder* decoder);
/* How many frames a call should have to keep the device busy. */
parifold_status parifold_decoder_batch_size(const parifold_decoder* decoder, size_t* frames);
/* Empties the buffer, and gives it the memory for any transport block of up to `message_bits`. */
parifold_status parifold_decoder_reserve(parifold_decoder* decoder, parifold_harq* harq,
                                         size_t message_bits);
/* Waits for the calls in flight. */
void parifold_decoder_free(parifold_decoder* decoder);

typedef enum {
  PARIFOLD_LLRS = 0,
  PARIFOLD_PROBABILITIES = 1, /* Of a 1. */
  PARIFOLD_SAMPLES = 2,       /* BPSK, +1 for 0, with noise of deviation `sigma`. */
  PARIFOLD_HARD_BITS = 3      /* Packed, each wrong with probability `crossover`. */
} parifold_input_kind;

typedef enum {
  PARIFOLD_F32 = 0,
  PARIFOLD_F16 = 1,
  PARIFOLD_I16 = 2,
  PARIFOLD_I8 = 3,
  /* These must be in host memory. */
  PARIFOLD_F64 = 4,
  PARIFOLD_I32 = 5,
  PARIFOLD_I64 = 6
} parifold_soft_type;

typedef struct {
  size_t size;
  size_t frames;
  /* One for each bit that is sent. */
  const void* values;
  parifold_input_kind kind;
  parifold_soft_type type;
  double sigma;
  double crossover;
  /* Multiplies LLRs or samples, which are then taken as true. Without it, the scale of integers is
   * fitted, and so is that of floats for a standard's default decoder. `auto_scale` fits it for any
   * decoder. */
  float scale;
  bool auto_scale;
  bool positive_is_one;
  /* m bits for each frame to decode toward. */
  const uint8_t* syndromes;
  /* If set, `values` is a single frame, which serves every syndrome. */
  bool shared_values;
  /* One for each frame, in place of `sigma` or `crossover`. */
  const float* sigmas;
  const float* crossovers;
  /* Hard bits and syndromes have a byte, 0 or 1, for each bit. */
  bool unpacked;
  /* For soft values in host memory that do not follow one another: how many values on the next
   * frame starts, and the next value. Give both or neither. */
  ptrdiff_t frame_stride;
  ptrdiff_t value_stride;
} parifold_input;

/* What became of one frame. This struct alone has no size, and never grows. */
typedef struct {
  /* The CRC holds or, if there is none, every check. */
  bool ok;
  uint32_t iterations;
  uint32_t unsatisfied;
  uint32_t nans;
} parifold_outcome;

typedef enum {
  PARIFOLD_SELECT_AUTO = 0,    /* The message; with syndromes, the codeword. */
  PARIFOLD_SELECT_MESSAGE = 1, /* k bits. Refused for a matrix that is too long to encode. */
  PARIFOLD_SELECT_CODEWORD = 2,
  PARIFOLD_SELECT_SENT = 3
} parifold_selection;

/* Each buffer is optional, and has room for the input's frames. */
typedef struct {
  size_t size;
  uint8_t* bits;
  parifold_selection selection;
  parifold_outcome* outcomes;
  /* Posterior LLRs of all n variables. */
  float* soft;
  /* Posterior less input LLRs, of the sent bits. */
  float* extrinsic;
  /* For an LTE or NR code, a byte of 1 or 0 for each code block. */
  uint8_t* blocks_ok;
  /* `bits` gets a byte, 0 or 1, for each bit. */
  bool unpacked;
} parifold_output;

/* A frame that does not converge is no error: see its outcome. On a GPU, each buffer may be in host
 * or device memory. */
parifold_status parifold_decode(parifold_decoder* decoder, const parifold_input* input,
                                const parifold_output* output, const parifold_call_options* call);

/* For input of which most frames fail. If the other sign, a fitted scale or the other order of a
 * turbo code's streams decodes the first few, the message says so. It also finds the wrong sign of
 * turbo blocks without a CRC, which may be ok with inverted bits. Otherwise it is "". It lasts
 * until the decoder explains again. A null code is the decoder's own. */
parifold_status parifold_explain_failures(parifold_decoder* decoder, const parifold_code* code,
                                          const parifold_input* input, const char** message);

/* One LTE or NR code's part in a call, such as a transport block of a slot. */
typedef struct {
  size_t size;
  const parifold_code* code;
  const parifold_input* input;
  const parifold_output* output;
  /* Optional. Each job of a call needs its own. */
  parifold_harq* harq;
  /* The most for a frame, in place of the call's or the decoder's. */
  int32_t iterations;
} parifold_job;

/* If a job is refused, none is decoded. After any error, no HARQ buffer has changed. */
parifold_status parifold_decode_jobs(parifold_decoder* decoder, const parifold_job* jobs,
                                     size_t count, const parifold_call_options* call);

/* Calls in flight. They end in their order, and a ninth waits for the first. */

/* A decoder numbers the calls that are submitted to it. 0 is none, and is done. */
typedef uint64_t parifold_ticket;

/* Runs in one of the decoder's threads when a call has ended. After a failure,
 * `parifold_last_error` says why. It must not use the decoder or a later call's HARQ buffers. */
typedef void (*parifold_callback)(void* context, parifold_status status);

/* These two check a call, and then return while it is in flight. Its buffers must stay until it is
 * done, and any use of its HARQ buffers waits for that. `callback` and `ticket` may be null. */
parifold_status parifold_submit(parifold_decoder* decoder, const parifold_input* input,
                                const parifold_output* output, const parifold_call_options* call,
                                parifold_callback callback, void* context, parifold_ticket* ticket);
parifold_status parifold_submit_jobs(parifold_decoder* decoder, const parifold_job* jobs,
                                     size_t count, const parifold_call_options* call,
                                     parifold_callback callback, void* context,
                                     parifold_ticket* ticket);
/* Any thread may call these two. The first never waits. The second returns the call's status. */
parifold_status parifold_poll(const parifold_decoder* decoder, parifold_ticket ticket, bool* done);
parifold_status parifold_wait(const parifold_decoder* decoder, parifold_ticket ticket);

/* Memory that suits a decoder's device. It may outlive the decoder. */

typedef struct parifold_buffer parifold_buffer;

/* On a CPU, both are ordinary memory. */
typedef enum {
  PARIFOLD_PINNED = 0,       /* Host memory that a GPU reaches at the link's full speed. */
  PARIFOLD_DEVICE_MEMORY = 1 /* The host reaches it only through `write` and `read`. */
} parifold_memory;

parifold_status parifold_buffer_create(const parifold_decoder* decoder, size_t bytes,
                                       parifold_memory memory, parifold_buffer** buffer);
/* Null for null. */
void* parifold_buffer_data(const parifold_buffer* buffer);
parifold_status parifold_buffer_write(parifold_buffer* buffer, const void* from, size_t bytes);
parifold_status parifold_buffer_read(const parifold_buffer* buffer, void* to, size_t bytes);
void parifold_buffer_free(parifold_buffer* buffer);

/* NOLINTEND(modernize-use-using, performance-enum-size, readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
