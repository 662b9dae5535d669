/// \file
/// Parifold's C99 interface. It mirrors the C++ interface, whose headers give more detail.
///
/// Each struct starts with its own size, and zero is the default of every other field:
///
///     parifold_decoder_options options = {.size = sizeof options, .iterations = 10};
///
/// Later releases add fields only at the end of a struct, so a compiled program keeps working. A
/// null pointer to options selects the defaults.
///
/// A function that creates a handle stores it through its last argument, or stores null if it
/// fails. The caller must release the handle with the matching `free` function. Every `free`
/// function accepts null. Arguments need not outlive a function call, except for the buffers of a
/// call that is submitted or that runs on a stream.
///
/// Frames are stored one after another. Bits are packed most significant bit first, and each frame
/// is padded to a whole byte. A log-likelihood ratio (LLR) is ln(P(0) / P(1)), so a positive LLR
/// means 0.
#ifndef PARIFOLD_PARIFOLD_H
#define PARIFOLD_PARIFOLD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, performance-enum-size, readability-identifier-naming) */

/// The result of a function. After a failure, `parifold_last_error` gives the reason.
typedef enum {
  PARIFOLD_OK = 0,             ///< The function succeeded.
  PARIFOLD_INPUT_ERROR = 1,    ///< An argument is invalid, or a file cannot be read or written.
  PARIFOLD_DEVICE_ERROR = 2,   ///< A device is absent, out of memory or failing.
  PARIFOLD_OUT_OF_MEMORY = 3,  ///< The host is out of memory.
  PARIFOLD_OTHER_ERROR = 4     ///< The function failed for another reason.
} parifold_status;

/// Returns the message of the calling thread's most recent failure. The library owns the string,
/// and overwrites it at the thread's next failure.
const char* parifold_last_error(void);
/// Returns the library's version, such as "0.1.0".
const char* parifold_version(void);

// Codes

/// An LDPC code or a turbo code. Threads may share a code.
typedef struct parifold_code parifold_code;

/// Says whether a matrix file lists its columns or its rows first.
typedef enum {
  /// Detects the orientation, and rejects a file that could be read either way.
  PARIFOLD_ORIENTATION_AUTO = 0,
  /// An alist file lists its columns first. Any other file of a binary matrix holds the transpose.
  PARIFOLD_COLUMNS_FIRST = 1,
  /// The file lists its rows first.
  PARIFOLD_ROWS_FIRST = 2
} parifold_orientation;

/// Options for building a code. They supply what the matrix does not record.
typedef struct {
  size_t size;  ///< Set this to the `sizeof` of the struct.
  /// Whether the file lists its columns or its rows first. This applies only to a file.
  parifold_orientation orientation;
  /// The size of the circulants, for a file that holds only a matrix of shifts.
  uint32_t z;
  /// Variables that are not sent.
  const uint32_t* punctured;
  /// The length of `punctured`.
  size_t punctured_count;
  /// Variables that are always 0 and are not sent.
  const uint32_t* shortened;
  /// The length of `shortened`.
  size_t shortened_count;
  /// The file's format, such as "rows". It is needed only if the numbers in the file could be read
  /// in two ways. docs/reference/matrix-files.md lists the formats.
  const char* format;
  /// The variable that holds each message bit. Set this if the sender's encoder places the message
  /// differently from Parifold's encoder.
  const uint32_t* message_positions;
  /// The length of `message_positions`.
  size_t message_positions_count;
  /// The randomizer of a CCSDS code: "255", "131071" or "tc".
  const char* randomizer;
} parifold_code_options;

/// Creates a code from a name, such as "lte-turbo:k=6144", or from the path of a matrix file.
parifold_status parifold_code_parse(const char* name, const parifold_code_options* options,
                                    parifold_code** code);
/// Creates a code from a parity-check matrix in compressed sparse row form.
///
/// `starts` has `rows + 1` entries. Row i has its ones in the columns from `columns[starts[i]]` to
/// `columns[starts[i + 1] - 1]`. Indices start at 0. The options must not set `orientation`, `z` or
/// `format`.
parifold_status parifold_code_from_rows(size_t rows, size_t variables, const uint32_t* starts,
                                        const uint32_t* columns,
                                        const parifold_code_options* options, parifold_code** code);

/// A family of codes that one call of `parifold_decode_jobs` can mix.
typedef enum {
  PARIFOLD_LTE = 0,  ///< The codes named `lte:` and `lte-turbo:`.
  PARIFOLD_NR = 1    ///< The codes named `nr:` and `nr-ldpc:`.
} parifold_family;

