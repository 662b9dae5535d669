// Rate adaptation: a code with some of its variables punctured, and some shortened to zero.
// Two parties work out the positions independently, so the way they are chosen must never change.
#include <algorithm>
#include <cmath>

#include "codes/ldpc_code.hpp"
#include "core/bits.hpp"
#include "core/seeded_draws.hpp"
#include "parifold/code.hpp"

namespace parifold {
namespace {

static_assert(
    EchelonForm::kMostColumns == 65536,
    "the positions depend on where k becomes a bound, so adaptation must keep that length");

using PositionList = std::vector<std::uint32_t>;

// The result keeps the order of `positions`. `removed` must be sorted.
PositionList without(std::span<const std::uint32_t> positions, const PositionList& removed) {
  PositionList rest;
  std::ranges::copy_if(positions, std::back_inserter(rest), [&](std::uint32_t position) {
    return !std::ranges::binary_search(removed, position);
  });
  return rest;
}

class AdaptedCode : public LdpcCode {
 public:
  // Both lists must be sorted.
  AdaptedCode(std::shared_ptr<const CodeModel> mother, const PositionList& punctured,
              PositionList shortened)
      : LdpcCode(mother->ldpc(),
                 SentPositions{without(without(mother->sent_positions(), punctured), shortened)}),
        mother_(std::move(mother)),
        shortened_(std::move(shortened)) {
    if (!k_is_bound()) message_ = without(mother_->message_positions(), shortened_);
  }

  std::size_t k() const override { return mother_->k() - shortened_.size(); }
  std::size_t approximate_k() const override { return k(); }
  std::span<const std::uint32_t> shortened_positions() const override { return shortened_; }
  bool has_chosen_message() const override { return mother_->ldpc().has_chosen_message(); }
  const QuasiCyclic* quasi_cyclic() const override { return mother_->quasi_cyclic(); }
  const StandardLdpc* standard() const override { return mother_->standard(); }

  // If the positions are unknown, the mother code throws the error that says why.
  std::span<const std::uint32_t> message_positions() const override {
    return k_is_bound() ? mother_->message_positions() : message_;
  }

  void encode(const std::uint8_t* message, std::uint8_t* codeword) const override {
    const auto all = mother_->message_positions();
    // Kept between calls, so that a stream of them allocates nothing.
    thread_local std::vector<std::uint8_t> filled;
    filled.assign(packed_bytes(all.size()), 0);
    for (std::size_t i = 0, next = 0; next < message_.size(); ++i) {
      if (all[i] == message_[next]) set_bit(filled.data(), i, get_bit(message, next++));
    }
    mother_->encode(filled.data(), codeword);
  }

 private:
  std::shared_ptr<const CodeModel> mother_;
  PositionList shortened_;
  PositionList message_;
};

struct AdaptedCounts {
  std::size_t punctured;
  std::size_t shortened;
};

// The rate becomes (k - shortened) / (sent - punctured - shortened).
AdaptedCounts counts_for(const LdpcCode& code, const Adaptation& adaptation) {
  const auto k = static_cast<double>(code.k());
  const auto sent = static_cast<double>(code.sent());
  const double rate = adaptation.rate;
  if (std::isnan(rate) || rate <= 0 || rate >= 1)
    refuse("the rate to adapt to must be above 0 and below 1, not {}", rate);
  if (k == 0 || k >= sent)
    refuse("{}: its rate is {:g}, and so cannot be adapted", code.name(), k / sent);

  const double kept = rate < k / sent ? std::round((sent - k) / (1 - rate)) : std::round(k / rate);
  double taken = sent - kept;
  double shortened = rate < k / sent ? taken : 0;
  if (adaptation.positions) {
    if (static_cast<double>(*adaptation.positions) < taken || *adaptation.positions >= code.sent())
      refuse(
          "{}: for rate {}, the number of adapted positions must be at least {} and below the {} "
          "sent bits, not {}",
          code.name(), rate, taken, sent, *adaptation.positions);
    taken = static_cast<double>(*adaptation.positions);
    shortened = std::clamp(k - std::round(rate * (sent - taken)), 0.0, taken);
  }
  if (shortened >= k) refuse("{}: at rate {}, no message bit is left", code.name(), rate);
  return {static_cast<std::size_t>(taken - shortened), static_cast<std::size_t>(shortened)};
}

// Takes the first message positions in `order`, if they are known, so that the encoder still works.
PositionList choose_shortened(const LdpcCode& code, const PositionList& order, std::size_t count) {
  PositionList message;
  if (!code.k_is_bound() && count != 0)
    message.assign(code.message_positions().begin(), code.message_positions().end());
  std::ranges::sort(message);
  PositionList chosen;
  for (const std::uint32_t variable : order) {
    if (chosen.size() == count) break;
    if (code.k_is_bound() || std::ranges::binary_search(message, variable))
      chosen.push_back(variable);
  }
  if (chosen.size() < count)
    refuse("{}: that rate needs {} message bits shortened, and only {} are sent", code.name(),
           count, chosen.size());
  std::ranges::sort(chosen);
  return chosen;
}

// A check with two punctured variables tells neither anything at first. So they are spread over the
// checks as thinly as they can be, which goes furthest with variables of low degree.
PositionList choose_punctured(const LdpcCode& code, PositionList order, std::size_t count) {
  PositionList chosen;
  if (count == 0) return chosen;
  const SparseMatrix checks_of = code.matrix().transposed();
  const auto degree_of = [&](std::uint32_t variable) { return checks_of.row(variable).size(); };
  std::erase_if(order, [&](std::uint32_t variable) { return degree_of(variable) == 0; });
  if (order.size() < count)
    refuse("{}: that rate needs {} bits punctured, and only {} are in a check", code.name(), count,
           order.size());
  std::ranges::stable_sort(order, {}, degree_of);

  std::vector<std::uint32_t> punctured_in(code.matrix().rows());
  const auto note = [&](std::uint32_t variable) {
    for (const std::uint32_t check : checks_of.row(variable)) ++punctured_in[check];
  };
  std::ranges::for_each(code.punctured_positions(), note);
  for (std::uint32_t most = 1; chosen.size() < count; ++most) {
    PositionList passed_over;
    for (const std::uint32_t variable : order) {
      const bool fits = chosen.size() < count &&
                        std::ranges::all_of(
                            checks_of.row(variable),
                            [&](std::uint32_t check) { return punctured_in[check] < most; });
      if (fits) note(variable);
      (fits ? chosen : passed_over).push_back(variable);
    }
    order = std::move(passed_over);
  }
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace

Code Code::adapted(const Adaptation& adaptation) const {
  const LdpcCode& code = model_->ldpc();
  if (dynamic_cast<const AdaptedCode*>(&code) != nullptr)
    refuse("{}: it is adapted already; adapt the code that it came from", code.name());
  if (code.as_error_model() != nullptr)
    refuse("{}: a detector error model cannot be adapted", code.name());
  if (!code.shortened_positions().empty())
    refuse("{}: a code with shortened variables cannot be adapted", code.name());
  const AdaptedCounts counts = counts_for(code, adaptation);
  PositionList order(code.sent_positions().begin(), code.sent_positions().end());
  SeededDraws(SeededDraws::DrawPurpose::adaptation, adaptation.seed).shuffle(order);
  PositionList shortened = choose_shortened(code, order, counts.shortened);
  const PositionList punctured =
      choose_punctured(code, without(order, shortened), counts.punctured);
  return Code(std::make_shared<AdaptedCode>(model_, punctured, std::move(shortened)));
}

}  // namespace parifold
