#include "backends/cpu/qc/qc_schedule.hpp"

#include "core/bits.hpp"

namespace parifold::cpu {

void QcSchedule::build(const QuasiCyclic& matrix, const RowOrder& order, std::size_t width,
                       std::size_t lanes, std::span<const std::uint8_t> idle_rows) {
  width_ = width;
  lanes_ = lanes;
  length_ = matrix.z * width;
  buffer_size_ = round_up(length_, lanes) + lanes;
  buffers_ = matrix.columns;
  rows_.clear();
  places_.clear();
  merges_.clear();
  free_.clear();
  const auto for_each_row = [&](auto visit) {
    for (const std::uint32_t row : order) {
      if (row >= idle_rows.size() || idle_rows[row] == 0) visit(row);
    }
  };

  columns_.resize(matrix.columns);
  for (std::size_t column = 0; column < matrix.columns; ++column)
    columns_[column] = {static_cast<std::uint32_t>(home_of(column)), 0, 0};
  for_each_row([&](std::uint32_t row) {
    // Backward, so that the first circulant of a block sets the turn.
    for (auto circulant = matrix.rows[row].rbegin(); circulant != matrix.rows[row].rend();
         ++circulant) {
      columns_[circulant->column].turn = circulant->shift;
      columns_[circulant->column].last_row = row;
    }
  });
  for_each_row([&](std::uint32_t row) { add_row(matrix.rows[row], row); });
  resting_places_.resize(places_.size());
  first_sources_.resize(matrix.rows.size());
  for (const ScheduledRow& row : rows_) {
    list_sources(row, matrix.rows[row.number], resting_places_);
    first_sources_[row.number] = row.first_place + row.degree;
  }
}

std::uint32_t QcSchedule::take_buffer() {
  if (free_.empty()) return static_cast<std::uint32_t>(buffers_++ * buffer_size_);
  const std::uint32_t buffer = free_.back();
  free_.pop_back();
  return buffer;
}

void QcSchedule::list_sources(const ScheduledRow& row, std::span<const Circulant> circulants,
                              std::vector<std::uint32_t>& places) const {
  for (std::uint32_t j = 0; j < row.degree; ++j) {
    const ScheduledColumn& column = columns_[circulants[j].column];
    std::size_t entry = row.first_place + j;
    for (std::size_t i = 0, place = offset(column.turn, circulants[j].shift); i < length_;
         i += lanes_, place = stepped(place))
      places[entry += row.degree] = static_cast<std::uint32_t>(column.buffer + place);
  }
}

void QcSchedule::add_row(std::span<const Circulant> circulants, std::uint32_t number) {
  const auto degree = static_cast<std::uint32_t>(circulants.size());
  ScheduledRow& row = rows_.emplace_back(
      ScheduledRow{number, degree, static_cast<std::uint32_t>(places_.size()), 0});
  places_.resize(places_.size() + degree * (1 + padded_length() / lanes_));
  std::uint32_t* const targets = &places_[row.first_place];
  list_sources(row, circulants, places_);

  freed_by_row_.clear();
  for (std::uint32_t first = 0, end = 0; first < degree; first = end) {
    const Circulant& circulant = circulants[first];
    while (end < degree && circulants[end].column == circulant.column) ++end;
    ScheduledColumn& column = columns_[circulant.column];
    const auto home = static_cast<std::uint32_t>(home_of(circulant.column));
    // A ring that is already turned as it should be can be written where it is.
    const std::uint32_t target = number == column.last_row        ? home
                                 : circulant.shift == column.turn ? column.buffer
                                                                  : take_buffer();
    targets[first] = target;
    if (end - first > 1) {
      for (std::uint32_t j = first; j < end; ++j)
        freed_by_row_.push_back(targets[j] = take_buffer());
      merges_.push_back({first, end - first, target});
      ++row.merges;
    }
    if (column.buffer != home && column.buffer != target) freed_by_row_.push_back(column.buffer);
    column.buffer = target;
    column.turn = circulant.shift;
  }
  free_.insert(free_.end(), freed_by_row_.begin(), freed_by_row_.end());
}

}  // namespace parifold::cpu
