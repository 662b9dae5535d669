#include "decode/source.hpp"

#include <algorithm>

#include "codes/code_access.hpp"
#include "core/errors.hpp"
#include "core/soft_types.hpp"
#include "frame_files.hpp"
#include "io/arrays/element.hpp"
#include "modulation.hpp"
#include "options/value_list.hpp"
#include "runtime/calls/call.hpp"

namespace parifold::cli {
namespace {

float value_at(std::span<const std::byte> values, SoftType type, std::size_t index) {
  return with_type(type, [&]<class T>(T /*type*/) {
    return static_cast<float>(number_of(reinterpret_cast<const T*>(values.data())[index]));
  });
}

}  // namespace

Readers add_inputs(Transaction& files, const DecodeArguments& job) {
  return files.add_inputs({job.code.name, job.files.input, job.syndrome, job.sigmas, job.crossovers,
                           job.modulation, job.noise_file});
}

DecodeInput settings_of(const DecodeArguments& arguments) {
  DecodeInput settings{.sigma = arguments.sigma,
                       .crossover = arguments.crossover,
                       .auto_scale = arguments.llr_scale == "auto",
                       .positive_is_one = arguments.positive_is_one,
                       .modulation = load_modulation(arguments.modulation),
                       .noise = arguments.noise};
  if (!settings.auto_scale && !arguments.llr_scale.empty())
    settings.scale = narrow_to_float(parse_value("--llr-scale", arguments.llr_scale));
  return settings;
}

std::unique_ptr<FrameReader> open_values(const DecodeArguments& arguments, FrameShape shape) {
  const FileArguments& files = arguments.files;
  if (arguments.crossover || !arguments.crossovers.empty()) {
    shape = {.content = Content::bits,
             .values = shape.values,
             .mistakes = shape.mistakes,
             .may_be_cut = shape.may_be_cut};
  } else if (files.input_type.empty() && extension_of(without_gz(files.input)) == "bin") {
    refuse(
        "{}: a .bin file holds hard bits, which need --crossover P; for soft values, give "
        "--input-type",
        files.input);
  }
  const bool describes_symbols =
      !arguments.modulation.empty() || arguments.noise || !arguments.noise_file.empty();
  shape.expects_symbols |= describes_symbols;
  auto reader = open_input(files, shape);
  if (reader->holds_symbols() &&
      (arguments.probabilities || arguments.sigma || !arguments.sigmas.empty()))
    refuse("{}: these are complex symbols, whose noise is given by --noise or --noise-file",
           reader->name());
  if (!reader->holds_symbols() && describes_symbols)
    refuse(
        "{}: --modulation, --noise and --noise-file are for complex symbols, and these values are "
        "real; if they are I and Q in turn, give --input-type cf32 or ci16",
        reader->name());
  return reader;
}

void give_values(const FrameReader& reader, const SoftValues& values, bool are_integers,
                 DecodeInput& input) {
  if (reader.holds_symbols()) {
    input.symbols = {values.data(), values.size(), values.type()};
    return;
  }
  input.auto_scale |= are_integers && !input.scale;
  (input.sigma || !input.sigmas.empty() ? input.samples : input.llrs) = values;
}

DecodeSource::DecodeSource(const DecodeArguments& arguments, const Code& code)
    : sent_(input_values(model_of(code), arguments.decoder.input_all)),
      probabilities_(arguments.probabilities),
      are_bits_(arguments.crossover || !arguments.crossovers.empty()),
      are_shots_(!code.priors().empty() && arguments.syndrome.empty()),
      settings_(settings_of(arguments)) {
  if (are_shots_) {
    open_shots(arguments, code);
    return;
  }
  if (arguments.files.input == "-" && arguments.syndrome == "-") {
    refuse("the frames and the syndromes cannot both come from standard input");
  }
  const char* const all = code.has_matrix() ? "all n variables; for those, give --input-all"
                                            : "all n variables, and not only those sent";
  const CodeModel& model = model_of(code);
  const auto symbols = [&] {
    if (!settings_.modulation && model.constellation() == nullptr &&
        model.framing().standard == Framing::Standard::none)
      refuse("{}: this name does not fix a constellation; for symbols, give --modulation",
             code.name());
    return constellation_for(model, settings_.modulation).symbols(sent_);
  };
  // The names that receivers use take recordings, which end anywhere.
  const bool may_be_cut = model.framing().standard != Framing::Standard::none && !code.has_matrix();
  values_ = open_values(
      arguments,
      {.content = Content::soft,
       .values = sent_,
       .mistakes = {{code.n(), all}, {code.sent(), "the bits sent; leave out --input-all"}},
       .symbols = symbols,
       .may_be_cut = may_be_cut});
  if (!arguments.syndrome.empty()) {
    model_of(code).require_matrix();
    syndromes_ = open_frames(arguments.syndrome, arguments.syndrome_type, "--syndrome-type",
                             {Content::bits, code.m(), {{code.n(), "words, not their syndromes"}}});
    const auto frames = values_->total_frames();
    const auto syndromes = syndromes_->total_frames();
    if (frames && syndromes && frames != syndromes && frames != 1U)
      refuse_counts(*frames, *syndromes, "");
  }
  if (probabilities_ && values_->holds_integers()) {
    refuse("{}: probabilities cannot be integers", values_->name());
  }

  for (const std::string& path : {arguments.crossovers, arguments.sigmas, arguments.noise_file}) {
    if (!path.empty()) read_noise(path);
  }
}

void DecodeSource::open_shots(const DecodeArguments& arguments, const Code& code) {
  if (probabilities_ || are_bits_ || arguments.sigma || arguments.positive_is_one ||
      arguments.noise ||
      !(arguments.sigmas + arguments.llr_scale + arguments.modulation + arguments.noise_file)
           .empty())
    refuse(
        "{}: IN is a model's detection events, to which no flag about soft values applies; to "
        "give other priors as IN, give the events with --syndrome",
        code.name());
  if (arguments.files.input_type.empty() &&
      extension_of(without_gz(arguments.files.input)) == "bin")
    refuse(
        "{}: give --input-type b8 for Stim's order of packed bits, or --input-type bin for the "
        "most significant bit first",
        arguments.files.input);
  values_ = open_input(
      arguments.files,
      {Content::bits,
       code.m(),
       {{code.m() + code.observables(), "the detectors with the observables appended"}}});
}

void DecodeSource::read_noise(const std::string& path) {
  const std::size_t symbols = values_->frame_values() / 2;
  const bool has_symbols = values_->holds_symbols();
  const auto reader =
      open_frames(path, "", "",
                  {.content = Content::soft, .values = 1, .row_values = has_symbols ? symbols : 0});
  noise_ = read_all_values(*reader);
  noise_name_ = reader->name();
  if (has_symbols && (values_->total_frames() ? noise_.size() / symbols == values_->total_frames()
                                              : noise_.size() % symbols == 0))
    noise_in_a_frame_ = symbols;
  for (std::size_t i = 0; i < noise_.size(); ++i) {
    // Only a value that may be wrong is worth a name.
    if (has_symbols && noise_[i] > 0) continue;
    const std::string name = fmt::format("{}: the value for {} {}", noise_name_,
                                         noise_in_a_frame_ == 1 ? "frame" : "symbol", i);
    (has_symbols ? check_variance : are_bits_ ? check_crossover : check_sigma)(noise_[i], name);
  }
}

Chunk DecodeSource::next_chunk(std::size_t frames, bool shares_values) {
  frames_read_ += frames;
  if (!noise_.empty() && frames_read_ * noise_in_a_frame_ > noise_.size())
    refuse("{}: {} values, but there are more frames than that; give one for each frame{}",
           noise_name_, noise_.size(), values_->holds_symbols() ? ", or for each symbol" : "");
  return {frames, shares_values, values_->holds_integers(), frames_read_ - frames};
}

std::optional<std::uint64_t> DecodeSource::total_frames() const {
  return syndromes_ && values_->total_frames() == 1U ? syndromes_->total_frames()
                                                     : values_->total_frames();
}

Chunk DecodeSource::read(std::span<std::byte> input, std::span<std::byte> syndromes) {
  // A frame whose syndrome has come must not wait for the next one's. Values that can be supplied
  // are read only as far as the checks need.
  std::size_t most = input.size() / input_bytes();
  if (syndromes_ && !syndromes_->total_frames()) most = 1;
  if (frames_read_ == 0 && values_->can_read_anywhere())
    most = std::min(most, frames_to_explain(sent_));
  std::size_t frames =
      values_->read(input.first(most * input_bytes()), FrameReader::Patience::at_hand);
  if (frames == 0 && values_->frames_read() == 1 && syndromes_) {
    std::ranges::copy(sample_input_, input.begin());
    const std::size_t room = input.size() / input_bytes() * syndrome_bytes();
    return next_chunk(syndromes_->read(syndromes.first(room), FrameReader::Patience::at_hand),
                      true);
  }
  const auto look_from = [&](std::size_t first) {
    range_.add({.llrs = {input.data() + first * input_bytes(), (frames - first) * sent_,
                         values_->soft_type()}},
               sent_);
  };
  // Silence at the start must not pass for a file of bits, so more frames are waited for.
  if (checks_range()) look_from(0);
  if (range_.seems_mistaken()) {
    const std::size_t seen = frames;
    frames += values_->read(input.subspan(frames * input_bytes()), FrameReader::Patience::fill);
    look_from(seen);
  }
  range_.refuse_if_mistaken(kOptions, values_->name());
  if (probabilities_) check_probabilities(input, frames);
  read_syndromes(syndromes, frames);
  keep_samples(input.first(frames * input_bytes()), syndromes.first(frames * syndrome_bytes()));
  return next_chunk(frames, false);
}

void DecodeSource::read_syndromes(std::span<std::byte> syndromes, std::size_t frames) {
  if (syndromes_ && syndromes_->read(syndromes.first(frames * syndrome_bytes()),
                                     FrameReader::Patience::fill) != frames) {
    refuse_counts(frames_read_ + frames, syndromes_->frames_read(), "at least ");
  }
}

// The checks and the samples come first.
bool DecodeSource::can_supply() const {
  return values_->can_read_anywhere() && !probabilities_ &&
         (!checks_range() || range_.has_passed()) && frames_read_ >= frames_to_explain(sent_) &&
         values_->total_frames() == total_frames() && values_->total_frames() > 1U &&
         (!syndromes_ || syndromes_->total_frames());
}

Chunk DecodeSource::skip(std::span<std::byte> syndromes, std::size_t most_frames) {
  const std::size_t frames =
      std::min<std::uint64_t>(most_frames, values_->total_frames().value_or(0) - frames_read_);
  read_syndromes(syndromes, frames);
  return next_chunk(frames, false);
}

FrameSupply DecodeSource::supply_of(const Chunk& chunk) const {
  return [this, start = chunk.first * input_bytes()](std::uint64_t at, std::span<std::byte> bytes) {
    values_->read_at(start + at, bytes);
  };
}

void DecodeSource::keep_samples(std::span<const std::byte> input,
                                std::span<const std::byte> syndromes) {
  const std::size_t count =
      std::min(frames_to_explain(sent_) * input_bytes() - sample_input_.size(), input.size());
  std::ranges::copy(input.first(count), std::back_inserter(sample_input_));
  std::ranges::copy(syndromes.first(count / input_bytes() * syndrome_bytes()),
                    std::back_inserter(sample_syndromes_));
}

DecodeInput DecodeSource::samples() const {
  return describe(sample_input_, sample_syndromes_,
                  first_frames(sample_input_.size() / input_bytes()));
}

DecodeInput DecodeSource::describe(std::span<const std::byte> input,
                                   std::span<const std::byte> syndromes, const Chunk& chunk) const {
  if (are_shots_)
    return {.syndromes = {reinterpret_cast<const std::uint8_t*>(input.data()),
                          chunk.frames * input_bytes()}};
  DecodeInput call = settings_;
  const std::size_t frames = chunk.shares_values ? 1 : chunk.frames;
  const SoftValues values(input.data(), frames * values_->frame_values(), values_->soft_type());
  if (!noise_.empty())
    (are_bits_                  ? call.crossovers
     : values_->holds_symbols() ? call.noises
                                : call.sigmas) =
        std::span(noise_).subspan(chunk.first * noise_in_a_frame_,
                                  chunk.frames * noise_in_a_frame_);
  if (are_bits_) {
    call.bits = {reinterpret_cast<const std::uint8_t*>(input.data()), frames * input_bytes()};
  } else if (probabilities_) {
    call.probabilities = values;
  } else {
    give_values(*values_, values, chunk.holds_integers, call);
  }
  call.syndromes = {reinterpret_cast<const std::uint8_t*>(syndromes.data()),
                    chunk.frames * syndrome_bytes()};
  return call;
}

void DecodeSource::finish() {
  finish_reading(*values_);
  if (noise_.size() > (frames_read_ + (cut_report().empty() ? 0 : 1)) * noise_in_a_frame_)
    refuse(
        "{}: {} values, but there are {} frames{}", noise_name_, noise_.size(), frames_read_,
        values_->holds_symbols() ? fmt::format(" of {} symbols", values_->frame_values() / 2) : "");
  if (!syndromes_) return;
  std::vector<std::byte> one_more(syndrome_bytes());
  if (syndromes_->read(one_more, FrameReader::Patience::fill) != 0) {
    refuse("{}: there are more syndromes than the {} frames of {}", syndromes_->name(),
           frames_read_, values_->name());
  }
  finish_reading(*syndromes_);
}

// LLRs given as probabilities would otherwise pass for unknown bits.
void DecodeSource::check_probabilities(std::span<const std::byte> input, std::size_t frames) const {
  for (std::size_t i = 0; i < frames * sent_; ++i) {
    const float value = value_at(input, values_->soft_type(), i);
    if (value < 0 || value > 1) {
      refuse("{}: frame {}, position {}: {} is not a probability", values_->name(),
             values_->frames_read() - frames + i / sent_, i % sent_, value);
    }
  }
}

void DecodeSource::refuse_counts(std::uint64_t frames, std::uint64_t syndromes,
                                 const char* more) const {
  refuse("{}: {} syndromes, but {} has {}{} frames", syndromes_->name(), syndromes, values_->name(),
         more, frames);
}

}  // namespace parifold::cli