/// The numbers that describe one transmission of an LTE or NR transport block.
///
/// The fields mean the same as the parameters of an `lte:` or `nr:` name. See docs/codes/lte.md and
/// docs/codes/nr.md.
typedef struct {
  size_t size;             ///< Set this to the `sizeof` of the struct.
  parifold_family family;  ///< The standard that the block follows.
  uint32_t tbs;            ///< The transport block size: the number of payload bits.
  uint32_t g;              ///< The number of bits sent.
  uint32_t qm;             ///< The number of bits in a modulation symbol.
  uint32_t layers;         ///< The number of transmission layers. 0 means 1.
  uint32_t rv;             ///< The redundancy version, from 0 to 3.
  double rate;             ///< The target code rate. NR needs either `rate` or `bg`.
  uint32_t bg;             ///< NR's base graph, 1 or 2. 0 chooses it from `rate`.
  uint32_t buffer_limit;   ///< `nir` in LTE, or `tbs-lbrm` in NR. 0 means no limit.
  bool scrambled;          ///< Whether the sent bits are scrambled.
  uint32_t rnti;           ///< The radio network temporary identifier, for scrambling.
  uint32_t nid;            ///< The scrambling identity: `nid` in NR, or `cell` in LTE.
  uint32_t subframe;       ///< The subframe number. Only LTE's scrambling uses it.
  uint32_t q;              ///< The codeword's number for scrambling, 0 or 1.
  /// The name of the table for `mcs`. Null means "qam64" in NR, and "downlink" in LTE.
  const char* table;
  /// The number of physical resource blocks. Unless this is 0, `mcs` gives `qm`. It then also gives
  /// `tbs`, and NR's `g` and `rate`, where those are 0.
  uint32_t prbs;
  uint32_t mcs;       ///< The index of the modulation and coding scheme.
  uint32_t symbols;   ///< With `prbs`, NR's OFDM symbols. 0 means 14.
  uint32_t dmrs;      ///< With `prbs`, NR's reference signals in a resource block. 0 means 12.
  uint32_t overhead;  ///< With `prbs`, NR's other resource elements without data in a block.
  uint32_t groups;    ///< NR's code block groups, up to 8. 0 means that every block is sent.
  uint32_t cbgti;     ///< A 1 for each group that is sent. The first group's bit is the highest.
  uint32_t flushes;   ///< 1 drops the earlier transmissions of the blocks that are sent.
} parifold_grant;

/// Creates the code of an LTE or NR transport block.
parifold_status parifold_code_from_grant(const parifold_grant* grant, parifold_code** code);
/// Replaces `code` with the code of `grant`. No other thread may be using the handle. The function
/// allocates no memory if `code` came from a grant and is not used by a call in flight.
parifold_status parifold_code_set_grant(parifold_code* code, const parifold_grant* grant);

/// A change of rate for `parifold_code_adapt`. Puncturing raises the rate, and shortening lowers
/// it.
typedef struct {
  size_t size;  ///< Set this to the `sizeof` of the struct.
  /// The new rate, which must be above 0 and below 1.
  double rate;
  /// The seed that chooses the punctured and shortened variables. 0 selects the default seed, 1.
  uint64_t seed;
  /// Selects the seed 0 instead of the default. `seed` must then be 0.
  bool seed_is_zero;
  /// The total number of variables to puncture or shorten. The default is the fewest that reach the
  /// rate.
  size_t positions;
} parifold_adaptation;

/// Creates a copy of `code` that is punctured or shortened to another rate. `code` must be defined
/// by a matrix alone, and must not be adapted or shortened already.
parifold_status parifold_code_adapt(const parifold_code* code,
                                    const parifold_adaptation* adaptation, parifold_code** adapted);
/// Creates a `long:` code of about the highest rate that rarely loses a frame on a channel. One of
/// `qber` and `snr` must be 0. `n` is the approximate number of variables, and 0 means 1,048,576.
parifold_status parifold_code_for_channel(double qber, double snr, size_t n, parifold_code** code);
/// Frees a code. Decoders and encoders keep their own copies, and remain usable.
void parifold_code_free(parifold_code* code);

/// The sizes that `parifold_code_size` can report for one frame.
typedef enum {
  /// The number of variables, including punctured and shortened variables.
  PARIFOLD_SIZE_N = 0,
  /// The number of message bits. For a matrix, the first request computes the rank.
  PARIFOLD_SIZE_K = 1,
  /// The number of checks, which is also the number of bits in a syndrome.
  PARIFOLD_SIZE_M = 2,
  /// The number of sent bits, which is also the number of values in a frame of input.
  PARIFOLD_SIZE_SENT = 3,
  /// The number of code blocks in a transport block, or 1 for any other code.
  PARIFOLD_SIZE_BLOCKS = 4,
  /// The most bits of information that one syndrome reveals about the sent bits.
  PARIFOLD_SIZE_LEAKED = 5,
  /// The number of a detector error model's observables, or 0 for any other code.
  PARIFOLD_SIZE_OBSERVABLES = 6
} parifold_size;

/// Stores one of the code's sizes in `*size`.
parifold_status parifold_code_size(const parifold_code* code, parifold_size which, size_t* size);

/// The lists of variables that `parifold_code_positions` can report.
typedef enum {
  /// The variable that holds each message bit. The request fails for a matrix of more than 65,536
  /// variables, which is too long to encode.
  PARIFOLD_MESSAGE_POSITIONS = 0,
  /// The variables that are not sent, and whose values are unknown.
  PARIFOLD_PUNCTURED_POSITIONS = 1,
  /// The variables that are not sent because they are always 0.
  PARIFOLD_SHORTENED_POSITIONS = 2
} parifold_positions;

/// Stores the length of a list of variables in `*count`, and up to `room` of its entries in
/// `positions`. If `room` is 0, `positions` may be null.
///
/// The entries are in increasing order, unless message positions were chosen in another order.
parifold_status parifold_code_positions(const parifold_code* code, parifold_positions which,
                                        uint32_t* positions, size_t room, size_t* count);
