// The matrix of one frame of a key. Both parties build it from a few numbers.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/thread_pool.hpp"

namespace parifold::reconcile {

// Sparse parity checks, from which the receiver estimates a frame's error rate. They also become
// the first rows of its matrix.
struct Probes {
  // A probe has `rows` block rows. Each further probe has a quarter of the last one's degree.
  std::uint32_t count = 0;
  std::uint32_t rows = 0;
  std::uint32_t first_degree = 0;

  std::uint32_t all_rows() const { return count * rows; }
  std::uint32_t degree_of(std::uint32_t probe) const {
    return std::max(first_degree >> 2 * probe, 1U);
  }
  bool can_go_on() const { return degree_of(count - 1) > 1; }
  friend auto operator<=>(const Probes&, const Probes&) = default;
};

// The counts are of blocks of z bits.
struct KeyShape {
  std::uint32_t z = 0;

  // For bits. The matrix has the probes and `syndrome_rows` more, which may be none.
  std::uint32_t columns = 0;
  std::uint32_t syndrome_rows = 0;
  Probes probes = {};
  // The columns of the frames that were joined into this one. Each has its own rows in a probe.
  std::vector<std::uint32_t> pieces = {};

  // For samples. The code's rate is `secret_columns` over `sent_columns`.
  std::uint32_t secret_columns = 0;
  std::uint32_t sent_columns = 0;

  friend auto operator<=>(const KeyShape&, const KeyShape&) = default;
};

constexpr std::uint32_t kLeastSyndromeRows = 3;

// The arrays and counts are those of backends/keys/key_frame.h.
struct KeyCode {
  std::uint32_t z = 0;
  std::uint32_t columns = 0;
  // These are the first columns.
  std::uint32_t punctured_columns = 0;
  std::uint32_t leaf_rows = 0;
  std::vector<std::uint32_t> rows = {0};
  std::vector<std::uint32_t> edges = {};
  // As `Code::fingerprint`, with the leaves as the last variables.
  std::uint64_t fingerprint = 0;

  std::uint32_t all_rows() const { return static_cast<std::uint32_t>(rows.size() - 1); }
  std::uint32_t degree_of(std::size_t row) const { return rows[row + 1] - rows[row]; }
  std::size_t variables() const { return std::size_t{columns} * z; }
  std::size_t syndrome_bits() const { return std::size_t{all_rows() - leaf_rows} * z; }
};

using KeyCodes = std::vector<std::shared_ptr<const KeyCode>>;

// The process keeps the codes that it has built.
KeyCodes codes_of(std::span<const KeyShape> shapes, ThreadPool& threads);

}  // namespace parifold::reconcile
