#include "backends/cpu/qc/qc_lanes.hpp"

#include <utility>

#include "backends/cpu/aligned_array.hpp"
#include "backends/cpu/qc/qc_schedule.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/qc/qc_lanes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backends/cpu/qc/qc_min_sum-inl.hpp"
#include "backends/cpu/qc/qc_sum_product-inl.hpp"
#include "backends/cpu/qc/qc_values-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace parifold::cpu::HWY_NAMESPACE {
namespace {

template <class Rule>
class Lanes final : public QcValues<typename Rule::T> {
  using T = typename Rule::T;
  using Base = QcValues<T>;
  using Base::kLanes;
  using Base::kTag;

 public:
  void resize(const QuasiCyclic& matrix, const RowOrder& order, std::size_t width) override {
    is_laid_out_ &= &matrix == matrix_ && width == width_;
    matrix_ = &matrix;
    order_ = &order;
    width_ = width;
    frame_stride_ = round_up(matrix.variables(), kLanes);
    const std::size_t size = width * frame_stride_ + kLanes;
    frames_ = frame_memory_.fit(2 * size);
    other_frames_ = frames_ + size;
  }

  T* values(std::size_t frame) override { return frames_ + frame * frame_stride_; }

  void start(std::span<const QcTarget> targets, const LdpcRules& rules,
             std::span<const std::uint8_t> idle_rows) override {
    if (!is_laid_out_ || !std::ranges::equal(idle_rows, idle_rows_)) lay_out(idle_rows);
    for (std::size_t frames = width_; frames > 1; frames /= 4) {
      Base::shuffle(frames_, other_frames_, width_ * frame_stride_,
                    std::min<std::size_t>(frames, 4));
      std::swap(frames_, other_frames_);
    }
    const std::size_t length = schedule_.length();
    for (std::size_t column = 0; column < matrix_->columns; ++column) {
      const T* const from = frames_ + column * length;
      T* const ring = posteriors_ + schedule_.home_of(column);
      copy_turned(from, length - schedule_.place_of(column, 0), ring);
      close_ring(ring, schedule_.length());
    }
    find_known_bits(targets);
    is_first_ = true;
    rule_.start(targets, rules);
    load_syndromes(targets);
  }

  void iterate() override {
    RowPass<T> pass{.posteriors = posteriors_,
                    .places = nullptr,
                    .degree = 0,
                    .length = schedule_.length(),
                    .messages = messages_,
                    .is_first = std::exchange(is_first_, false),
                    .signs = nullptr,
                    .scratch = scratch_};
    const std::size_t padded_length = schedule_.padded_length();
    const QcSchedule::Merge* merge = schedule_.merges();
    for (const QcSchedule::ScheduledRow row : schedule_.rows()) {
      pass.places = schedule_.places() + row.first_place;
      pass.degree = row.degree;
      pass.signs = signs_of(row.number);
      if (row.number == 0 && matrix_->staircase) {
        update_without_last_edge(pass);
      } else {
        rule_.update(pass);
      }
      for (std::size_t i = 0; i < row.merges; ++i) add_up(*merge++, pass, row.number);
      pass.messages += row.degree * padded_length;
    }
    restore_known_bits();
  }

  void set(std::size_t frame, std::size_t index, T value) override {
    T* const ring = posteriors_ + schedule_.home_of(index / matrix_->z);
    ring[schedule_.place_of(index / matrix_->z, index % matrix_->z) + frame] = value;
    close_ring(ring, schedule_.length());
  }

  LaneCounts count_unsatisfied(std::size_t rows, std::uint32_t wanted,
                               std::uint32_t exact) override {
    // Multiplying a mask of frames by this gives the mask of their lanes.
    std::uint64_t every_frame = 0;
    for (std::size_t lane = 0; lane < kLanes; lane += width_)
      every_frame |= std::uint64_t{1} << lane;
    LaneCounts counts{};
    const std::size_t length = schedule_.length();
    for (std::size_t row = 0; row < rows && wanted != 0; ++row) {
      const std::size_t degree = matrix_->rows[row].size();
      const std::uint32_t* places = schedule_.resting_places(row);
      for (std::size_t i = 0; i < length; i += kLanes, places += degree) {
        std::uint64_t failed = 0;
        const auto test = [&]() HWY_ATTR { failed = failing_lanes(row, i, {places, degree}); };
        if (row == 0 && i == 0 && matrix_->staircase) {
          hiding(posteriors_ + places[degree - 1], posteriors_ + places[degree - 1], test);
        } else {
          test();
        }
        if (failed == 0) continue;
        failed &= wanted * every_frame;
        if (length - i < kLanes) failed &= (std::uint64_t{1} << (length - i)) - 1;
        for (; failed != 0; failed &= failed - 1) {
          const std::size_t frame =
              static_cast<std::size_t>(std::countr_zero(failed)) & (width_ - 1);
          ++counts[frame];
          wanted &= exact | ~(1U << frame);
        }
      }
    }
    return counts;
  }