/// Writes a hash of the code's matrix as 16 hexadecimal digits and a terminating zero byte. For a
/// turbo code, writes an empty string.
parifold_status parifold_code_fingerprint(const parifold_code* code, char fingerprint[17]);
/// Writes the code's matrix to a file whose name ends in `.alist`, `.qc`, `.mtx` or `.npz`.
parifold_status parifold_code_save(const parifold_code* code, const char* path);

// Constellations

/// The points of a modulation, with a mean energy of 1. Threads may share a constellation.
typedef struct parifold_constellation parifold_constellation;

/// Creates a built-in constellation, such as "qpsk", "64qam" or "16apsk-3/4".
parifold_status parifold_constellation_named(const char* name,
                                             parifold_constellation** constellation);
/// Creates a constellation from `count` points in the order of their labels. Each point is two
/// floats, I and then Q. The points are scaled to a mean energy of 1.
parifold_status parifold_constellation_from_points(const float* points, size_t count,
                                                   parifold_constellation** constellation);
/// Frees a constellation. Calls in flight and streams keep their own copies.
void parifold_constellation_free(parifold_constellation* constellation);
/// Stores the number of symbols in a frame in `*symbols`. A null `modulation` means the code's own.
parifold_status parifold_code_symbols(const parifold_code* code,
                                      const parifold_constellation* modulation, size_t* symbols);

/// Options for a single call of a decoder or an encoder.
typedef struct {
  size_t size;  ///< Set this to the `sizeof` of the struct.
  /// Makes the call run on `stream`. Every buffer must then be in device memory. The call may
  /// return before the results are ready.
  bool on_stream;
  /// A `cudaStream_t`. It must be null unless `on_stream` is set.
  void* stream;
  /// The iteration limit for this call's frames. A nonzero value overrides the decoder's limit.
  int32_t iterations;
} parifold_call_options;

// Encoding

/// Encodes each message of k bits into the bits to send. The function takes packed bits in host
/// memory, and runs in the calling thread.
parifold_status parifold_encode(const parifold_code* code, size_t frames, const uint8_t* messages,
                                uint8_t* sent);
/// Computes the m-bit syndrome of each word of n bits. The function takes packed bits in host
/// memory, and runs in the calling thread.
parifold_status parifold_syndrome(const parifold_code* code, size_t frames, const uint8_t* words,
                                  uint8_t* syndromes);
/// Works like `parifold_syndrome`, but each word holds only the sent bits, as a key does. Punctured
/// variables get secret random bits.
parifold_status parifold_syndrome_from_sent(const parifold_code* code, size_t frames,
                                            const uint8_t* sent, uint8_t* syndromes);

/// An encoder for one code. It encodes frames in host memory on all CPU cores, and frames in its
/// GPU's memory on that GPU. Threads may share an encoder.
typedef struct parifold_encoder parifold_encoder;

/// The operation that `parifold_encoder_run` performs.
typedef enum {
  PARIFOLD_ENCODE = 0,             ///< Encodes messages, like `parifold_encode`.
  PARIFOLD_SYNDROME = 1,           ///< Computes the syndromes of words of n bits.
  PARIFOLD_SYNDROME_FROM_SENT = 2  ///< Computes the syndromes of words of sent bits.
} parifold_encoding;

/// Creates an encoder. `device` is "cuda[:N]" or "opencl[:N]", or null to use only the CPU.
parifold_status parifold_encoder_create(const parifold_code* code, const char* device,
                                        parifold_encoder** encoder);
/// Encodes `frames` frames, or computes their syndromes. If `unpacked` is true, the input and the
/// output have one byte for each bit.
parifold_status parifold_encoder_run(const parifold_encoder* encoder, parifold_encoding encoding,
                                     size_t frames, const uint8_t* input, uint8_t* output,
                                     bool unpacked, const parifold_call_options* call);
/// Encodes `frames` messages, and maps them to symbols of two floats each, I and then Q. A null
/// `modulation` means the code's own. If `unpacked` is true, the messages have a byte for each bit.
parifold_status parifold_encode_symbols(const parifold_encoder* encoder,
                                        const parifold_constellation* modulation, size_t frames,
                                        const uint8_t* messages, float* symbols, bool unpacked,
                                        const parifold_call_options* call);
/// Frees an encoder.
void parifold_encoder_free(parifold_encoder* encoder);

// HARQ buffers

/// A buffer for hybrid automatic repeat request (HARQ). It holds the earlier transmissions of an
/// LTE or NR block. See docs/how-to/harq.md.
typedef struct parifold_harq parifold_harq;

/// Creates an empty HARQ buffer.
parifold_status parifold_harq_create(parifold_harq** harq);
/// Discards the stored transmissions, so that the buffer can take new data of any code.
parifold_status parifold_harq_clear(parifold_harq* harq);
/// Creates a HARQ buffer from an `.npz` file that `parifold_harq_save` wrote.
parifold_status parifold_harq_load(const char* path, parifold_harq** harq);
/// Locks a file and creates a HARQ buffer from it. Other threads and processes wait until the
/// buffer is saved to the file, or is freed. If the file does not exist yet, the buffer is empty.
parifold_status parifold_harq_load_locked(const char* path, parifold_harq** harq);
/// Writes the buffer to an `.npz` file. The function fails if the buffer was loaded from this file
/// and the file has changed since.
parifold_status parifold_harq_save(const parifold_harq* harq, const char* path);
/// Frees a HARQ buffer, after waiting for any call in flight that uses it.
void parifold_harq_free(parifold_harq* harq);

