#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "codes/code_name.hpp"
#include "codes/construct/edge_growth.hpp"
#include "codes/construct/long_ensembles.hpp"
#include "codes/ldpc_code.hpp"
#include "codes/standards/family.hpp"

namespace parifold {
namespace {

// Without a channel, a rate names the code for Gaussian noise up to 1/2.
std::string_view channel_of(const Parameters& parameters) {
  const auto channel = parameters.word("channel");
  if (channel && channel != "awgn" && channel != "bsc")
    parameters.refuse_name("channel must be awgn or bsc, not '{}'", *channel);
  return channel.value_or(parameters.rate() <= 0.5 ? "awgn" : "bsc") == "bsc" ? "bsc" : "awgn";
}

BaseEnsemble base_of_version_2(const Parameters& parameters, std::uint32_t n) {
  if (parameters.rate() < kLeastLongRate || parameters.rate() > kMostLongRate)
    parameters.refuse_name("rate must be from {} to {}, not {}", kLeastLongRate, kMostLongRate,
                           parameters.rate());
  const auto secret =
      static_cast<std::uint32_t>(std::lround(parameters.rate() * kPartsOfALongRate));
  const EnsembleRecipe recipe = recipe_for(channel_of(parameters), secret, kPartsOfALongRate);
  const std::uint32_t columns = recipe.core_variables() + recipe.extension_checks;
  const std::uint32_t step = n / columns >= 64 ? 8 : 1;
  return {recipe.ensemble(), (2 * n + columns * step) / (2 * columns * step) * step};
}

BaseEnsemble base_of(const Parameters& parameters, std::uint32_t n) {
  const auto version = parameters.optional("version", 1, ~0U);
  if (version > 2U) parameters.refuse_name("this release has only the versions 1 and 2");
  std::vector<std::string_view> rates;
  for (const LongEnsemble& entry : long_ensembles()) {
    if (version == 2U || entry.channel != channel_of(parameters)) continue;
    if (std::abs(entry.recipe.rate() - parameters.rate()) < 1e-9)
      return base_for(entry.recipe.ensemble(), n, {});
    rates.push_back(entry.rate);
  }
  if (version == 1U)
    parameters.refuse_name("for {}, version 1 has only the rates {}", channel_of(parameters),
                           fmt::join(rates, ", "));
  return base_of_version_2(parameters, n);
}

std::shared_ptr<const CodeModel> long_code(const std::string& name) {
  const Parameters parameters(name, {"rate", "channel", "n", "seed", "version"});
  const std::uint32_t n =
      parameters.optional("n", kShortestLongCode, kLongestLongCode).value_or(1 << 20);
  const std::uint32_t seed = parameters.optional("seed", 0, ~0U).value_or(1);
  const GrownMatrix grown = grow_matrix(base_of(parameters, n), seed);
  return std::make_shared<LdpcCode>(name, grown.matrix, grown.punctured, channel_of(parameters));
}

}  // namespace

std::vector<CodeFamily> long_families() {
  return {
      {"long",
       "a long code close to capacity",
       "long:rate=1/2,n=100000",
       {{"rate", "0.005 to 0.99, in steps of 0.0005"},
        {"channel",
         "awgn for Gaussian noise, or bsc for flipped bits (default: awgn up to rate 1/2)"},
        {"n", "the approximate number of variables, 10000 to 4194304 (default: 1048576)"},
        {"seed", "the seed of the random construction (default: 1)"},
        {"version", "the version of the construction, 1 or 2 (default: 1, if it has the rate)"}},
       long_code},
  };
}

}  // namespace parifold
