/// \file
/// Error-correcting codes, built from a name, a matrix file, a matrix in memory or a grant.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "parifold/bits.hpp"
#include "parifold/constellation.hpp"

namespace parifold {

class CodeModel;

/// Says whether a matrix file lists its columns or its rows first.
enum class Orientation : std::uint8_t {
  /// Detects the orientation, and rejects a file that could be read either way.
  automatic,
  /// An alist file lists its columns first. Any other file of a binary matrix holds the transpose.
  columns_first,
  /// The file lists its rows first.
  rows_first,
};

/// Options for building a code. They supply what its file or its name does not record.
struct CodeOptions {
  /// Whether the file lists its columns or its rows first.
  Orientation orientation = Orientation::automatic;
  /// The size of the circulants, for a file that holds only a matrix of shifts.
  std::optional<std::uint32_t> z = {};
  /// Variables that are not sent, in addition to any that the file names.
  std::vector<std::uint32_t> punctured = {};
  /// Variables that are always 0 and are not sent, in addition to any that the file names.
  std::vector<std::uint32_t> shortened = {};
  /// The file's format, such as "rows" or "shifts-mod". It is needed only if the numbers in the
  /// file could be read in two ways. docs/reference/matrix-files.md lists the formats.
  std::string format = {};
  /// The variable that holds each message bit. Set this if the sender's encoder places the message
  /// differently from Parifold's encoder.
  std::vector<std::uint32_t> message_positions = {};
  /// The randomizer of a CCSDS code: "255", "131071" or "tc". This is the same as `randomizer=` in
  /// the code's name.
  std::string randomizer = {};
};

/// A parity-check matrix in memory, stored row by row. Indices start at 0.
struct ParityChecks {
  /// The number of columns.
  std::size_t variables = 0;
  /// For each check, the indices of its variables. A row must not name a variable twice.
  std::vector<std::vector<std::uint32_t>> rows = {};
  /// Variables that are not sent.
  std::vector<std::uint32_t> punctured = {};
  /// Variables that are always 0 and are not sent.
  std::vector<std::uint32_t> shortened = {};
  /// The variable that holds each message bit, as in `CodeOptions::message_positions`.
  std::vector<std::uint32_t> message_positions = {};
  /// The probability that each variable is 1. With these, the code is a detector error model: its
  /// variables are faults and its checks are detectors. It can then have none of the lists above.
  std::vector<double> priors = {};
  /// For each observable of such a model, the variables that flip it.
  std::vector<std::vector<std::uint32_t>> observables = {};
};

/// A change of rate for `Code::adapted`. Puncturing raises the rate, and shortening lowers it.
struct Adaptation {
  /// The new rate, which must be above 0 and below 1.
  double rate = 0;
  /// The seed that chooses the punctured and shortened variables. A seed gives the same choice on
  /// every machine and in every release.
  std::uint64_t seed = 1;
  /// The total number of variables to puncture or shorten. A fixed total keeps a key's length the
  /// same over a range of rates. The default is the fewest that reach the rate.
  std::optional<std::size_t> positions = {};
};

/// The channel for which `Code::for_channel` picks a code. Set exactly one of `qber` and `snr`.
struct KeyChannel {
  /// The probability that a bit is flipped, from 0.001 to 0.25.
  std::optional<double> qber = {};
  /// The signal-to-noise ratio of Gaussian samples, from 0.01 to 10. It is not in decibels.
  std::optional<double> snr = {};
  /// The approximate number of variables, from 10,000 to 4,194,304.
  std::size_t n = std::size_t{1} << 20;
};

/// A family of codes that one call of `Decoder::decode_jobs` can mix.
enum class Family : std::uint8_t {
  lte,  ///< The codes named `lte:` and `lte-turbo:`.
  nr,   ///< The codes named `nr:` and `nr-ldpc:`.
};

/// A modulation and coding scheme (MCS) and its resources, from which a grant's sizes follow.
struct Allocation {
  /// The index in the MCS table, from 0 to 31.
  std::uint32_t mcs = 0;
  /// The number of physical resource blocks.
  std::uint32_t prbs = 0;
  /// The name of the MCS table. The default is "qam64" in NR, and "downlink" in LTE.
  std::string_view table = {};
  /// In NR, the number of OFDM symbols.
  std::uint32_t symbols = 14;
  /// In NR, the resource elements of a resource block that hold reference signals (DM-RS).
  std::uint32_t dmrs = 12;
  /// In NR, the other resource elements of a resource block that hold no data.
  std::uint32_t overhead = 0;
};

/// The numbers that describe one transmission of an LTE or NR transport block.
///
/// The fields mean the same as the parameters of an `lte:` or `nr:` name. See docs/codes/lte.md and
/// docs/codes/nr.md.
struct Grant {
  /// The standard that the block follows.
  Family family = Family::lte;
  /// The transport block size: the number of payload bits.
  std::uint32_t tbs = 0;
  /// The number of bits sent. It must be a multiple of `qm` times `layers`.
  std::uint32_t g = 0;
  /// The number of bits in a modulation symbol.
  std::uint32_t qm = 0;
  /// The number of transmission layers.
  std::uint32_t layers = 1;
  /// The redundancy version, from 0 to 3.
  std::uint32_t rv = 0;
  /// The target code rate, which chooses NR's base graph. NR needs either `rate` or `bg`.
  double rate = 0;
  /// NR's base graph, 1 or 2. Leave it 0 to choose the base graph from `rate`.
  std::uint32_t bg = 0;
  /// The limit of the soft buffer: `nir` in LTE, or `tbs-lbrm` in NR. 0 means no limit.
  std::uint32_t buffer_limit = 0;
  /// Whether the sent bits are scrambled, as `rnti`, `nid`, `subframe` and `q` describe.
  bool scrambled = false;
  /// The radio network temporary identifier, for scrambling.
  std::uint32_t rnti = 0;
  /// The scrambling identity: `nid` in NR, or `cell` in LTE.
  std::uint32_t nid = 0;
  /// The subframe number. Only LTE's scrambling uses it.
  std::uint32_t subframe = 0;
  /// The codeword's number for scrambling, 0 or 1.
  std::uint32_t q = 0;
  /// If this is set, it gives `qm`. It also gives `tbs`, and NR's `g` and `rate`, where they are 0.
  std::optional<Allocation> allocation = {};
  /// In NR, the number of code block groups, up to 8. 0 means that every block is sent.
  std::uint32_t groups = 0;
  /// A bit for each of those groups, which is 1 if it is sent. The first group's bit is the
  /// highest.
  std::uint32_t cbgti = 0;
  /// In NR, drops the earlier transmissions of the blocks that are sent, as `cbgfi=0` does.
  bool flushes = false;
};

/// An LDPC code or a turbo code.
///
/// Copies are cheap, and changing one copy does not affect the others. Threads may share a code.
class Code {
 public:
  /// Builds a code from a name, such as "lte-turbo:k=6144", or from the path of a matrix file in
  /// any supported format. That includes Stim's detector error models.
  /// \throws InputError if the name is invalid, or if the file cannot be read as a matrix.
  static Code parse(const std::string& name, const CodeOptions& options = {});
  /// Returns a `long:` code of about the highest rate that rarely loses a frame on this channel.
  /// Later releases may pick a better code, so store its name and rate, and not the channel.
  /// \throws InputError if a field of `channel` is out of range.
  static Code for_channel(const KeyChannel& channel);
  /// Builds a code from a copy of a parity-check matrix.
  /// \throws InputError if the matrix is empty, or if an index is repeated or out of range.
  explicit Code(const ParityChecks& matrix);
  /// Builds the code of an LTE or NR transport block.
  /// \throws InputError if the grant is invalid.
  explicit Code(const Grant& grant);
  /// Replaces this code with `Code(grant)`. The call allocates no memory if this code came from a
  /// grant, has no copies, and is not used by a call in flight.
  void assign(const Grant& grant);
  /// Returns this code, punctured or shortened to another rate. The matrix and n do not change.
  /// \throws InputError if `has_matrix` is false, if this code is already adapted or shortened, or
  /// if the rate cannot be reached.
  Code adapted(const Adaptation& adaptation) const;