// Decoding

/// A decoder. Only one thread at a time may use a decoder. Separate decoders can run concurrently.
typedef struct parifold_decoder parifold_decoder;

/// The decoding algorithm.
typedef enum {
  PARIFOLD_ALGORITHM_AUTO = 0,    ///< The code's default algorithm.
  PARIFOLD_SUM_PRODUCT = 1,       ///< Belief propagation, for LDPC codes.
  PARIFOLD_MIN_SUM = 2,           ///< Min-sum with a scale and an offset, for LDPC codes.
  PARIFOLD_MAX_LOG_MAP = 3,       ///< Max-log-MAP, the default for LTE's turbo code.
  PARIFOLD_LOG_MAP = 4,           ///< Log-MAP, the default for the CCSDS turbo code.
  PARIFOLD_ADAPTIVE_MIN_SUM = 5,  ///< Adaptive min-sum, the default for standard LDPC codes.
  PARIFOLD_RELAY = 6              ///< Relay-BP, the default for a detector error model.
} parifold_algorithm;

/// Ordered-statistics decoding (OSD) of the LDPC frames that fail.
typedef enum {
  PARIFOLD_NO_OSD = 0,  ///< None, but for a detector error model's default decoder.
  PARIFOLD_OSD_0 = 1,   ///< OSD of order 0.
  PARIFOLD_OSD_1 = 2,   ///< OSD of order 1.
  PARIFOLD_OSD_2 = 3    ///< OSD of order 2.
} parifold_osd;

/// The order in which an LDPC decoder updates its messages.
typedef enum {
  PARIFOLD_LAYERED =
      0,  ///< Checks are updated in turn, and each uses the results of earlier checks.
  PARIFOLD_FLOODING = 1  ///< All checks use the previous iteration's results.
} parifold_schedule;
/// The precision of a decoder's arithmetic.
typedef enum {
  PARIFOLD_PRECISION_AUTO = 0,  ///< A kernel may use fewer than 32 bits.
  PARIFOLD_PRECISION_F32 = 1    ///< The kernel uses 32-bit floating point, for exact soft output.
} parifold_precision;

/// The options of a decoder. See also docs/reference/options.md.
typedef struct {
  size_t size;  ///< Set this to the `sizeof` of the struct.
  /// The device: "auto", "reference", "cpu", "cuda[:N]" or "opencl[:N]". Null means "auto".
  ///
  /// If a named device does not work, the decoder fails rather than choose another. To split each
  /// call among GPUs of the same model, list them, as in "cuda:0,cuda:1" or "cuda:all".
  const char* device;
  /// The iteration limit for a frame. 0 selects the code's default.
  int32_t iterations;
  /// The number of threads that decode on a CPU, or that copy arrays to and from a GPU. 0 means one
  /// thread for each core.
  int32_t threads;
  /// The decoding algorithm.
  parifold_algorithm algorithm;
  /// The order in which an LDPC decoder updates its messages.
  parifold_schedule schedule;
  /// The precision of the arithmetic.
  parifold_precision precision;
  /// The factor that scales the decoder's messages.
  ///
  /// In min-sum, a check sends max(scale * smallest magnitude - offset, 0). If `scale` and `offset`
  /// are both 0, a standard code uses tuned values, and any other code uses a scale of 0.75. For
  /// plain min-sum, set the scale to 1. A turbo decoder multiplies its extrinsic LLRs by the scale.
  float scale;
  /// The offset that min-sum subtracts.
  float offset;
  /// Makes every frame run to the iteration limit.
  bool no_early_stop;
  /// Makes each frame of input, and of extrinsic output, hold all n variables instead of the sent
  /// bits. The code must be defined by a matrix alone.
  bool input_all;
  /// The most frames that are decoded at the same time. 0 lets the device choose.
  size_t frames_in_flight;
  /// OSD always finds a codeword, so such a frame is `ok` only if a CRC confirms it. Toward a
  /// syndrome, it is `ok` if that syndrome holds.
  parifold_osd osd;
  /// The seed of Relay-BP's memory strengths.
  uint32_t relay_seed;
} parifold_decoder_options;

/// The size of the largest call for which a decoder of jobs reserves memory. Each limit is a total
/// over all the jobs of a call. A larger call still works, but allocates memory.
typedef struct {
  size_t size;             ///< Set this to the `sizeof` of the struct.
  parifold_family family;  ///< The family of the jobs' codes.
  size_t frames;           ///< The number of transport blocks or single code blocks. 0 means 1.
  size_t message_bits;     ///< The number of message bits.
  size_t sent_bits;        ///< The number of sent bits.
} parifold_job_limits;

/// Creates a decoder for one code.
parifold_status parifold_decoder_create(const parifold_code* code,
                                        const parifold_decoder_options* options,
                                        parifold_decoder** decoder);
