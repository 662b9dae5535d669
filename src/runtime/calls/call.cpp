#include "runtime/calls/call.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "codes/code_access.hpp"
#include "codes/error_model.hpp"
#include "codes/frame_layout.hpp"
#include "codes/ldpc_code.hpp"
#include "core/frames.hpp"
#include "core/soft_types.hpp"
#include "plan/iterations.hpp"
#include "runtime/host_view.hpp"

namespace parifold {

void check_crossover(double crossover, std::string_view name) {
  in_range(name, crossover, 0.0, 0.5);
}

void check_sigma(double sigma, std::string_view name) { in_range(name, sigma, 1e-6, 1e6); }

void check_variance(double variance, std::string_view name) {
  if (!(variance > 0))
    refuse("{} must be a variance above 0, not {}; it is not in decibels", name, variance);
}

namespace {

void check_ranges(const DecodeInput& input) {
  if (input.crossover) check_crossover(*input.crossover);
  if (input.sigma) check_sigma(*input.sigma);
  if (input.scale) in_range("the input's scale", *input.scale, 1e-20F, 1e20F);
  if (input.noise) check_variance(*input.noise);
  if ((input.sigma && !input.sigmas.empty()) || (input.crossover && !input.crossovers.empty()) ||
      (input.noise && !input.noises.empty()))
    refuse("give the noise for the call or for each frame, not both");
}

// Returns false if there are no frames.
bool check_kind_of_input(const DecodeInput& input) {
  const bool llrs = input.llrs.size() != 0;
  const bool samples = input.samples.size() != 0;
  const bool bits = has_hard_bits(input);
  const bool symbols = input.symbols.size() != 0;
  const auto kinds = std::ranges::count(
      std::array{llrs, input.probabilities.size() != 0, samples, symbols, bits}, true);
  if (kinds == 0) return false;
  if (soft_values_of(input).type() == SoftType::u8 || input.symbols.type() == SoftType::u8)
    refuse("soft values need a signed type, and these are unsigned");
  if (kinds > 1) refuse("give only one of llrs, probabilities, samples, symbols and bits");
  if (!symbols && (input.modulation || input.noise || !input.noises.empty()))
    refuse("a modulation and its noise apply only to complex symbols");
  if ((!input.bits.empty() && input.unpacked_bits.size() != 0) ||
      (!input.syndromes.empty() && input.unpacked_syndromes.size() != 0))
    refuse("give bits or syndromes packed or unpacked, not both");
  if (samples != (input.sigma || !input.sigmas.empty()))
    refuse("samples need a sigma, and sigma applies only to samples");
  if (bits != (input.crossover || !input.crossovers.empty()))
    refuse("hard bits need a crossover, and crossover applies only to hard bits");
  if (!llrs && !samples &&
      (input.scale || (input.auto_scale && !symbols) || input.positive_is_one)) {
    refuse("a scale and a sign convention apply only to LLRs and samples");
  }
  if (input.scale && input.auto_scale) refuse("give a scale or ask for an automatic one, not both");
  return true;
}

// The margin of common::Scaling, for `sent` values that carry `k` bits. A decoder does best at
// about the true scale of its waterfall. That lies further from capacity for a short code, with few
// iterations, and for plain min-sum, most of all at low rates. At the highest rates, checks have
// weak messages, and too small a scale lets an offset erase them.
float margin_for(const ScaleNeeds& needs, float k, float sent) {
  constexpr float kMost = 0.45F;
  const float rate = k / sent;
  const float for_length = 3 / std::sqrt(std::max(k * (1 - rate), 1.0F));
  const float layered = static_cast<float>(needs.iterations) / (needs.flooding ? 2.0F : 1.0F);
  if (needs.use == ScaleUse::near_capacity) return for_length + 0.25F;
  if (needs.use == ScaleUse::adaptive)
    return std::min(for_length + std::min(0.12F + 25 / (layered * layered), 0.42F), 0.7F);
  if (needs.use == ScaleUse::true_llrs)
    return std::min(for_length + 0.12F + 17 / (layered * layered), kMost);
  const float for_low_rate = 2 * std::max(1.0F / 3 - rate, 0.0F);
  const float for_high_rate = std::clamp(5 * (rate - 0.88F), 0.0F, 0.3F);
  return std::min(for_length + 0.23F + for_low_rate, kMost) + for_high_rate;
}

// A user's matrix may be much further from capacity than a standard's, as with a high degree for
// every variable. Too small a scale would then cost it decibels.
float widened_margin(float margin, const LdpcCode& code) {
  constexpr double kAllowedFor = 0.22;
  constexpr double kMostAdded = 0.6;
  constexpr double kMost = 0.9;
  const double rate = std::clamp(
      static_cast<double>(code.approximate_k()) / static_cast<double>(code.sent()), 0.01, 0.97);
  const double gap = (code.information_needed() - rate) / (rate * (1 - rate));
  return static_cast<float>(
      std::min(margin + std::clamp(gap - kAllowedFor, 0.0, kMostAdded), kMost));
}

// A guess at what matters in a frame, from how receivers fill each type.
float usual_magnitude(Encoding encoding) {
  return encoding == ENCODING_I16 ? 64.0F : encoding == ENCODING_I8 ? 6.0F : 3.0F;
}

template <class T>
FrameArray<T> optional_array(std::string_view name, std::span<T> buffer, std::size_t stride,
                             std::size_t frames) {
  if (buffer.empty()) return {};
  require_frames(name, buffer.size(), stride, sizeof(T) == 1 ? "bytes" : "elements", frames);
  return {buffer.data(), stride};
}

}  // namespace

bool uses_priors(const CodeModel& code, const DecodeInput& input) {
  return code.as_error_model() != nullptr && has_syndromes(input) && !has_hard_bits(input) &&
         soft_values_of(input).size() + input.symbols.size() == 0;
}

BitSelection select_bits(const CodeModel& code, Selection selection) {
  if (selection == Selection::observables) {
    const ErrorModel* const model = code.as_error_model();
    if (model == nullptr || model->observables().rows() == 0)
      refuse("{}: it has no observables; for the faults, choose the output 'codeword'",
             code.name());
    return {nullptr, static_cast<std::uint32_t>(model->observables().rows())};
  }
  if (selection == Selection::codeword || (selection == Selection::message && code.k_is_bound())) {
    return {nullptr, static_cast<std::uint32_t>(code.n())};
  }
  if (selection == Selection::message && code.layout() != nullptr)
    return {nullptr, static_cast<std::uint32_t>(code.k()), true};
  const bool message = selection == Selection::message;
  const auto positions = message ? code.message_positions() : code.sent_positions();
  const auto count = static_cast<std::uint32_t>(positions.size());
  if (count == 0) refuse("{}: the code has no message bits; ask for the codeword", code.name());
  // Where they rise, the last shows whether they are simply the first `count`.
  const bool rise = code.as_ldpc() != nullptr &&
                    (message ? !code.ldpc().has_chosen_message() : code.standard() == nullptr);
  return {rise && positions.back() + 1 == count ? nullptr : positions.data(), count, message};
}

std::size_t input_values(const CodeModel& code, bool input_all) {
  return input_all ? code.ldpc().n() : code.sent();
}

std::size_t input_values(const CodeModel& code, const DecodeInput& input, bool input_all) {
  const std::size_t bits = input_values(code, input_all);
  return input.symbols.size() == 0 ? bits
                                   : 2 * constellation_for(code, input.modulation).symbols(bits);
}

SoftValues soft_values_of(const DecodeInput& input) {
  if (input.probabilities.size() != 0) return input.probabilities;
  return input.samples.size() != 0 ? input.samples : input.llrs;
}

std::size_t frames_of(const CodeModel& code, const DecodeInput& input, bool input_all) {
  const std::size_t values = input_values(code, input, input_all);
  if (input.symbols.size() != 0)
    return count_frames("symbols", input.symbols.size(), values, "I and Q values");
  const auto count = [](const char* name, std::span<const std::uint8_t> packed,
                        const BitValues& unpacked, std::size_t bits) {
    return packed.empty() ? count_frames(name, unpacked.size(), bits, "bits")
                          : count_frames(name, packed.size(), packed_bytes(bits), "bytes");
  };
  const std::size_t frames =
      has_hard_bits(input) ? count("bits", input.bits, input.unpacked_bits, values)
                           : count_frames("input", soft_values_of(input).size(), values, "values");
  if ((frames != 1 && !uses_priors(code, input)) || !has_syndromes(input)) return frames;
  return count("syndromes", input.syndromes, input.unpacked_syndromes, code.ldpc().matrix().rows());
}

SoftValues part_of(const SoftValues& values, std::size_t count, std::size_t first,
                   std::size_t frames) {
  const std::ptrdiff_t stride =
      values.strides() ? values.strides()->frame : static_cast<std::ptrdiff_t>(count);
  return {static_cast<const std::byte*>(values.data()) +
              stride * static_cast<std::ptrdiff_t>(first * size_of(values.type())),
          frames * count, values.type(), values.strides()};
}

DecodeInput part_of(const DecodeInput& input, std::size_t frame_values, std::size_t frames,
                    std::size_t first, std::size_t count) {
  DecodeInput part = input;
  for (SoftValues* values : std::initializer_list<SoftValues*>{
           &part.llrs, &part.probabilities, &part.samples, &part.symbols, &part.unpacked_bits}) {
    if (values->size() > frame_values) *values = part_of(*values, frame_values, first, count);
  }
  SoftValues& syndromes = part.unpacked_syndromes;
  if (syndromes.size() != 0)
    syndromes = part_of(syndromes, syndromes.size() / frames, first, count);
  const auto cut = [&](auto& span) {
    span = span.subspan(first * (span.size() / frames), count * (span.size() / frames));
  };
  if (part.bits.size() > packed_bytes(frame_values)) cut(part.bits);
  cut(part.syndromes);
  cut(part.sigmas);
  cut(part.crossovers);
  cut(part.noises);
  return part;
}

CheckedJob CallChecker::check(const Job& job, const CallOptions& call) const {
  const CodeModel& code = model_of(job.code);
  check_ranges(job.input);
  code.require_one_mode();
  CheckedJob checked;
  checked.batch.stream = call.stream;
  if (const auto iterations = job.iterations ? job.iterations : call.iterations)
    checked.batch.iterations = checked_iterations(*iterations);
  checked.has_osd = has_osd_;
  checked.has_priors = uses_priors(code, job.input);
  DecodeInput with_priors;
  if (checked.has_priors) (with_priors = job.input).llrs = code.as_error_model()->llrs();
  const DecodeInput& input = checked.has_priors ? with_priors : job.input;
  if (check_kind_of_input(input)) {
    check_values(code, input, checked);
    check_noise(input, checked.batch);
    if (input.symbols.size() != 0) check_symbols(code, input, checked);
  }
  if (checked.has_priors) checked.batch.input.stride = 0;
  if (has_syndromes(job.input)) check_syndromes(code, job.input, checked);
  check_output(code, job, checked);
  return checked;
}

void CallChecker::check_symbols(const CodeModel& code, const DecodeInput& input,
                                CheckedJob& job) const {
  Batch& batch = job.batch;
  const common::FitSizes& sizes = batch.format.sizes;
  const Constellation& constellation =
      job.constellation.emplace(constellation_for(code, input.modulation));
  common::DemapFacts& facts = job.of_symbols =
      demap_facts_for(constellation, sizes.count, static_cast<double>(sizes.k) / sizes.count,
                      encoding_of(input.symbols.type()));
  job.of_input = {Conversion::Form::soft_values, input.symbols, std::size_t{2} * facts.symbols};
  batch.input = {static_cast<const std::byte*>(input.symbols.data()), job.of_input.frame_bytes()};
  if (input.noise) {
    facts.variances = VARIANCE_OF_THE_CALL;
    facts.variance = static_cast<float>(std::min(*input.noise, 1e30));
  }
  const std::size_t given = input.noises.size();
  if (given == 0) return;
  if (given != batch.frames && given != batch.frames * facts.symbols)
    refuse(
        "the noise has {} values; give one for each of the {} frames, or for each of their {} "
        "symbols",
        given, batch.frames, batch.frames * facts.symbols);
  facts.variances = given == batch.frames ? VARIANCE_OF_EACH_FRAME : VARIANCE_OF_EACH_SYMBOL;
  batch.noise = {input.noises.data(), given / batch.frames};
  // Reading each symbol's would take as long as decoding. The demapper reports a wrong one as NaN.
  if (given != batch.frames || is_on_device(device_, input.noises.data())) return;
  for (const float variance : input.noises) check_variance(variance);
}

void CallChecker::check_syndromes(const CodeModel& code, const DecodeInput& input,
                                  CheckedJob& job) const {
  const std::size_t bits = code.ldpc().matrix().rows();
  const BitValues& unpacked = input.unpacked_syndromes;
  job.batch.syndromes =
      optional_array("syndromes", input.syndromes, packed_bytes(bits), job.batch.frames);
  if (unpacked.size() == 0) return;
  require_frames("syndromes", unpacked.size(), bits, "bits", job.batch.frames);
  job.batch.syndromes = {static_cast<const std::uint8_t*>(unpacked.data()), packed_bytes(bits)};
  job.of_syndromes = {Conversion::Form::bit_values, unpacked, bits, "syndrome"};
}

void CallChecker::check_output(const CodeModel& code, const Job& given, CheckedJob& job) const {
  const DecodeOutput& output = given.output;
  Batch& batch = job.batch;
  if (!output.bits.empty()) {
    const Selection selection = resolved(output.selection, code, has_syndromes(given.input));
    batch.selection = select_bits(code, selection);
    if (selection == Selection::observables)
      job.observables = {code.as_error_model()->flips().data(),
                         static_cast<std::uint32_t>(code.n())};
    const std::size_t bits = batch.selection.count;
    batch.bits = optional_array("output bits", output.bits,
                                output.unpacked ? bits : packed_bytes(bits), batch.frames);
    batch.bits.stride = packed_bytes(bits);
    if (output.unpacked) job.of_bits = {Conversion::Form::bit_values, BitValues(output.bits), bits};
  }
  batch.soft = optional_array("soft", output.soft, code.n(), batch.frames);
  batch.extrinsic =
      optional_array("extrinsic", output.extrinsic, input_values(code, input_all_), batch.frames);
  batch.outcomes = optional_array("outcomes", output.outcomes, 1, batch.frames);
  if (!output.osd.empty() && !has_osd_) refuse("the output osd needs a decoder with that option");
  batch.osd = optional_array("osd", output.osd, 1, batch.frames);
  if (output.blocks_ok.empty()) return;
  if (code.layout() == nullptr)
    refuse("{}: a plain matrix has no code blocks to report", code.name());
  batch.blocks_ok =
      optional_array("blocks_ok", output.blocks_ok, code.layout()->blocks.size(), batch.frames);
}

void CallChecker::check_values(const CodeModel& code, const DecodeInput& input,
                               CheckedJob& job) const {
  Batch& batch = job.batch;
  const bool hard = has_hard_bits(input);
  const bool is_packed = !input.bits.empty();
  const SoftValues values = is_packed ? SoftValues(BitValues(input.bits))
                            : hard    ? SoftValues(input.unpacked_bits)
                                      : soft_values_of(input);
  const bool are_integers = !hard && is_integer(values.type());
  InputFormat& format = batch.format;
  format.encoding = hard ? ENCODING_BITS : encoding_of(values.type());
  format.probabilities = input.probabilities.size() != 0;
  if (format.probabilities && are_integers) refuse("probabilities cannot be integers");
  format.sizes = sizes_of(code);
  batch.frames = frames_of(code, input, input_all_);
  const std::size_t count = is_packed ? bytes_in_a_frame(format) : format.sizes.count;
  job.of_input = {hard && !is_packed ? Conversion::Form::bit_values : Conversion::Form::soft_values,
                  values, count, "hard bits"};
  batch.input = {static_cast<const std::byte*>(values.data()),
                 values.size() < batch.frames * count ? 0 : bytes_in_a_frame(format)};

  const float scale = input.scale.value_or(1);
  // A transport block's scale is fitted block by block.
  const auto blocks =
      static_cast<float>(code.layout() != nullptr ? code.layout()->blocks.size() : 1);
  ScaleNeeds needs = needs_;
  if (batch.iterations != 0) needs.iterations = batch.iterations;
  format.scaling = {
      .mode = scale_mode(input, are_integers),
      .noise = NOISE_SHARED,
      .seeks_silence = !hard && !format.probabilities && !has_syndromes(input) ? 1U : 0U,
      .gain = input.positive_is_one ? -scale : scale,
      .sigma = static_cast<float>(input.sigma.value_or(0)),
      .margin = margin_for(needs, static_cast<float>(format.sizes.k) / blocks,
                           static_cast<float>(format.sizes.count) / blocks),
      .strongest = strongest_,
      .usual_magnitude = usual_magnitude(format.encoding)};
  if (code.is_users_matrix() && needs.use != ScaleUse::none && format.scaling.mode == SCALE_UNKNOWN)
    format.scaling.margin = widened_margin(format.scaling.margin, code.ldpc());
}

void CallChecker::check_noise(const DecodeInput& input, Batch& batch) const {
  common::Scaling& scaling = batch.format.scaling;
  if (input.crossover)
    scaling.gain = static_cast<float>(std::log1p(-*input.crossover) - std::log(*input.crossover));
  const bool are_sigmas = !input.sigmas.empty();
  const std::span<const float> noise = are_sigmas ? input.sigmas : input.crossovers;
  if (noise.empty()) return;
  scaling.noise = are_sigmas ? NOISE_SIGMAS : NOISE_CROSSOVERS;
  batch.noise = optional_array(are_sigmas ? "sigmas" : "crossovers", noise, 1, batch.frames);
  if (is_on_device(device_, noise.data())) return;
  for (const float value : noise) are_sigmas ? check_sigma(value) : check_crossover(value);
}

common::FitSizes CallChecker::sizes_of(const CodeModel& code) const {
  std::size_t k = code.approximate_k();
  // The caller gives the shortened variables as known, and they are then counted.
  if (input_all_) k += code.ldpc().shortened_positions().size();
  const std::size_t unsent =
      input_all_ || code.standard() == nullptr ? 0 : code.sent_positions().front();
  return {static_cast<std::uint32_t>(input_values(code, input_all_)), static_cast<std::uint32_t>(k),
          static_cast<std::uint32_t>(code.standard() != nullptr ? k - std::min(k, unsent) : 0)};
}

std::uint32_t CallChecker::scale_mode(const DecodeInput& input, bool are_integers) const {
  if (input.auto_scale || (are_integers && !input.scale)) return SCALE_UNKNOWN;
  const bool is_given = input.scale || (input.llrs.size() == 0 && input.symbols.size() == 0);
  const bool suits_the_fit = needs_.use == ScaleUse::tuned || needs_.use == ScaleUse::adaptive ||
                             needs_.use == ScaleUse::near_capacity;
  return needs_.use == ScaleUse::none || (suits_the_fit && !is_given) ? SCALE_FITTED
                                                                      : SCALE_BELIEVED;
}

}  // namespace parifold