  /// Returns the code's name. A code built from `ParityChecks` is named "matrix" or "model".
  const std::string& name() const;
  /// Returns the number of variables, including punctured and shortened variables.
  std::size_t n() const;
  /// Returns whether a parity-check matrix alone defines the code. The result is false for a turbo
  /// code, and for a code with a CRC, fillers, rate matching or an outer code. Such codes have no
  /// degrees and no syndromes, and cannot be saved.
  bool has_matrix() const;
  /// Returns the number of checks, including redundant checks. For a turbo code, returns n - k.
  std::size_t m() const;
  /// Returns the number of ones in the parity-check matrix, summed over all code blocks. For a
  /// turbo code, returns 0.
  std::size_t edges() const;
  /// Returns the number of code blocks in a transport block. For any other code, returns 1.
  std::size_t blocks() const;
  /// Returns the number of bits sent in a frame. The decoder takes one input value for each.
  std::size_t sent() const;

  /// Returns each fault's probability, for a detector error model. For any other code, the span is
  /// empty. It is valid while this code or a copy of it exists.
  std::span<const double> priors() const;
  /// Returns the number of a detector error model's observables. For any other code, returns 0.
  std::size_t observables() const;

  /// Returns the constellation that the code's name fixes, if it fixes one.
  std::optional<Constellation> constellation() const;

