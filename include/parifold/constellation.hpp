/// \file
/// Constellations, which map bits to complex symbols.
#pragma once

#include <complex>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace parifold {

struct ConstellationModel;

/// The points of a modulation, with a mean energy of 1.
///
/// A point's label is its bits as a number, with the first sent bit as the most significant. Copies
/// are cheap, and threads may share a constellation.
class Constellation {
 public:
  /// Returns a built-in constellation, such as "qpsk", "8psk", "64qam" or "16apsk-3/4".
  /// docs/how-to/symbols.md lists the names.
  /// \throws InputError if there is no such constellation.
  static Constellation named(std::string_view name);
  /// Builds a constellation from its points, in the order of their labels. The points are scaled to
  /// a mean energy of 1.
  /// \throws InputError unless there are 2, 4, 8 ... or 1024 points, all finite and different.
  explicit Constellation(std::span<const std::complex<float>> points);

  /// Returns the name. For your own points, the name is "points-" followed by their hash.
  const std::string& name() const;
  /// Returns the number of bits in a symbol.
  unsigned bits() const;
  /// Returns the points, in the order of their labels.
  std::span<const std::complex<float>> points() const;
  /// Returns the number of symbols that carry `sent` bits. Zeros fill the last symbol.
  std::size_t symbols(std::size_t sent) const { return (sent + bits() - 1) / bits(); }

 private:
  friend struct ConstellationAccess;
  Constellation() = default;

  std::shared_ptr<const ConstellationModel> model_;
};

}  // namespace parifold
