// Where each block row reads and writes its posteriors in an iteration.
//
// A block column is a ring in a buffer, and stays turned by the shift of the last row that wrote
// it. So a row reads at any offset, but writes whole aligned vectors, into another buffer. By the
// end of an iteration each column is back in its own. A ring's first vector is repeated after its
// last value, so that a load can pass the end.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "codes/graph/row_order.hpp"

namespace parifold::cpu {

// Places count values from the start of the first buffer.
class QcSchedule {
 public:
  struct ScheduledRow {
    std::uint32_t number;
    std::uint32_t degree;
    // In `places`: each edge's target, and then vector by vector what each edge reads.
    std::uint32_t first_place;
    std::uint32_t merges;
  };

  // Circulants of one block each update the column by themselves. Afterward, the changes that the
  // others made are added to the first one's result.
  struct Merge {
    std::uint32_t first_edge;
    std::uint32_t edges;
    std::uint32_t target;
  };

  // `idle_rows` marks the block rows to leave out, and may be shorter than the matrix.
  void build(const QuasiCyclic& matrix, const RowOrder& order, std::size_t width, std::size_t lanes,
             std::span<const std::uint8_t> idle_rows);

  // A ring's number of values, that number rounded up to whole vectors, and a buffer's size.
  std::size_t length() const { return length_; }
  std::size_t padded_length() const { return buffer_size_ - lanes_; }
  std::size_t buffer_size() const { return buffer_size_; }
  std::size_t buffers() const { return buffers_; }

  std::span<const ScheduledRow> rows() const { return rows_; }
  const std::uint32_t* places() const { return places_.data(); }
  // The merges of all rows, in the order of the rows.
  const Merge* merges() const { return merges_.data(); }

  // Between iterations: a column's buffer, and where in it one of the block's lanes is.
  std::size_t home_of(std::size_t column) const { return column * buffer_size_; }
  std::size_t place_of(std::size_t column, std::size_t lane) const {
    return offset(columns_[column].turn, lane);
  }
  // Between iterations: vector by vector, where the variables of a row's edges are. It must not be
  // idle.
  const std::uint32_t* resting_places(std::size_t row) const {
    return &resting_places_[first_sources_[row]];
  }
  // The place of a ring's next vector.
  std::size_t stepped(std::size_t place) const {
    return place + lanes_ - (place + lanes_ < length_ ? 0 : length_);
  }

 private:
  struct ScheduledColumn {
    std::uint32_t buffer;
    std::uint32_t turn;
    std::uint32_t last_row;
  };

  std::size_t offset(std::size_t turn, std::size_t lane) const {
    return lane * width_ - turn * width_ + (lane < turn ? length_ : 0);
  }
  // Fills a row's part of `places` from where the columns are now.
  void list_sources(const ScheduledRow& row, std::span<const Circulant> circulants,
                    std::vector<std::uint32_t>& places) const;
  void add_row(std::span<const Circulant> circulants, std::uint32_t number);
  std::uint32_t take_buffer();

  std::size_t width_ = 0;
  std::size_t lanes_ = 0;
  std::size_t length_ = 0;
  std::size_t buffer_size_ = 0;
  std::size_t buffers_ = 0;
  std::vector<ScheduledColumn> columns_;
  std::vector<ScheduledRow> rows_;
  std::vector<std::uint32_t> places_;
  // Laid out as `places_` is.
  std::vector<std::uint32_t> resting_places_;
  // For each row of the matrix, where in either its sources begin.
  std::vector<std::uint32_t> first_sources_;
  std::vector<Merge> merges_;
  // The latest to be freed is taken first, as it is still in the cache.
  std::vector<std::uint32_t> free_;
  std::vector<std::uint32_t> freed_by_row_;
};

}  // namespace parifold::cpu
