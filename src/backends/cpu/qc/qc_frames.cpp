#include "backends/cpu/qc/qc_frames.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "backends/cpu/sparse/fixed_point.hpp"
#include "backends/host/integer_llrs.hpp"

namespace parifold::cpu {
namespace {

// Gathers eight values of a column at a time, so that one store writes them.
template <class T>
void transpose(const T* from, std::size_t rows, std::size_t columns, T* to) {
  constexpr std::size_t kRun = 8;
  for (std::size_t column = 0; column < columns; ++column, ++from) {
    std::size_t row = 0;
    for (; row + kRun <= rows; row += kRun) {
      std::array<T, kRun> run;
      for (std::size_t i = 0; i < kRun; ++i) run[i] = from[(row + i) * columns];
      to = std::copy(run.begin(), run.end(), to);
    }
    for (; row < rows; ++row) *to++ = from[row * columns];
  }
}

}  // namespace

// A longer row spreads its fixed cost, but leaves the first-level cache sooner. Frames that stop
// early wait for the others, so there are then fewer of them.
std::size_t frames_to_fill(const QuasiCyclic& matrix, std::size_t lanes, bool early_stop) {
  // With a frame in each lane, every load is aligned. That pays while the frames fit in the L2
  // cache.
  constexpr std::size_t kMostEdges = 3000;
  if (!early_stop && matrix.edges() <= kMostEdges) return std::min(lanes, kMostFramesTogether);
  const std::size_t wanted = (early_stop ? 3 : 6) * lanes;
  return std::min({std::bit_ceil(ceil_div(wanted, matrix.z)), lanes, kMostFramesTogether});
}

float byte_steps_for(float magnitude, float offset) {
  constexpr float kTypicalSteps = 13;
  // A frame of magnitude 0 has only unknown and known bits.
  const float steps = magnitude != 0 ? kTypicalSteps / magnitude : 1;
  // The offset is made a whole number of steps.
  const float whole = std::round(offset * steps);
  return whole >= 1 ? whole / offset : steps;
}

template <class T>
void QcFrames<T>::begin(const QuasiCyclic& matrix, const RowOrder& order, const LdpcRules& rules,
                        std::size_t count) {
  matrix_ = &matrix;
  rules_ = rules;
  count_ = count;
  lanes_->resize(matrix, order, std::bit_ceil(count_));
  // Lanes without a frame run on whatever is there.
  std::fill_n(targets_.begin(), std::bit_ceil(count_), QcTarget{});
  if (matrix.staircase) in_order_.resize(matrix.variables());
}

template <class T>
T* QcFrames<T>::begin_frame(std::size_t frame, float magnitude, const std::uint8_t* syndrome) {
  steps_[frame] =
      sizeof(T) == 1 ? byte_steps_for(magnitude, rules_.offset) : kLog2E * kStepsPerLog2;
  const auto in_steps = [&](float llr, float least, float most) {
    return static_cast<std::uint8_t>(std::clamp(llr * steps_[frame] + 0.5F, least, most));
  };
  targets_[frame] = {syndrome, in_steps(rules_.offset, 0, 127), in_steps(ADAPTIVE_REACH, 1, 255)};
  return matrix_->staircase ? in_order_.data() : lanes_->values(frame);
}

template <class T>
void QcFrames<T>::end_frame(std::size_t frame) {
  if (!matrix_->staircase) return;
  const std::size_t rows = matrix_->rows.size();
  const std::size_t z = matrix_->z;
  const T* const parity = &in_order_[matrix_->variables_in_order()];
  transpose(parity, z, rows, std::copy<const T*>(in_order_.data(), parity, lanes_->values(frame)));
}

template <class T>
void QcFrames<T>::load(std::size_t frame, std::span<const float> llrs, float magnitude,
                       const std::uint8_t* syndrome) {
  T* const values = begin_frame(frame, magnitude, syndrome);
  targets_[frame].has_known_bits = lanes_->quantise(llrs, steps_[frame], values);
  end_frame(frame);
}

template <class T>
void QcFrames<T>::load(std::size_t frame, std::span<const std::int8_t> sent, std::size_t first,
                       float gain, float magnitude, const std::uint8_t* syndrome) {
  T* const values = begin_frame(frame, magnitude, syndrome);
  std::fill_n(values, first, T{0});
  lanes_->quantise(sent, gain, steps_[frame], values + first);
  std::fill(values + first + sent.size(), values + matrix_->variables(), T{0});
  end_frame(frame);
}

template <class T>
void QcFrames<T>::start(std::span<const std::uint8_t> idle_rows) {
  lanes_->start(std::span(targets_).first(std::bit_ceil(count_)), rules_, idle_rows);
}

template <class T>
void QcFrames<T>::unload(std::size_t variables) {
  unloaded_ = variables <= matrix_->variables_in_order() ? variables : matrix_->variables();
  lanes_->unload(ceil_div(unloaded_, matrix_->z));
}

template <class T>
std::span<const T> QcFrames<T>::posteriors(std::size_t frame) {
  const T* const values = lanes_->values(frame);
  const std::size_t in_order = matrix_->variables_in_order();
  if (unloaded_ <= in_order) return {values, unloaded_};
  const std::size_t rows = matrix_->rows.size();
  const std::size_t z = matrix_->z;
  transpose(values + in_order, rows, z, std::copy_n(values, in_order, in_order_.data()));
  return in_order_;
}

template <class T>
float QcFrames<T>::soft_output(std::size_t frame, T posterior, float llr) const {
  const float largest =
      static_cast<float>(sizeof(T) == 1 ? kLargestChannelByte : std::numeric_limits<T>::max()) /
      steps_[frame];
  const float held =
      std::clamp(sizeof(T) == 1 ? llr : within_reach_of_words(llr), -largest, largest);
  return with_excess(static_cast<float>(posterior) / steps_[frame], llr - held);
}

template class QcFrames<std::int8_t>;
template class QcFrames<std::int16_t>;

}  // namespace parifold::cpu
