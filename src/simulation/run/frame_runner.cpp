#include "simulation/run/frame_runner.hpp"

#include <list>

#include "core/stopwatch.hpp"
#include "runtime/decoder_access.hpp"
#include "runtime/devices.hpp"
#include "simulation/frames/device_frames.hpp"
#include "simulation/frames/test_frames.hpp"

namespace parifold {
namespace {

class HostRunner : public FrameRunner {
 public:
  HostRunner(Decoder& decoder, const FrameSource& source)
      : frames_(decoder, source, decoder.batch_size()), pool_(decoder.options().threads) {}

  std::size_t largest_batch() const override { return frames_.capacity(); }

  Scored run(const ChannelModel& channel, std::uint64_t first_frame, std::size_t count) override {
    frames_.generate(pool_, channel, first_frame, count);
    const double seconds = seconds_of([&] { frames_.decode(FramePlace::pinned, 0, count); });
    scores_.resize(count);
    for (std::size_t frame = 0; frame < count; ++frame) scores_[frame] = frames_.score(frame);
    return {scores_, seconds};
  }

 private:
  TestFrames frames_;
  ThreadPool pool_;
  std::vector<FrameScore> scores_;
};

class DeviceRunner : public FrameRunner {
 public:
  DeviceRunner(Decoder& decoder, const FrameSource& source)
      : decoder_(decoder),
        device_(*DecoderAccess::gpu(decoder)),
        frames_(device_, source),
        largest_batch_(fitting_batch()) {}

  std::size_t largest_batch() const override { return largest_batch_; }

  Scored run(const ChannelModel& channel, std::uint64_t first_frame, std::size_t count) override {
    const ActiveDevice active(device_);
    // A short run needs little memory.
    if (count > frames_.capacity()) frames_.make_room(std::min(2 * count, largest_batch_));
    frames_.generate(channel, first_frame, count);
    const double seconds = seconds_of([&] {
      DecoderAccess::decode_simulated(decoder_,
                                      {decoder_.code(), frames_.input(), frames_.output()});
    });
    return {frames_.score(), seconds};
  }

 private:
  // A batch ends with its slowest frames on an idle device, so it is as large as is cheap. The
  // decoder, other ranks and any symbols need memory too.
  std::size_t fitting_batch() const {
    constexpr std::size_t kLeastBytes = std::size_t{1} << 30;
    constexpr std::size_t kMostBytes = std::size_t{8} << 30;
    constexpr std::size_t kMostFrames = std::size_t{1} << 20;
    const std::size_t bytes = frames_.frame_bytes();
    const std::size_t wanted = std::max(4 * decoder_.batch_size(), kLeastBytes / bytes);
    const std::size_t fitting =
        std::min(std::min(kMostBytes, device_.free_bytes() / 4) / bytes,
                 device_.largest_allocation() / frames_.most_bytes_in_a_buffer() / 2);
    return std::clamp<std::size_t>(std::min(wanted, fitting), 1, kMostFrames);
  }

  Decoder& decoder_;
  Device& device_;
  DeviceFrames frames_;
  std::size_t largest_batch_;
};

// Each card makes, decodes and scores its own share of the frames.
class CardsRunner : public FrameRunner {
 public:
  CardsRunner(const Decoder& decoder, const FrameSource& source, const std::vector<DeviceId>& ids)
      : pool_(static_cast<int>(ids.size())), shares_(ids.size()) {
    DecoderOptions options = decoder.options();
    for (const DeviceId id : ids) {
      options.device = id.name();
      runners_.push_back(
          make_frame_runner(decoders_.emplace_back(decoder.code(), options), source));
      largest_share_ = std::min(largest_share_, runners_.back()->largest_batch());
    }
  }

  std::size_t largest_batch() const override { return runners_.size() * largest_share_; }

  Scored run(const ChannelModel& channel, std::uint64_t first_frame, std::size_t count) override {
    const std::size_t cards = std::min(runners_.size(), count);
    pool_.run(cards, [&](std::size_t card) {
      const std::size_t first = count * card / cards;
      shares_[card] =
          runners_[card]->run(channel, first_frame + first, count * (card + 1) / cards - first);
    });
    scores_.clear();
    double longest = 0;
    for (const auto& [scores, seconds] : std::span(shares_).first(cards)) {
      scores_.insert(scores_.end(), scores.begin(), scores.end());
      longest = std::max(longest, seconds);
    }
    return {scores_, longest};
  }

 private:
  std::list<Decoder> decoders_;
  std::vector<std::unique_ptr<FrameRunner>> runners_;
  std::size_t largest_share_ = ~std::size_t{0};
  ThreadPool pool_;
  std::vector<Scored> shares_;
  std::vector<FrameScore> scores_;
};

}  // namespace

std::unique_ptr<FrameRunner> make_frame_runner(Decoder& decoder, const FrameSource& source) {
  if (!decoder.on_gpu()) return std::make_unique<HostRunner>(decoder, source);
  if (const auto ids = devices_named(decoder.device()); ids.size() > 1)
    return std::make_unique<CardsRunner>(decoder, source, ids);
  const ActiveDevice active(*DecoderAccess::gpu(decoder));
  return std::make_unique<DeviceRunner>(decoder, source);
}

}  // namespace parifold