/// Creates a decoder of jobs. It has no code of its own, so it decodes only through
/// `parifold_decode_jobs` and `parifold_submit_jobs`.
parifold_status parifold_decoder_create_for_jobs(const parifold_job_limits* limits,
                                                 const parifold_decoder_options* options,
                                                 parifold_decoder** decoder);
/// Returns the name of the device in use, such as "cuda:0". The name is never "auto". The string is
/// valid until the decoder is freed. Returns null if `decoder` is null.
const char* parifold_decoder_device(const parifold_decoder* decoder);
/// Returns a warning if "auto" had to skip a faster device. The warning says which device was
/// chosen, and why. The string is empty otherwise, including on a machine without a GPU.
///
/// The string is valid until the decoder is freed. Returns null if `decoder` is null.
const char* parifold_decoder_device_warning(const parifold_decoder* decoder);
/// Stores in `*frames` the number of frames that a call needs to keep the device busy. The function
/// fails for a decoder of jobs.
parifold_status parifold_decoder_batch_size(const parifold_decoder* decoder, size_t* frames);
/// Clears `harq`, and allocates its memory for any transport block of up to `message_bits` bits.
parifold_status parifold_decoder_reserve(parifold_decoder* decoder, parifold_harq* harq,
                                         size_t message_bits);
/// Frees a decoder, after waiting for all its calls in flight.
void parifold_decoder_free(parifold_decoder* decoder);

/// The meaning of a decoder's input values.
typedef enum {
  PARIFOLD_LLRS = 0,           ///< LLRs. A positive LLR means 0.
  PARIFOLD_PROBABILITIES = 1,  ///< The probability that each bit is 1, in floating point.
  PARIFOLD_SAMPLES = 2,        ///< Noisy BPSK samples, with bit 0 sent as +1. They need a sigma.
  PARIFOLD_HARD_BITS = 3,      ///< Hard bits, packed by default. They need a crossover.
  PARIFOLD_SYMBOLS = 4         ///< Complex symbols, each an I value and then a Q value.
} parifold_input_kind;

/// The element type of soft values.
typedef enum {
  PARIFOLD_F32 = 0,  ///< `float`.
  PARIFOLD_F16 = 1,  ///< IEEE 754 binary16.
  PARIFOLD_I16 = 2,  ///< `int16_t`.
  PARIFOLD_I8 = 3,   ///< `int8_t`.
  PARIFOLD_F64 = 4,  ///< `double`, in host memory only.
  PARIFOLD_I32 = 5,  ///< `int32_t`, in host memory only.
  PARIFOLD_I64 = 6   ///< `int64_t`, in host memory only.
} parifold_soft_type;

/// The received frames for one call. The caller owns all the memory.
typedef struct {
  size_t size;  ///< Set this to the `sizeof` of the struct.
  /// The number of frames.
  size_t frames;
  /// The input, with one value for each sent bit of each frame, or two for each symbol.
  const void* values;
  /// The meaning of `values`.
  parifold_input_kind kind;
  /// The element type of `values`. It is ignored for hard bits.
  parifold_soft_type type;
  /// The standard deviation of the Gaussian noise in samples. It must be above 0.
  double sigma;
  /// The probability that a hard bit is wrong. It must be above 0 and at most 0.5.
  double crossover;
  /// A factor that multiplies LLRs or samples. The decoder takes the products at face value.
  ///
  /// If the factor is 0, the decoder fits a scale to integer input. A standard code's default
  /// decoder then also fits a scale to floating-point input.
  float scale;
  /// Makes any decoder fit the scale of each frame. This cannot be combined with `scale`.
  bool auto_scale;
  /// Says that a positive LLR or sample means 1. Soft output stays positive for 0.
  bool positive_is_one;
  /// The syndromes to decode toward, as m bits for each frame. If this is null, each frame is
  /// decoded toward a codeword.
  const uint8_t* syndromes;
  /// Says that `values` holds a single frame, which is combined with each of the `frames`
  /// syndromes.
  bool shared_values;
  /// One standard deviation for each frame, in place of `sigma`.
  const float* sigmas;
  /// One probability for each frame, in place of `crossover`.
  const float* crossovers;
  /// Says that hard bits and syndromes have one byte, 0 or 1, for each bit.
  bool unpacked;
  /// The distance, counted in values, from the start of one frame to the start of the next. Strides
  /// describe soft values in host memory that are not contiguous. Set both strides or neither.
  ptrdiff_t frame_stride;
  /// The distance, counted in values, from one value of a frame to the next.
  ptrdiff_t value_stride;
  /// The constellation of symbols. Null means the code's own.
  const parifold_constellation* modulation;
  /// The variance of the complex noise in symbols. If this is 0 and the next two are null, the
  /// decoder estimates it for each frame.
  double noise;
  /// One variance for each frame, in place of `noise`.
  const float* frame_noises;
  /// One variance for each symbol, in place of `noise`.
  const float* symbol_noises;
} parifold_input;