  /// Returns the number of message bits. For a matrix, this is n minus the rank, and the first call
  /// computes the rank. See also `k_is_bound`.
  std::size_t k() const;
  /// Returns whether `k` is only the lower bound n - m. That is the case for a matrix of more than
  /// 65,536 variables. Such a code cannot encode messages, but it can compute syndromes.
  bool k_is_bound() const;
  /// Returns the code rate, k / sent.
  double rate() const;
  /// Returns the variable that holds each message bit. The positions are in increasing order,
  /// unless another order was chosen. The span is valid while this code or a copy of it exists.
  /// \throws InputError if `k_is_bound` is true.
  std::span<const std::uint32_t> message_positions() const;

  /// Returns the punctured variables in increasing order. They are not sent, and their values are
  /// unknown. The list is empty if `has_matrix` is false.
  std::vector<std::uint32_t> punctured_positions() const;
  /// Returns the shortened variables in increasing order. They are not sent, and are always 0. The
  /// list is empty if `has_matrix` is false.
  std::vector<std::uint32_t> shortened_positions() const;
  /// Returns the most bits of information that one syndrome reveals about the sent bits. The count
  /// assumes that the punctured variables are random and secret. It equals sent - k if the checks
  /// can recover every punctured variable.
  std::size_t leaked_bits() const;
  /// Returns a hash of the code as 16 hexadecimal digits. The hash covers the matrix, the punctured
  /// and shortened positions, any chosen message positions, and a model's priors and observables.
  /// For a code made of code blocks, it covers one block's matrix. For a turbo code, the string is
  /// empty.
  std::string fingerprint() const;

  /// Returns the number of variables of each degree. The map is empty if `has_matrix` is false.
  std::map<std::size_t, std::size_t> variable_degrees() const;
  /// Returns the number of checks of each degree. The map is empty if `has_matrix` is false.
  std::map<std::size_t, std::size_t> check_degrees() const;

  /// Writes the matrix to a file whose name ends in `.alist`, `.qc`, `.mtx` or `.npz`. The file
  /// reads back as the same code, with its punctured, shortened and chosen message positions.
  /// \throws InputError if `has_matrix` is false, for a detector error model, or if the file cannot
  /// be written.
  void save(const std::string& path) const;

 private:
  friend struct CodeAccess;
  explicit Code(std::shared_ptr<const CodeModel> model) : model_(std::move(model)) {}

  std::shared_ptr<const CodeModel> model_;
};

}  // namespace parifold