  void unload(std::size_t columns) override {
    frame_stride_ = round_up(columns * matrix_->z, kLanes);
    T* to = frames_;
    for (std::size_t column = 0; column < columns; ++column) {
      const T* const ring = posteriors_ + schedule_.home_of(column);
      copy_turned(ring, schedule_.place_of(column, 0), to);
      to += schedule_.length();
    }
    for (std::size_t frames = width_; frames > 1; frames /= 4) {
      Base::unshuffle(frames_, other_frames_, width_ * frame_stride_,
                      std::min<std::size_t>(frames, 4));
      std::swap(frames_, other_frames_);
    }
  }

 private:
  void lay_out(std::span<const std::uint8_t> idle_rows) {
    is_laid_out_ = false;
    idle_rows_.assign(idle_rows.begin(), idle_rows.end());
    schedule_.build(*matrix_, *order_, width_, kLanes, idle_rows);
    const std::size_t ring = schedule_.padded_length();
    std::size_t largest_degree = 0;
    std::size_t message_count = 0;
    for (const QcSchedule::ScheduledRow& row : schedule_.rows()) {
      largest_degree = std::max<std::size_t>(largest_degree, row.degree);
      message_count += row.degree * ring;
    }
    const std::size_t posteriors = schedule_.buffers() * schedule_.buffer_size();
    const std::size_t scratch = 4 * largest_degree * kLanes;
    T* next = memory_.fit(posteriors + message_count + scratch +
                          (matrix_->columns + matrix_->rows.size()) * ring);
    const auto take = [&](std::size_t count) { return std::exchange(next, next + count); };
    posteriors_ = take(posteriors);
    messages_ = take(message_count);
    scratch_ = take(scratch);
    known_ = take(matrix_->columns * ring);
    signs_ = next;
    known_columns_.reserve(matrix_->columns);
    is_laid_out_ = true;
  }

  void find_known_bits(std::span<const QcTarget> targets) {
    known_columns_.clear();
    if (std::ranges::none_of(targets, &QcTarget::has_known_bits)) return;
    const std::size_t length = schedule_.length();
    const auto largest = hn::Set(kTag, std::numeric_limits<T>::max());
    T* known = known_;
    for (std::uint32_t column = 0; column < matrix_->columns; ++column) {
      bool any = false;
      for (std::size_t i = 0; i < length; i += kLanes) {
        const auto values = hn::Load(kTag, posteriors_ + schedule_.home_of(column) + i);
        const auto is_known = hn::Eq(hn::Abs(values), largest);
        hn::Store(hn::IfThenElseZero(is_known, values), kTag, known + i);
        any |= !hn::AllFalse(kTag, is_known);
      }
      if (!any) continue;
      known_columns_.push_back(column);
      known += schedule_.padded_length();
    }
  }

  // Enough messages would outweigh even the largest posterior.
  void restore_known_bits() const {
    const T* known = known_;
    for (const std::uint32_t column : known_columns_) {
      T* const ring = posteriors_ + schedule_.home_of(column);
      for (std::size_t i = 0; i < schedule_.length(); i += kLanes, known += kLanes) {
        const auto values = hn::Load(kTag, known);
        hn::Store(hn::IfThenElse(hn::Eq(values, hn::Zero(kTag)), hn::Load(kTag, ring + i), values),
                  kTag, ring + i);
      }
      close_ring(ring, schedule_.length());
    }
  }

  T* signs_of(std::size_t row) const {
    return has_syndromes_ ? signs_ + row * schedule_.padded_length() : nullptr;
  }

  void load_syndromes(std::span<const QcTarget> targets) {
    has_syndromes_ = targets[0].syndrome != nullptr;
    for (std::size_t row = 0; has_syndromes_ && row < matrix_->rows.size(); ++row) {
      T* sign = signs_of(row);
      for (std::size_t lane = 0; lane < matrix_->z; ++lane) {
        const std::size_t check = matrix_->check(row, lane);
        for (const QcTarget& target : targets)
          *sign++ = target.syndrome != nullptr && get_bit(target.syndrome, check) ? -1 : 0;
      }
    }
  }

  // Copies a column's values from `first` on, and then those before. It may write a vector more.
  HWY_INLINE void copy_turned(const T* from, std::size_t first, T* to) const {
    const std::size_t rest = schedule_.length() - first;
    for (std::size_t i = 0; i < rest; i += kLanes)
      hn::StoreU(hn::LoadU(kTag, from + first + i), kTag, to + i);
    for (std::size_t i = 0; i < first; i += kLanes)
      hn::StoreU(hn::LoadU(kTag, from + i), kTag, to + rest + i);
  }