/// The result of decoding one frame. See also docs/reference/outcomes.md.
///
/// This is the only struct without a `size` field, and it will never gain a field.
typedef struct {
  /// Whether the frame passed the code's test: its CRC if it has one, and otherwise its checks.
  bool ok;
  /// The number of iterations that ran.
  uint32_t iterations;
  /// The number of CRCs that fail or, for a code without a CRC, the number of checks that fail.
  uint32_t unsatisfied;
  /// The number of input values that were NaN. The decoder treats those bits as unknown.
  uint32_t nans;
} parifold_outcome;

/// Chooses which bits of a frame the decoder returns.
typedef enum {
  /// The message, or the codeword if the input has syndromes.
  PARIFOLD_SELECT_AUTO = 0,
  /// The k message bits. The call fails for a matrix of more than 65,536 variables, which is too
  /// long to encode.
  PARIFOLD_SELECT_MESSAGE = 1,
  /// All n variables.
  PARIFOLD_SELECT_CODEWORD = 2,
  /// The bits that were sent.
  PARIFOLD_SELECT_SENT = 3,
  /// The observables of a detector error model that the decoded faults flip.
  PARIFOLD_SELECT_OBSERVABLES = 4
} parifold_selection;

/// The buffers that receive one call's results. The caller owns all the memory.
///
/// Every buffer may be null. A buffer that is given must have room for all the input's frames.
typedef struct {
  size_t size;  ///< Set this to the `sizeof` of the struct.
  /// Receives the decoded bits that `selection` names. They are packed unless `unpacked` is set.
  uint8_t* bits;
  /// Chooses the bits that are written to `bits`.
  parifold_selection selection;
  /// Receives one outcome for each frame.
  parifold_outcome* outcomes;
  /// Receives the posterior LLRs of all n variables of each frame.
  float* soft;
  /// Receives the extrinsic LLR of each sent bit: the posterior LLR minus the input LLR.
  float* extrinsic;
  /// For an LTE or NR code, receives a byte for each code block: 1 if it passed, and 0 otherwise.
  uint8_t* blocks_ok;
  /// Makes the decoder write one byte, 0 or 1, for each bit in `bits`.
  bool unpacked;
  /// For a decoder with OSD, receives a byte for each frame: 1 if its bits came from OSD.
  uint8_t* osd;
} parifold_output;

/// Decodes frames of the decoder's code. On a GPU, each buffer may be in host memory or device
/// memory.
///
/// A frame that cannot be decoded is not an error: the `ok` field of its outcome is false.
parifold_status parifold_decode(parifold_decoder* decoder, const parifold_input* input,
                                const parifold_output* output, const parifold_call_options* call);

/// Looks for a mistake in input whose frames mostly fail to decode. If `code` is null, the
/// decoder's own code is used.
///
/// The decoder retries the first few frames with the opposite sign, with a fitted scale, and with a
/// turbo code's streams in the other order. It also detects the wrong sign in turbo blocks without
/// a CRC, which can be `ok` with inverted bits.
///
/// `*message` names the change that helped, or is an empty string if none did. The decoder owns the
/// string, which is valid until the next call of this function with the same decoder.
parifold_status parifold_explain_failures(parifold_decoder* decoder, const parifold_code* code,
                                          const parifold_input* input, const char** message);

/// One code's frames in a call that mixes several codes. An example is one user's transport block
/// in a slot.
typedef struct {
  size_t size;  ///< Set this to the `sizeof` of the struct.
  /// The code of this transmission.
  const parifold_code* code;
  /// The received frames.
  const parifold_input* input;
  /// The buffers for the results.
  const parifold_output* output;
  /// An optional buffer of earlier transmissions, which the decoder combines with this one. Two
  /// jobs of one call must not share a buffer.
  parifold_harq* harq;
  /// The iteration limit for this job's frames. A nonzero value overrides the call's and the
  /// decoder's limits.
  int32_t iterations;
} parifold_job;

/// Decodes `count` jobs in one call, such as LTE grants, NR grants or DVB modes. If any job is
/// invalid, no job is decoded. After any error, every HARQ buffer is unchanged.
parifold_status parifold_decode_jobs(parifold_decoder* decoder, const parifold_job* jobs,
                                     size_t count, const parifold_call_options* call);

// Calls in flight

/// The number that a decoder gives to a submitted call. The ticket 0 stands for no call, and counts
/// as done.
typedef uint64_t parifold_ticket;

/// A function that runs in one of the decoder's threads when a submitted call has ended.
///
/// `status` is the call's status. After a failure, the callback can get the reason from
/// `parifold_last_error`. The callback must not use the decoder, or the HARQ buffers of a later
/// call.
typedef void (*parifold_callback)(void* context, parifold_status status);

/// Checks and starts a call like `parifold_decode`, and returns while the call is in flight.
///
/// The buffers must stay valid until the call is done. Calls end in the order of submission. Up to
/// eight calls can be in flight, and submitting a ninth waits for the first. `call` must not name a
/// stream. `callback` and `ticket` may be null. `context` is passed to the callback.
parifold_status parifold_submit(parifold_decoder* decoder, const parifold_input* input,
                                const parifold_output* output, const parifold_call_options* call,
                                parifold_callback callback, void* context, parifold_ticket* ticket);
/// Checks and starts a call like `parifold_decode_jobs`, and returns while the call is in flight.
///
/// The rules of `parifold_submit` apply. Any other use of the call's HARQ buffers waits until the
/// call is done.
parifold_status parifold_submit_jobs(parifold_decoder* decoder, const parifold_job* jobs,
                                     size_t count, const parifold_call_options* call,
                                     parifold_callback callback, void* context,
                                     parifold_ticket* ticket);
