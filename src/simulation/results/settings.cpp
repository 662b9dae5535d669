#include "simulation/results/settings.hpp"

#include <fmt/format.h>

#include "codes/code_access.hpp"
#include "codes/frame_layout.hpp"
#include "codes/graph/quasi_cyclic.hpp"
#include "plan/ldpc/ldpc_method.hpp"
#include "plan/turbo/turbo_rules.hpp"
#include "runtime/devices.hpp"

namespace parifold {
namespace {

template <class Number>
Setting number(const char* name, Number value) {
  return {name, fmt::format("{}", value),
          std::is_integral_v<Number> ? Setting::Kind::text : Setting::Kind::real};
}

Settings rules_of(const CodeModel& code, const DecoderOptions& options) {
  if (is_turbo(code.kind())) {
    const TurboRules rules = make_turbo_rules(options, code.kind());
    return {{"algorithm", name_of(rules.log_map ? Algorithm::log_map : Algorithm::max_log_map)},
            {"schedule", ""},
            number("iterations", rules.iterations),
            number("scale", rules.scale),
            {"offset", ""}};
  }
  const LdpcRules rules = ldpc_rules_for(code, options);
  const bool is_min_sum = rules.check_rule == CheckRule::min_sum;
  const bool is_scaled = rules.check_rule != CheckRule::sum_product;
  std::string algorithm = name_of(rules.relays ? Algorithm::relay
                                  : is_min_sum ? Algorithm::min_sum
                                  : is_scaled  ? Algorithm::adaptive_min_sum
                                               : Algorithm::sum_product);
  // These have no columns of their own, so that older files need none added.
  if (options.relay_seed != 0) algorithm += fmt::format(":seed={}", options.relay_seed);
  if (options.osd) algorithm += fmt::format("+osd{}", *options.osd);
  return {{"algorithm", algorithm},
          {"schedule", name_of(options.schedule)},
          number("iterations", rules.iterations),
          is_scaled ? number("scale", rules.scale) : Setting{"scale", ""},
          is_min_sum ? number("offset", rules.offset) : Setting{"offset", ""}};
}

}  // namespace

// A file may move or change, so its fingerprint stands for it. A standard's name says more than
// its matrix does, such as the order in which bits are sent.
Settings code_settings(const FrameSource& source) {
  const Code& code = source.code();
  const QuasiCyclic* const form = model_of(code).quasi_cyclic();
  return {{"code", code.name(),
           model_of(code).is_users_matrix() ? Setting::Kind::remark : Setting::Kind::text},
          {"fingerprint", code.fingerprint()},
          number("z", form != nullptr ? form->z : 0),
          number("n", code.n()),
          number("k", code.k()),
          number("sent", code.sent()),
          {"count", name_of(source.selection())},
          number("seed", source.seed()),
          number("frame_revision", kFrameRevision)};
}

Settings channel_settings(const Channel& given, const Code& code) {
  const Channel channel = resolved(given, code);
  const bool is_qam = channel.modulation > Modulation::qpsk;
  return {{"noise", name_of(channel.noise)},
          number("value", channel.value),
          {"modulation", modulation_name(channel)},
          {"fading", name_of(channel.fading)},
          {"demapper", name_of(is_qam ? channel.demapper : Demapper::exact)}};
}

Settings method_settings(const Decoder& decoder, const SimulationOptions& options) {
  const DecoderOptions& method = decoder.options();
  return joined({rules_of(model_of(decoder.code()), method),
                 {number("early_stop", method.early_stop ? 1 : 0),
                  {"precision", name_of(method.precision)},
                  number("first_frame", options.first_frame),
                  number("tolerance", options.tolerated_errors)}});
}

Settings machine_settings(const Decoder& decoder) {
  const auto [backend, index] = DeviceId(devices_named(decoder.device()).front());
  const KernelType& kernel = kernel_on_record(*backend, decoder.kernel());
  return {{"device", std::string(backend->name)},
          {"hardware", backend->hardware(index)},
          {"kernel", std::string(kernel.name)},
          number("kernel_revision", kernel.revision)};
}

Settings joined(std::initializer_list<Settings> parts) {
  Settings all;
  for (const Settings& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace parifold
