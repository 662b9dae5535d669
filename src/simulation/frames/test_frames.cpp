#include "simulation/frames/test_frames.hpp"

#include <algorithm>

#include "core/soft_types.hpp"
#include "runtime/decoder_access.hpp"

namespace parifold {

TestFrames::FrameStore::FrameStore(const Decoder& decoder, std::size_t capacity,
                                   std::size_t frame_bytes)
    : decoder_(decoder),
      frame_bytes_(frame_bytes),
      pinned_(decoder.allocate(capacity * frame_bytes, Memory::pinned)) {}

template <class T>
std::span<T> TestFrames::FrameStore::frames(FramePlace place, std::size_t first,
                                            std::size_t count) const {
  std::byte* const start = place == FramePlace::pageable ? pageable_.data()
                           : place == FramePlace::device ? device_.as<std::byte>().data()
                                                         : pinned_.as<std::byte>().data();
  return {reinterpret_cast<T*>(start + first * frame_bytes_), count * frame_bytes_ / sizeof(T)};
}

void TestFrames::FrameStore::send(FramePlace to, std::size_t count) {
  const auto bytes = frames<std::byte>(FramePlace::pinned, 0, count);
  if (to == FramePlace::pageable) {
    pageable_.resize(pinned_.size());
    std::ranges::copy(bytes, pageable_.begin());
  } else if (to == FramePlace::device) {
    if (device_.size() != pinned_.size())
      device_ = decoder_.allocate(pinned_.size(), Memory::device);
    device_.write(bytes);
  }
}

void TestFrames::FrameStore::fetch(FramePlace from, std::size_t count) {
  const auto bytes = frames<std::byte>(FramePlace::pinned, 0, count);
  if (from == FramePlace::pageable) std::copy_n(pageable_.begin(), bytes.size(), bytes.begin());
  if (from == FramePlace::device) device_.read(bytes);
}

std::size_t TestInput::frame_bytes(const Code& code, const ChannelModel& channel) const {
  return size_of(type) *
         (is_complex ? 2 * channel.symbols().constellation().symbols(code.sent()) : code.sent());
}

TestFrames::TestFrames(Decoder& decoder, const FrameSource& source, std::size_t capacity,
                       const TestInput& input, const ChannelModel* channel)
    : decoder_(decoder),
      source_(source),
      form_(input),
      channel_(channel),
      capacity_(capacity),
      input_(decoder, capacity,
             channel != nullptr ? input.frame_bytes(source.code(), *channel)
                                : source.code().sent() * sizeof(float)),
      variances_(
          decoder, capacity,
          input.variances == Variances::symbol && channel != nullptr
              ? channel->symbols().constellation().symbols(source.code().sent()) * sizeof(float)
              : 0),
      syndromes_(decoder, capacity, source.syndrome_bytes()),
      bits_(decoder, capacity, packed_bytes(source.counted_bits())),
      outcomes_(decoder, capacity, sizeof(Outcome)),
      truth_(capacity * packed_bytes(source.counted_bits())) {}

void TestFrames::generate(ThreadPool& pool, const ChannelModel& channel, std::uint64_t first_number,
                          std::size_t count) {
  const SoftType type = form_.type;
  const double full_scale = type == SoftType::i8 ? 127 : 32767;
  const auto scale = static_cast<float>(!is_integer(type)  ? 1
                                        : form_.is_complex ? usual_gain_of(encoding_of(type))
                                                           : full_scale / channel.large_llr());
  const std::size_t truth_bytes = packed_bytes(source_.counted_bits());
  const bool is_direct = type == SoftType::f32 && !form_.is_complex;
  WorkQueue frames(count);
  pool.run(count, [&](std::size_t /*worker*/) {
    FrameSource::Scratch scratch;
    std::vector<float> llrs(is_direct || form_.is_complex ? 0 : source_.code().sent());
    while (const auto frame = frames.take()) {
      source_.make(channel, first_number + *frame, scratch,
                   is_direct ? input_.frames<float>(FramePlace::pinned, *frame, 1) : llrs,
                   syndromes_.frames<std::uint8_t>(FramePlace::pinned, *frame, 1).data(),
                   &truth_[*frame * truth_bytes]);
      const auto& [symbols, variances] = scratch.received;
      const std::span values(reinterpret_cast<const float*>(symbols.data()), 2 * symbols.size());
      convert_soft(form_.is_complex ? values : llrs, scale, type,
                   input_.frames<std::byte>(FramePlace::pinned, *frame, 1).data());
      const auto given = variances_.frames<float>(FramePlace::pinned, *frame, 1);
      std::copy_n(variances.begin(), given.size(), given.begin());
    }
  });
}

void TestFrames::send_input(FramePlace to, std::size_t count) {
  input_.send(actual(to), count);
  variances_.send(actual(to), count);
  syndromes_.send(actual(to), count);
  // Nothing is copied, but the output needs its memory there too.
  bits_.send(actual(to), 0);
  outcomes_.send(actual(to), 0);
}

void TestFrames::fetch_output(FramePlace from, std::size_t count) {
  bits_.fetch(actual(from), count);
  outcomes_.fetch(actual(from), count);
}

void TestFrames::clear_output() {
  std::ranges::fill(bits_.frames<std::byte>(FramePlace::pinned, 0, capacity_), std::byte{0});
  std::ranges::fill(outcomes_.frames<Outcome>(FramePlace::pinned, 0, capacity_), Outcome{});
}

void TestFrames::decode(FramePlace place, std::size_t first, std::size_t count) {
  place = actual(place);
  const auto bytes = input_.frames<std::byte>(place, first, count);
  DecodeInput input{.syndromes = syndromes_.frames<std::uint8_t>(place, first, count),
                    .noises = variances_.frames<float>(place, first, count)};
  (form_.is_complex ? input.symbols : input.llrs) =
      SoftValues(bytes.data(), bytes.size() / size_of(form_.type), form_.type);
  if (form_.is_complex) input.modulation = channel_->symbols().constellation();
  if (form_.variances == Variances::call) input.noise = channel_->symbols().variance();
  DecoderAccess::decode_simulated(decoder_,
                                  {decoder_.code(),
                                   input,
                                   {.bits = bits_.frames<std::uint8_t>(place, first, count),
                                    .outcomes = outcomes_.frames<Outcome>(place, first, count),
                                    .selection = source_.selection()}});
}

FrameScore TestFrames::score(std::size_t frame) const {
  const auto decided = bits_.frames<std::uint8_t>(FramePlace::pinned, frame, 1);
  return score_of(std::span(truth_).subspan(frame * decided.size(), decided.size()), decided,
                  outcomes_.frames<Outcome>(FramePlace::pinned, frame, 1).front());
}

}  // namespace parifold