/// Stores in `*done` whether a submitted call is done. This function never blocks, and any thread
/// may call it.
parifold_status parifold_poll(const parifold_decoder* decoder, parifold_ticket ticket, bool* done);
/// Blocks until a submitted call is done, and returns that call's status. Any thread may call this
/// function.
parifold_status parifold_wait(const parifold_decoder* decoder, parifold_ticket ticket);

// Streams

/// Describes the layers around a stream's frames. See docs/codes/dvb.md and docs/codes/ccsds.md.
typedef struct {
  size_t size;  ///< Set this to the `sizeof` of the struct.
  /// Each frame follows a CCSDS marker, or is a PLFRAME of DVB-S2. `dvb-s2:modcod=auto` implies
  /// this.
  bool sync;
  /// The payload is an MPEG transport stream in DVB's BBFRAMEs, instead of the messages.
  bool transport_stream;
  /// For a decoder: takes the transport stream `stream_id`, instead of the first that arrives.
  bool has_stream_id;
  /// The identifier (ISI) of that stream.
  uint8_t stream_id;
  /// For an encoder: sends the transport stream in DVB-T2's high-efficiency mode.
  bool high_efficiency;
  /// For an encoder: gives complex symbols instead of bits.
  bool symbols;
  /// For an encoder: the constellation of those symbols. Null means the code's own.
  const parifold_constellation* modulation;
} parifold_stream_options;

/// Finds the frames in a stream that arrives in pieces, and decodes them.
typedef struct parifold_stream_decoder parifold_stream_decoder;

/// One frame that was found in a stream. This struct will never gain a field.
typedef struct {
  const char* code;          ///< The name of the frame's code.
  size_t k;                  ///< The number of bits in its message.
  uint64_t position;         ///< The values or symbols before it, or before its marker or header.
  parifold_outcome outcome;  ///< The result of decoding it.
  bool inverted;             ///< Whether the spectrum, or a CCSDS frame's sign, was inverted.
  bool follows_a_gap;        ///< Whether input was skipped just before it.
  bool osd;                  ///< Whether its bits came from OSD.
} parifold_stream_frame;

/// Receives the results of one call of a stream decoder. Its arrays are valid until the next call.
/// The counts from `skipped` on cover the whole stream so far.
typedef struct {
  size_t size;                          ///< Set this to the `sizeof` of the struct.
  const parifold_stream_frame* frames;  ///< The frames that the call completed.
  size_t frame_count;                   ///< The length of `frames`.
  const uint8_t* bytes;                 ///< Their packed messages, or else transport packets.
  size_t byte_count;                    ///< The length of `bytes`.
  uint64_t skipped;                     ///< The values or symbols that belong to no frame.
  uint64_t skipped_at_end;              ///< Those of them that follow the last frame.
  uint64_t cut_off;                     ///< The values of a last frame that is cut short.
  uint64_t dummy_frames;                ///< DVB-S2's dummy frames.
  uint64_t vl_snr_frames;               ///< DVB-S2X's frames for very low SNR, which are skipped.
  uint64_t other_frames;                ///< The BBFRAMEs that hold another stream.
  uint64_t packets;                     ///< The transport packets that were returned.
  uint64_t damaged_packets;             ///< Those of them whose error flag was set.
} parifold_decoded_stream;

/// Starts a stream of the decoder's code. The decoder must outlive the stream.
parifold_status parifold_stream_decoder_create(parifold_decoder* decoder,
                                               const parifold_stream_options* options,
                                               parifold_stream_decoder** stream);
/// Takes the next `count` values, symbols or hard bits, which are in host memory. `piece` says what
/// they are, and its `frames` is ignored. Packed bits must fill whole bytes.
parifold_status parifold_stream_decode(parifold_stream_decoder* stream, const parifold_input* piece,
                                       size_t count, parifold_decoded_stream* results);
/// Ends the stream, and gives what was held back until then. The function fails if the stream had
/// no frame at all.
parifold_status parifold_stream_decoder_finish(parifold_stream_decoder* stream,
                                               parifold_decoded_stream* results);
/// Frees a stream decoder.
void parifold_stream_decoder_free(parifold_stream_decoder* stream);

/// Turns messages or a transport stream into the bits or symbols to send, on the CPU.
typedef struct parifold_stream_encoder parifold_stream_encoder;

/// Receives the results of one call of a stream encoder. Its arrays are valid until the next call.
typedef struct {
  size_t size;          ///< Set this to the `sizeof` of the struct.
  size_t frames;        ///< The number of frames that the call completed.
  size_t frame_length;  ///< The bits or symbols in each, with its marker, or its header and pilots.
  const uint8_t* bits;  ///< Their packed bits, unless the options ask for symbols.
  const float* symbols;  ///< Their symbols, each an I and then a Q, if the options ask for those.
} parifold_encoded_stream;

/// Starts a stream of `code`.
parifold_status parifold_stream_encoder_create(const parifold_code* code,
                                               const parifold_stream_options* options,
                                               parifold_stream_encoder** stream);
