#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "parifold/bits.hpp"

namespace parifold {

class CodeModel;

/// Which half of an alist file comes first. For any other file of ones and zeros, `columns_first`
/// says that it holds the transpose.
enum class Orientation : std::uint8_t {
  automatic,  ///< It refuses a file that could be read either way.
  columns_first,
  rows_first,
};

/// What a matrix file cannot say.
struct CodeOptions {
  Orientation orientation = Orientation::automatic;
  /// The size of the blocks, for a file that is a bare matrix of shifts.
  std::optional<std::uint32_t> z = {};
  /// Variables that are not sent, besides those that the file names. Shortened ones are always 0.
  std::vector<std::uint32_t> punctured = {};
  std::vector<std::uint32_t> shortened = {};
  /// What a file of numbers is, such as "rows" or "shifts-mod", where its content could mean two
  /// things. docs/files.md lists the names.
  std::string format = {};
  /// The variable that holds each message bit, if the sender's encoder lays them out otherwise.
  std::vector<std::uint32_t> message_positions = {};
};

/// A parity-check matrix, row by row. Indices start at 0.
struct ParityChecks {
  std::size_t variables = 0;
  std::vector<std::vector<std::uint32_t>> rows = {};
  /// Variables that are not sent.
  std::vector<std::uint32_t> punctured = {};
  /// Variables that are always 0, and are not sent.
  std::vector<std::uint32_t> shortened = {};
  /// As in CodeOptions.
  std::vector<std::uint32_t> message_positions = {};
};

/// Brings a code to another rate: by puncturing to a higher one, and by shortening to a lower one.
struct Adaptation {
  double rate = 0;
  /// The positions follow from it, alike on every machine and in every release.
  std::uint64_t seed = 1;
  /// How many to puncture or shorten in all, which keeps a key's length the same over a range of
  /// rates. The default is as few as the rate needs.
  std::optional<std::size_t> positions = {};
};

/// The codes that a decoder of jobs takes.
enum class Family : std::uint8_t {
  lte,  ///< `lte:` and `lte-turbo:`.
  nr,   ///< `nr:` and `nr-ldpc:`.
};

/// A transport block as numbers. They mean what they do in an `lte:` or `nr:` name.
struct Grant {
  Family family = Family::lte;
  std::uint32_t tbs = 0;
  std::uint32_t g = 0;
  std::uint32_t qm = 0;
  std::uint32_t layers = 1;
  std::uint32_t rv = 0;
  /// NR needs one of these two.
  double rate = 0;
  std::uint32_t bg = 0;
  /// LTE's `nir`, or NR's `tbs-lbrm`. 0 is no limit.
  std::uint32_t buffer_limit = 0;
  bool scrambled = false;
  std::uint32_t rnti = 0;
  /// In LTE, the `cell`.
  std::uint32_t nid = 0;
  /// Only LTE's scrambling uses it.
  std::uint32_t subframe = 0;
  std::uint32_t q = 0;
};

/// A code. Copies are cheap and independent, and threads may share one.
class Code {
 public:
  /// Takes a name, such as "lte-turbo:k=6144", or reads a matrix file of any format.
  static Code parse(const std::string& name, const CodeOptions& options = {});
  explicit Code(const ParityChecks& matrix);
  explicit Code(const Grant& grant);
  /// The same as assigning `Code(grant)`. It allocates nothing if this code came from a grant, has
  /// no copies, and is in no call that is in flight.
  void assign(const Grant& grant);
  /// Needs `has_matrix`, and a code that is not adapted yet. The matrix and n stay as they are.
  Code adapted(const Adaptation& adaptation) const;

  const std::string& name() const;
  /// Variables, the punctured and shortened ones included.
  std::size_t n() const;
  /// Whether the code is a matrix and no more. One with a CRC, fillers, rate matching or an outer
  /// code is not, nor is a turbo code. Those have no degrees and no syndromes, and cannot be saved.
  bool has_matrix() const;
  /// Checks, the redundant ones included. For a turbo code, n - k.
  std::size_t m() const;
  std::size_t edges() const;
  /// The code blocks of a transport block; otherwise 1.
  std::size_t blocks() const;
  /// Bits sent for each frame.
  std::size_t sent() const;

  /// Message bits. For a matrix, n less the rank, which the first call works out; see `k_is_bound`.
  std::size_t k() const;
  /// True past 65,536 variables, where k is the lower bound n - m and there is no encoder.
  bool k_is_bound() const;
  /// k / sent.
  double rate() const;
  /// The variable that holds each message bit. They rise, unless they were chosen otherwise. Throws
  /// if `k_is_bound`. The span lasts as long as the code, or a copy of it.
  std::span<const std::uint32_t> message_positions() const;

  /// The variables that are not sent, in rising order. Punctured ones are unknown, and shortened
  /// ones are 0. Both are empty without `has_matrix`.
  std::vector<std::uint32_t> punctured_positions() const;
  std::vector<std::uint32_t> shortened_positions() const;
  /// The most that a syndrome tells of the sent bits, if the punctured ones are random and secret.
  /// For a code that can be decoded, it is sent - k.
  std::size_t leaked_bits() const;
  /// 16 hex digits that follow from the matrix and its punctured, shortened and chosen message
  /// positions. For code blocks, they are of one block's matrix. Empty for a turbo code.
  std::string fingerprint() const;

  /// How many variables, or checks, have each degree.
  std::map<std::size_t, std::size_t> variable_degrees() const;
  std::map<std::size_t, std::size_t> check_degrees() const;

  /// Writes the matrix as `.alist`, `.qc`, `.mtx` or `.npz`. The file reads back as the same
  /// code, with its punctured, shortened and chosen message positions.
  void save(const std::string& path) const;

 private:
  friend struct CodeAccess;
  explicit Code(std::shared_ptr<const CodeModel> model) : model_(std::move(model)) {}

  std::shared_ptr<const CodeModel> model_;
};

}  // namespace parifold
