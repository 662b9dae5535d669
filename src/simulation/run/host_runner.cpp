#include "core/stopwatch.hpp"
#include "simulation/frames/test_frames.hpp"
#include "simulation/run/frame_runner.hpp"

namespace parifold {
namespace {

class HostRunner : public FrameRunner {
 public:
  HostRunner(Decoder& decoder, const FrameSource& source)
      : frames_(decoder, source, SoftType::f32, decoder.batch_size()),
        pool_(decoder.options().threads) {}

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

}  // namespace

std::unique_ptr<FrameRunner> make_host_runner(Decoder& decoder, const FrameSource& source) {
  return std::make_unique<HostRunner>(decoder, source);
}

}  // namespace parifold