/// Takes `count` bytes: whole packed messages, or the next bytes of the transport stream.
parifold_status parifold_stream_encode(parifold_stream_encoder* stream, const uint8_t* bytes,
                                       size_t count, parifold_encoded_stream* results);
/// Ends the stream, and gives the last BBFRAME of a transport stream, which may be partly filled.
parifold_status parifold_stream_encoder_finish(parifold_stream_encoder* stream,
                                               parifold_encoded_stream* results);
/// Frees a stream encoder.
void parifold_stream_encoder_free(parifold_stream_encoder* stream);

// Key reconciliation

/// One of the two parties that reconcile a key. See docs/how-to/reconcile-keys.md.
typedef struct parifold_party parifold_party;

/// A party's data and options. Set either `bits` and `qber`, or `samples` and `snr`.
typedef struct {
  size_t size;          ///< Set this to the `sizeof` of the struct.
  const uint8_t* bits;  ///< Packed bits, which the party copies.
  /// Gaussian samples of any scale, in host memory. They must stay valid until the party is done.
  const void* samples;
  size_t length;  ///< The number of bits or samples.
  double qber;    ///< Roughly the share of bits in which the keys differ.
  double snr;     ///< The samples' signal-to-noise ratio, not in decibels.
  /// The device: "auto", "cpu", "cuda[:N]" or "opencl[:N]". Null means "auto".
  const char* device;
  parifold_soft_type type;  ///< The type of the samples.
  int dimensions;           ///< The dimensions of a rotation: 1, 2, 4 or 8. 0 means 8.
  int threads;              ///< The number of threads on the host. 0 means one for each core.
  uint32_t one_way;         ///< 1 allows only one message and its answer.
} parifold_party_options;

/// Receives a party's key and counts. The key is valid until the party is freed.
typedef struct {
  size_t size;              ///< Set this to the `sizeof` of the struct.
  const uint8_t* key;       ///< The packed key.
  uint64_t key_bits;        ///< Its length.
  uint64_t leaked_bits;     ///< The bits that the messages reveal about it.
  uint64_t round_trips;     ///< The number of the sender's messages.
  uint64_t frames;          ///< The number of frames.
  uint64_t dropped_frames;  ///< Those that failed, and are left out of the key.
  uint64_t kept_values;     ///< The raw bits or samples in the other frames.
  uint64_t errors;          ///< For a key of bits, the errors that were corrected in those.
  uint64_t nans;            ///< This party's samples that were NaN or infinite.
  /// For each run of kept raw values, the first one's place and the place after the last.
  const uint64_t* kept_ranges;
  size_t kept_range_count;  ///< The number of those pairs.
} parifold_reconciled;

/// Creates the party whose data defines the key, and gives its first message. A message is valid
/// until its party's next step.
parifold_status parifold_sender_create(const parifold_party_options* options,
                                       parifold_party** sender, const uint8_t** message,
                                       size_t* size);
/// Creates the party that decodes.
parifold_status parifold_receiver_create(const parifold_party_options* options,
                                         parifold_party** receiver);
/// Takes the other party's message, and gives the one to send back. Its size is 0 once a sender is
/// done. After a damaged, cut or repeated message, the party can still take the right one.
parifold_status parifold_party_step(parifold_party* party, const uint8_t* message, size_t size,
                                    const uint8_t** answer, size_t* answer_size);
/// Returns whether the party's key is complete. A receiver must still send its last message.
bool parifold_party_done(const parifold_party* party);
/// Gives the key and the counts. The function fails unless the party is done.
parifold_status parifold_party_result(const parifold_party* party, parifold_reconciled* result);
/// Frees a party.
void parifold_party_free(parifold_party* party);

// Memory

/// A block of pinned memory or device memory for a decoder's device. A buffer may outlive its
/// decoder.
typedef struct parifold_buffer parifold_buffer;

/// The kind of memory in a buffer. On a CPU device, both kinds are ordinary memory.
typedef enum {
  /// Host memory that a GPU reads and writes at the full speed of its link.
  PARIFOLD_PINNED = 0,
  /// The GPU's own memory. The host must use `parifold_buffer_write` and `parifold_buffer_read`.
  PARIFOLD_DEVICE_MEMORY = 1
} parifold_memory;

/// Allocates a buffer of `bytes` bytes for the decoder's device.
parifold_status parifold_buffer_create(const parifold_decoder* decoder, size_t bytes,
                                       parifold_memory memory, parifold_buffer** buffer);
/// Returns the address of the buffer's memory, or null if `buffer` is null.
void* parifold_buffer_data(const parifold_buffer* buffer);
/// Copies `bytes` bytes to the start of the buffer, and returns when the copy is complete. The
/// function fails if the buffer is smaller than `bytes`.
parifold_status parifold_buffer_write(parifold_buffer* buffer, const void* from, size_t bytes);
/// Copies `bytes` bytes from the start of the buffer, and returns when the copy is complete. The
/// function fails if the buffer is smaller than `bytes`.
parifold_status parifold_buffer_read(const parifold_buffer* buffer, void* to, size_t bytes);
/// Frees a buffer.
void parifold_buffer_free(parifold_buffer* buffer);

/* NOLINTEND(modernize-use-using, performance-enum-size, readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