  // While `work` runs, a variable of every frame is certainly 0, which is as good as absent. Its
  // values then go to `to`.
  template <class Work>
  void hiding(T* variable, T* to, Work work) const {
    std::array<T, kMostFramesTogether> hidden{};
    std::copy_n(variable, width_, hidden.begin());
    std::fill_n(variable, width_, std::numeric_limits<T>::max());
    work();
    std::copy_n(hidden.begin(), width_, to);
  }

  // Updates a staircase's first row, whose first check lacks the last edge.
  HWY_NOINLINE void update_without_last_edge(const RowPass<T>& pass) const {
    const std::size_t last = pass.degree - 1;
    std::fill_n(pass.messages + last * kLanes, width_, T{0});
    hiding(posteriors_ + pass.places[pass.degree + last], posteriors_ + pass.places[last],
           [&]() HWY_ATTR { rule_.update(pass); });
    close_ring(posteriors_ + pass.places[last], pass.length);
  }

  HWY_NOINLINE void add_up(const QcSchedule::Merge& merge, const RowPass<T>& pass,
                           std::size_t row) const {
    const Circulant* const circulants = &matrix_->rows[row][merge.first_edge];
    const std::uint32_t* const results = pass.places + merge.first_edge;
    T* const sum = posteriors_ + results[0];
    for (std::size_t j = 1; j < merge.edges; ++j) {
      T* const to = j + 1 == merge.edges ? posteriors_ + merge.target : sum;
      const std::uint32_t* before = results;
      std::size_t place = pass.length - (circulants[j].shift - circulants[0].shift) * width_;
      for (std::size_t i = 0; i < pass.length; i += kLanes, place = schedule_.stepped(place)) {
        const auto change =
            hn::SaturatedSub(hn::LoadU(kTag, posteriors_ + results[j] + place),
                             hn::LoadU(kTag, posteriors_ + *(before += pass.degree)));
        hn::Store(hn::SaturatedAdd(hn::Load(kTag, sum + i), change), kTag, to + i);
      }
    }
    close_ring(posteriors_ + merge.target, pass.length);
  }

  // Returns the mask of the unsatisfied checks in one vector of a row.
  HWY_INLINE std::uint64_t failing_lanes(std::size_t row, std::size_t first_lane,
                                         std::span<const std::uint32_t> places) const {
    auto signs = has_syndromes_ ? hn::Load(kTag, signs_of(row) + first_lane) : hn::Zero(kTag);
    // `least` falls from 1 to 0 only if a posterior is undecided, and `least - 1` is then negative.
    const hn::RebindToUnsigned<decltype(kTag)> unsigned_tag;
    auto least = hn::Set(unsigned_tag, 1);
#pragma GCC unroll 2
    for (const std::uint32_t place : places) {
      const auto posterior = hn::LoadU(kTag, posteriors_ + place);
      signs = hn::Xor(signs, posterior);
      least = hn::Min(least, hn::BitCast(unsigned_tag, posterior));
    }
    return Rule::lanes_in(
        hn::Lt(hn::Or(signs, hn::BitCast(kTag, least) - hn::Set(kTag, 1)), hn::Zero(kTag)));
  }

  const QuasiCyclic* matrix_ = nullptr;
  const RowOrder* order_ = nullptr;
  std::size_t width_ = 0;
  std::vector<std::uint8_t> idle_rows_;
  bool is_laid_out_ = false;
  QcSchedule schedule_;

  AlignedArray<T> frame_memory_;
  T* frames_ = nullptr;
  T* other_frames_ = nullptr;
  std::size_t frame_stride_ = 0;

  AlignedArray<T> memory_;
  T* posteriors_ = nullptr;
  T* messages_ = nullptr;
  bool is_first_ = true;
  T* scratch_ = nullptr;
  // Rings of the known bits' values, with zeros for the others, and their columns.
  T* known_ = nullptr;
  std::vector<std::uint32_t> known_columns_;
  T* signs_ = nullptr;
  bool has_syndromes_ = false;
  Rule rule_;
};

}  // namespace

std::unique_ptr<QcLanes<std::int8_t>> make_byte_lanes() {
  return std::make_unique<Lanes<ByteMinSum>>();
}
std::unique_ptr<QcLanes<std::int16_t>> make_word_lanes() {
  return std::make_unique<Lanes<WordSumProduct>>();
}

}  // namespace parifold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace parifold::cpu {

HWY_EXPORT(make_byte_lanes);
HWY_EXPORT(make_word_lanes);

template <>
std::unique_ptr<QcLanes<std::int8_t>> make_qc_lanes() {
  return HWY_DYNAMIC_DISPATCH(make_byte_lanes)();
}

template <>
std::unique_ptr<QcLanes<std::int16_t>> make_qc_lanes() {
  return HWY_DYNAMIC_DISPATCH(make_word_lanes)();
}

}  // namespace parifold::cpu
#endif
