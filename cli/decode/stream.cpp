#include "decode/stream.hpp"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "console.hpp"
#include "runtime/decoder_access.hpp"

namespace parifold::cli {
namespace {

// A thread reads frames into rooms, the decoder's threads decode them, and the caller writes them.
class Stream {
 public:
  Stream(DecodeSource& source, Decoder& decoder, DecodeSink& sink)
      : source_(source), decoder_(decoder), sink_(sink) {
    const std::size_t batch = decoder.batch_size();
    const std::size_t other_bytes = source.syndrome_bytes() + sink.bytes_for_a_frame();
    // A CPU's batch is small already, and any less would leave threads idle.
    const auto fitting = [&](std::size_t batches, std::size_t room_bytes, std::size_t frame_bytes) {
      const std::size_t frames =
          decoder.on_gpu() ? std::min(batches * batch, room_bytes / frame_bytes) : batch;
      return std::max<std::size_t>(
          std::min<std::uint64_t>(frames, source.total_frames().value_or(frames)), 1);
    };
    frames_to_read_ = fitting(1, kRoomBytes / 2, source.input_bytes() + other_bytes);
    // A GPU is partly idle at the end of each call, and supplied values take no room.
    frames_to_supply_ = fitting(4, kRoomBytes, other_bytes);
    for (Room& room : rooms_) {
      room = {
          std::make_unique_for_overwrite<std::byte[]>(frames_to_read_ * source.input_bytes()),
          std::make_unique_for_overwrite<std::byte[]>(frames_to_supply_ * source.syndrome_bytes()),
          sink.make_room(frames_to_supply_)};
    }
    reader_ = std::thread([this] { read(); });
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  ~Stream() {
    std::unique_lock lock(mutex_);
    is_stopping_ = true;
    changed_.notify_all();
    changed_.wait(lock, [&] { return decoded_ == submitted_; });
    lock.unlock();
    reader_.join();
  }

  void write_all(DecodeReport& report) {
    Progress progress;
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(
          lock, [&] { return can_submit() || decoded_ != 0 || (has_read_all_ && parts_.empty()); });
      if (parts_.empty()) break;
      if (can_submit()) {
        submit_next(lock);
        continue;
      }
      const StreamPart& part = parts_.front();
      lock.unlock();
      part.ticket.wait();
      sink_.write(output_of(part), report);
      if (progress.due()) progress.show(progress_after(part.chunk));
      lock.lock();
      rooms_freed_ += part.ends_its_room ? 1 : 0;
      parts_.pop_front();
      --submitted_;
      --decoded_;
      changed_.notify_all();
    }
    if (read_error_) std::rethrow_exception(read_error_);
  }

 private:
  static constexpr std::size_t kRoomBytes = std::size_t{128} << 20;

  struct Room {
    std::unique_ptr<std::byte[]> values;
    std::unique_ptr<std::byte[]> syndromes;
    OutputRoom output;
  };

  // Frames that lie together in a room, and go to the decoder in one call.
  struct StreamPart {
    const Room* room;
    std::size_t first;
    Chunk chunk;
    bool ends_its_room;
    FrameSupply supply = {};
    Ticket ticket = {};
  };

  std::span<std::byte> values_of(const Room& room, std::size_t first) const {
    return std::span(room.values.get(), frames_to_read_ * source_.input_bytes())
        .subspan(first * source_.input_bytes());
  }
  std::span<std::byte> syndromes_of(const Room& room, std::size_t first) const {
    return std::span(room.syndromes.get(), frames_to_supply_ * source_.syndrome_bytes())
        .subspan(first * source_.syndrome_bytes());
  }
  DecodeOutput output_of(const StreamPart& part) const {
    return sink_.describe(part.room->output, part.first, part.chunk.frames);
  }

  bool can_submit() const {
    return submitted_ < parts_.size() &&
           (decoded_ == submitted_ || parts_[submitted_].ends_its_room || has_read_all_);
  }

  void submit_next(std::unique_lock<std::mutex>& lock) {
    StreamPart& part = parts_[submitted_++];
    lock.unlock();
    try {
      const Job job{decoder_.code(),
                    source_.describe(values_of(*part.room, part.first),
                                     syndromes_of(*part.room, part.first), part.chunk),
                    output_of(part)};
      const auto count_it = [this](const std::exception_ptr& /*error*/) {
        const std::lock_guard guard(mutex_);
        ++decoded_;
        changed_.notify_all();
      };
      part.ticket = DecoderAccess::submit_unchecked(decoder_, job, count_it,
                                                    part.supply ? &part.supply : nullptr);
    } catch (...) {
      lock.lock();
      --submitted_;
      throw;
    }
    lock.lock();
  }

  std::string progress_after(const Chunk& chunk) const {
    const auto total = source_.total_frames();
    return fmt::format("{}{} frames on {}", chunk.first + chunk.frames,
                       total ? fmt::format(" of {}", *total) : "", decoder_.device());
  }

  void read() noexcept {
    std::exception_ptr error;
    try {
      for (std::size_t number = 0; fill(number);) ++number;
    } catch (...) {
      error = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    read_error_ = error;
    has_read_all_ = true;
    changed_.notify_all();
  }

  // Returns false at the end.
  bool fill(std::size_t number) {
    {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return is_stopping_ || number < rooms_freed_ + rooms_.size(); });
      if (is_stopping_) return false;
    }
    const Room& room = rooms_[number % rooms_.size()];
    if (source_.can_supply()) {
      const Chunk chunk = source_.skip(syndromes_of(room, 0), frames_to_supply_);
      return add({&room, 0, chunk, true, source_.supply_of(chunk)});
    }
    for (StreamPart part{&room, 0, {}, false}; !part.ends_its_room;
         part.first += part.chunk.frames) {
      part.chunk = source_.read(values_of(room, part.first), syndromes_of(room, part.first));
      part.ends_its_room =
          part.first + part.chunk.frames == frames_to_read_ || source_.can_supply();
      if (!add(part)) return false;
    }
    return true;
  }

  // The part joins the one before it, if that is still waiting and like it.
  bool add(StreamPart part) {
    const std::lock_guard lock(mutex_);
    if (part.chunk.frames == 0 || is_stopping_) return false;
    StreamPart* const last = submitted_ < parts_.size() ? &parts_.back() : nullptr;
    if (last != nullptr && !last->ends_its_room &&
        last->chunk.shares_values == part.chunk.shares_values &&
        last->chunk.holds_integers == part.chunk.holds_integers) {
      last->chunk.frames += part.chunk.frames;
      last->ends_its_room = part.ends_its_room;
    } else {
      parts_.push_back(std::move(part));
    }
    if (can_submit()) changed_.notify_all();
    return true;
  }

  DecodeSource& source_;
  Decoder& decoder_;
  DecodeSink& sink_;
  std::size_t frames_to_read_ = 0;
  std::size_t frames_to_supply_ = 0;
  std::array<Room, 3> rooms_;

  std::mutex mutex_;
  std::condition_variable changed_;
  // Those that are not written yet. So many of the first are submitted, and so many decoded.
  std::deque<StreamPart> parts_;
  std::size_t submitted_ = 0;
  std::size_t decoded_ = 0;
  std::size_t rooms_freed_ = 0;
  bool has_read_all_ = false;
  bool is_stopping_ = false;
  std::exception_ptr read_error_;
  std::thread reader_;
};

}  // namespace

void decode_stream(DecodeSource& source, Decoder& decoder, DecodeSink& sink, DecodeReport& report) {
  Stream(source, decoder, sink).write_all(report);
}

}  // namespace parifold::cli
