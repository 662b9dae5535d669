#include "simulation/frames/device_frames.hpp"

#include "codes/code_access.hpp"
#include "simulation/channel/random.hpp"

namespace parifold {

DeviceFrames::DeviceFrames(Device& device, const FrameSource& source)
    : DeviceFrames(
          device, source,
          source.syndrome_bytes() == 0
              ? program_for_codewords(model_of(source.code()), ProgramInput::random)
              : program_for_syndromes(model_of(source.code()).ldpc(), ProgramInput::random)) {}

DeviceFrames::DeviceFrames(Device& device, const FrameSource& source, const WordProgram& program)
    : device_(device),
      source_(source),
      kernels_(device.make_frame_kernels()),
      queue_(device.make_queue()),
      program_(device, program.sums),
      random_bits_(program.input_bits),
      sent_(program_.upload(program.sent)),
      syndrome_(program_.upload(program.syndrome)),
      buffers_(device) {
  facts_.slices = program_.slices();
  Slices counted = source.selection() == Selection::sent ? program.sent : program.message;
  if (source.selection() != Selection::sent && !source.counts_the_encoders_input()) {
    counted.resize(source.counted_bits());
    for (std::size_t i = 0; i < counted.size(); ++i)
      counted[i] = program.variables[source.counted_variable(i)];
  }
  counted_ = program_.upload(counted);
}

std::size_t DeviceFrames::frame_bytes() const {
  return packed_bytes(facts_.slices) + sizeof(float) * sent_.size() + source_.syndrome_bytes() +
         packed_bytes(counted_.size()) + sizeof(Outcome) + sizeof(FrameScore);
}

std::size_t DeviceFrames::most_bytes_in_a_buffer() const {
  return std::max({packed_bytes(facts_.slices), sizeof(float) * sent_.size(), sizeof(Outcome)});
}

void DeviceFrames::generate(const ChannelModel& channel, std::uint64_t first_frame,
                            std::size_t count) {
  facts_.level = channel.noise_level();
  facts_.key = FrameRandom(source_.seed(), channel.channel(), 0).key();
  facts_.first_frame = first_frame;
  facts_.frames = static_cast<std::uint32_t>(count);

  launch(FrameStep::draw_words, random_bits_, 32, GROUP_FRAMES, {slices_});
  program_.run(*kernels_, *queue_, facts_, slices_);
  if (!syndrome_.empty())
    launch(FrameStep::pack_bits, syndrome_.size(), 8, GROUP_FRAMES,
           {slices_, syndrome_.data(), syndromes_});
  if (channel.needs_symbols()) {
    receive_symbols(channel.symbols());
  } else {
    const std::size_t axis_bits = facts_.level.axis_bits;
    launch(axis_bits == 1 ? FrameStep::receive_bits : FrameStep::receive_qam, sent_.size(),
           4 * axis_bits, FRAMES_RECEIVED_TOGETHER, {slices_, sent_.data(), llrs_});
  }
  device_.finish(*queue_);
}

void DeviceFrames::receive_symbols(const SymbolChannel& channel) {
  const ConstellationModel& model = model_of(channel.constellation());
  const common::DemapFacts facts = channel.demap_facts(sent_.size());
  if (!symbol_room_ || symbol_room_->constellation.name() != model.name) {
    SymbolRoom fresh{channel.constellation(), Allocations(device_)};
    symbol_room_.reset();
    fresh.points = fresh.memory.upload(model.signal_points());
    fresh.sent = fresh.memory.allocate<std::uint8_t>(capacity_ * packed_bytes(facts.sent));
    fresh.demapping = {
        facts,
        0,
        fresh.memory.allocate<std::byte>(capacity_ * facts.symbols * sizeof(SignalPoint)),
        fresh.memory.allocate<float>(capacity_ * facts.symbols),
        fresh.memory.upload(model.candidates),
        fresh.memory.allocate<common::SignalLevel>(capacity_),
        llrs_};
    symbol_room_.emplace(std::move(fresh));
  }
  SymbolRoom& room = *symbol_room_;
  if (!demapper_) demapper_ = device_.make_demapper();
  Demapping& demapping = room.demapping;
  demapping.facts = facts;
  demapping.frames = facts_.frames;
  facts_.level = channel.noise_level();
  facts_.mapping = facts.mapping;
  facts_.sent = facts.sent;
  launch(FrameStep::pack_bits, facts.sent, 8, GROUP_FRAMES, {slices_, sent_.data(), room.sent});
  launch(FrameStep::map_symbols, facts.symbols, 1, 1, {room.sent, room.points, demapping.symbols});
  launch(FrameStep::disturb_symbols, facts.symbols, 2, 1, {demapping.symbols, demapping.variances});
  demapper_->run(*queue_, demapping);
}

DecodeInput DeviceFrames::input() const {
  const std::size_t frames = facts_.frames;
  return {.llrs = SoftValues(llrs_, frames * sent_.size(), SoftType::f32),
          .syndromes = {syndromes_, frames * source_.syndrome_bytes()}};
}

DecodeOutput DeviceFrames::output() const {
  const std::size_t frames = facts_.frames;
  return {.bits = {decided_, frames * packed_bytes(counted_.size())},
          .outcomes = {outcomes_, frames},
          .selection = source_.selection()};
}

std::span<const FrameScore> DeviceFrames::score() {
  const std::size_t bytes = facts_.frames * sizeof(FrameScore);
  device_.clear(*queue_, scores_, bytes);
  launch(FrameStep::score_frames, counted_.size(), 8, GROUP_FRAMES,
         {slices_, counted_.data(), decided_, outcomes_, scores_});
  device_.copy(*queue_, scores_on_host_.get(), scores_, bytes);
  device_.finish(*queue_);
  return {static_cast<const FrameScore*>(scores_on_host_.get()), facts_.frames};
}

void DeviceFrames::make_room(std::size_t frames) {
  capacity_ = 0;
  symbol_room_.reset();
  buffers_.release();
  slices_ = buffers_.allocate<std::uint32_t>(ceil_div(frames, GROUP_FRAMES) * facts_.slices);
  llrs_ = buffers_.allocate<float>(frames * sent_.size());
  syndromes_ = buffers_.allocate<std::uint8_t>(frames * source_.syndrome_bytes());
  decided_ = buffers_.allocate<std::uint8_t>(frames * packed_bytes(counted_.size()));
  outcomes_ = buffers_.allocate<Outcome>(frames);
  scores_ = buffers_.allocate<FrameScore>(frames);
  scores_on_host_ = device_.allocate(frames * sizeof(FrameScore), Memory::pinned);
  capacity_ = frames;
}

}  // namespace parifold
