#include "codes/construct/long_codes.hpp"

#include <algorithm>

#include "codes/code_name.hpp"
#include "codes/construct/edge_growth.hpp"
#include "codes/construct/long_ensembles.hpp"
#include "codes/ldpc_code.hpp"

namespace parifold {
namespace {

class LongCode : public LdpcCode {
 public:
  LongCode(std::string name, const GrownMatrix& grown, std::string_view channel)
      : LdpcCode(std::move(name), grown.matrix, grown.punctured), channel_(channel) {}

  std::string_view intended_channel() const override { return channel_; }

 private:
  std::string_view channel_;
};

// A rate alone is for AWGN if there is such a code.
const LongEnsemble& ensemble_of(const Parameters& parameters) {
  const auto channel = parameters.text("channel");
  if (channel && channel != "awgn" && channel != "bsc")
    parameters.refuse_name("channel must be awgn or bsc, not '{}'", *channel);
  std::vector<std::string_view> rates;
  const auto is_offered = [&](const LongEnsemble& entry) {
    return channel ? entry.channel == *channel : entry.rate != "0.5";
  };
  for (const LongEnsemble& entry : long_ensembles()) {
    if (is_offered(entry)) rates.push_back(entry.rate);
  }
  return *std::ranges::find(long_ensembles(), parameters.rate_among(rates), &LongEnsemble::rate);
}

}  // namespace

std::shared_ptr<const CodeModel> long_code(const std::string& name) {
  const Parameters parameters(name, {"rate", "channel", "n", "seed", "version"});
  if (parameters.optional("version", 1, ~0U).value_or(1) != 1)
    parameters.refuse_name("this release has only version 1");
  const LongEnsemble& entry = ensemble_of(parameters);
  const std::uint32_t n = parameters.optional("n", 10'000, 1 << 22).value_or(1 << 20);
  const std::uint32_t seed = parameters.optional("seed", 0, ~0U).value_or(1);
  return std::make_shared<LongCode>(name, grow_matrix(base_for(entry.ensemble, n, {}), seed),
                                    entry.channel);
}

}  // namespace parifold
