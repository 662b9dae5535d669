#include "reconcile/key_batch.hpp"

#include <algorithm>
#include <map>

#include "core/errors.hpp"
#include "core/os/system.hpp"

namespace parifold::reconcile {
namespace {

bool can_spread(const KeyCodes& codes) {
  const KeyCode& code = *codes.front();
  for (std::size_t row = 0; row < code.leaf_rows; ++row) {
    if (code.degree_of(row) > MOST_LEAF_ROW_DEGREE) return false;
  }
  return code.leaf_rows > LEAF_ROWS_IN_A_RUN &&
         std::ranges::count(codes, codes.front()) == std::ssize(codes);
}

}  // namespace

KeyDevice::KeyDevice(const std::string& name, int threads) {
  if (name != "auto" && devices_named(name).size() != 1)
    refuse("a party needs a single device, not {}", name);
  const auto prepare = [&](Placement& card) {
    const ActiveDevice active(*card.device);
    auto kernels = card.device->make_key_kernels(card.threads());
    queue_ = card.device->make_queue();
    kernels_ = std::move(kernels);
  };
  placement_ = std::move(place({.device = name, .threads = threads}, prepare).front());
}

KeyBatch::KeyBatch(KeyDevice& device, KeyCodes codes, Work work,
                   std::span<const std::uint32_t> sample_counts)
    : device_(device), codes_(std::move(codes)), frames_(codes_.size()) {
  Device& card = *device_.placement_->device;
  const bool is_spread = work == Work::decoding && card.is_gpu() && can_spread(codes_);
  take(std::span(frames_).size_bytes());
  // The totals come first, so that one call clears them.
  for (std::size_t i = 0; is_spread && i < size(); ++i) {
    frames_[i].totals = take(sizeof(std::int32_t) * code(i).columns * (code(i).z + KEY_SEAM));
    frames_[i].spread_rows = code(i).leaf_rows;
  }
  const std::size_t cleared_bytes = arena_bytes_;
  for (const RegionName name : {kBits, kChecks, kMarks}) {
    Region& region = regions_[name];
    for (const auto& code : codes_) {
      const std::size_t bits = name == kChecks ? std::size_t{code->all_rows()} * code->z
                               : name == kBits || work == Work::decoding ? code->variables()
                                                                         : 0;
      region.starts.push_back(region.starts.back() + bits / 8);
    }
    region.bytes.resize(region.starts.back());
    region.place = take(region.bytes.size());
  }

  std::vector<std::uint32_t> tables;
  std::map<const KeyCode*, std::size_t> table_starts;
  for (const auto& code : codes_) {
    if (!table_starts.emplace(code.get(), tables.size() * sizeof tables[0]).second) continue;
    tables.insert(tables.end(), code->rows.begin(), code->rows.end());
    tables.insert(tables.end(), code->edges.begin(), code->edges.end());
  }
  const std::size_t tables_place = take(std::span(tables).size_bytes());

  for (std::size_t i = 0; i < size(); ++i) {
    common::KeyFrame& frame = frames_[i];
    frame.rows = tables_place + table_starts[&code(i)];
    frame.edges = frame.rows + std::span(code(i).rows).size_bytes();
    frame.bits = regions_[kBits].place + regions_[kBits].starts[i];
    frame.checks = regions_[kChecks].place + regions_[kChecks].starts[i];
    frame.marks = regions_[kMarks].place + regions_[kMarks].starts[i];
    frame.z = code(i).z;
    frame.columns = code(i).columns;
    frame.leaf_rows = code(i).leaf_rows;
    frame.all_rows = code(i).all_rows();
    frame.first_sent = code(i).punctured_columns * frame.z;
    frame.sample_count = sample_counts.empty() ? 0 : sample_counts[i];
    frame.is_active = 1;
    place_state(frame, code(i), work);
  }

  const ActiveDevice active(card);
  arena_ = card.allocate(arena_bytes_, Memory::device);
  if (!card.is_gpu()) prefer_huge_pages(arena_.get(), arena_bytes_);
  if (is_spread) card.clear(*device_.queue_, arena_.get(), cleared_bytes);
  copy(at(tables_place), tables.data(), std::span(tables).size_bytes());
}

std::size_t KeyBatch::take(std::size_t bytes) {
  constexpr std::size_t kCacheLine = 128;
  return std::exchange(arena_bytes_, round_up(arena_bytes_ + bytes + 1, kCacheLine));
}

void KeyBatch::place_state(common::KeyFrame& frame, const KeyCode& code, Work work) {
  const std::size_t step_bytes = work == Work::decoding ? sizeof(std::int16_t) : 0;
  frame.posteriors = take(step_bytes * code.columns * (code.z + KEY_SEAM));
  frame.biases = take(step_bytes * code.all_rows() * code.z);
  const std::size_t sample_bytes = sizeof(std::int16_t) * frame.sample_count;
  frame.messages = frame.samples =
      take(std::max(step_bytes * code.rows.back() * code.z, sample_bytes + frame.sample_count));
  frame.rotations = frame.samples + sample_bytes;
}

void KeyBatch::copy(void* to, const void* from, std::size_t bytes) {
  Device& card = *device_.placement_->device;
  const std::scoped_lock lock(device_.queue_mutex_);
  const ActiveDevice active(card);
  card.copy(*device_.queue_, to, from, bytes);
  card.finish(*device_.queue_);
}

void KeyBatch::write_samples(std::size_t i, std::span<const std::int16_t> samples) {
  copy(at(frames_[i].samples), samples.data(), samples.size_bytes());
}

void KeyBatch::write_rotations(std::size_t i, std::span<const std::uint8_t> rotations) {
  copy(at(frames_[i].rotations), rotations.data(), rotations.size());
}

void KeyBatch::read_rotations(std::size_t i, std::span<std::uint8_t> rotations) {
  copy(rotations.data(), at(frames_[i].rotations), rotations.size());
}

void KeyBatch::launch(std::uint32_t step) {
  const ActiveDevice active(*device_.placement_->device);
  device_.kernels_->run(*device_.queue_, step, arena_.get(), frames_);
}

void KeyBatch::launch_decoding() {
  if (frames_.front().spread_rows == 0) return launch(KEY_DECODE);
  // Launches that find no active frame cost less than waiting for each iteration.
  constexpr int kIterationsBetweenLooks = 8;
  for (int i = 0; i < kIterationsBetweenLooks; ++i) {
    for (const std::uint32_t step : {KEY_TO_TOTALS, KEY_LEAF_ROWS, KEY_FROM_TOTALS, KEY_DECODE})
      launch(step);
  }
}

void KeyBatch::run(std::uint32_t step) {
  if (!has_active_frames()) return;
  send_frames();
  if (step == KEY_SYNDROMES) send(kBits);
  if (step == KEY_START_BITS || step == KEY_START_SAMPLES) send(kChecks);
  launch(step);
  fetch_frames();
  if (step == KEY_SYNDROMES) fetch(kChecks);
  if (step == KEY_SELECT) fetch(kMarks);
}

void KeyBatch::decode() {
  if (!has_active_frames()) return;
  for (common::KeyFrame& frame : frames_) frame.progress = {};
  send_frames();
  send(kBits);
  send(kMarks);
  launch(KEY_LEARN);
  while (has_active_frames()) {
    launch_decoding();
    fetch_frames();
  }
  fetch(kBits);
}

}  // namespace parifold::reconcile
