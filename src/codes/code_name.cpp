#include "codes/code_name.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/letter_case.hpp"

namespace parifold {
namespace {

// A fraction or a decimal, and then perhaps a letter that tells codes of one rate apart.
struct Rate {
  double value = 0;
  std::string_view letter;

  explicit Rate(std::string_view text) {
    const char* const last = text.data() + text.size();
    const char* next = std::from_chars(text.data(), last, value).ptr;
    if (next != last && *next == '/') {
      double divisor = 0;
      next = std::from_chars(next + 1, last, divisor).ptr;
      value /= divisor;
    }
    letter = {next, last};
  }

  bool is_valid() const { return value > 0 && value <= 1; }
  // A rate without a letter names each code of its value.
  bool names(const Rate& label) const {
    return std::abs(label.value - value) < 1e-9 && (letter.empty() || letter == label.letter);
  }
};

template <class Value>
std::string nearest_are(const std::vector<Value>& values) {
  return fmt::format("the nearest {} {}", values.size() == 1 ? "is" : "are",
                     fmt::join(values, " and "));
}

}  // namespace

Parameters::Parameters(std::string name, std::initializer_list<std::string_view> keys)
    : name_(std::move(name)) {
  for (std::size_t start = name_.find(':'); start < name_.size() - 1;) {
    const std::size_t end = name_.find(',', start + 1);
    const std::string item = name_.substr(start + 1, end - start - 1);
    const std::size_t equals = item.find('=');
    const std::string key = item.substr(0, equals);
    if (std::ranges::count(keys, key) == 0) {
      refuse_name("'{}' is not a parameter; the parameters are {}", key,
                  fmt::join(std::span(keys), ", "));
    }
    if (equals == std::string::npos) refuse_name("{} has no value", key);
    if (!values_.emplace(key, item.substr(equals + 1)).second)
      refuse_name("{} is given twice", key);
    start = end;
  }
}

std::optional<std::string_view> Parameters::word(std::string_view key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? std::nullopt : std::optional<std::string_view>(found->second);
}

std::optional<std::string> Parameters::text(std::string_view key) const {
  return std::optional<std::string>(word(key));
}

std::optional<std::uint32_t> Parameters::optional(std::string_view key, std::uint32_t least,
                                                  std::uint32_t most) const {
  const auto given = text(key);
  if (!given) return std::nullopt;
  const char* const last = given->data() + given->size();
  std::uint32_t value = 0;
  // Radios log an RNTI in hexadecimal.
  const bool is_hex = given->starts_with("0x") || given->starts_with("0X");
  const auto [end, error] =
      std::from_chars(given->data() + (is_hex ? 2 : 0), last, value, is_hex ? 16 : 10);
  if (error != std::errc() || end != last || value < least || value > most)
    refuse_number(key, least, most, *given);
  return value;
}

void CodeNumbers::refuse_number(std::string_view key, std::uint32_t least, std::uint32_t most,
                                std::string_view given) const {
  refuse_name("{} must be a whole number from {} to {}, not '{}'", key, least, most, given);
}

void CodeNumbers::refuse_rate(std::string_view given) const {
  refuse_name("rate must be above 0 and at most 1, such as 0.5 or 490/1024, not '{}'", given);
}

std::uint32_t CodeNumbers::required(std::string_view key, std::uint32_t least,
                                    std::uint32_t most) const {
  const auto value = optional(key, least, most);
  if (!value) refuse_name("{}= is needed", key);
  return *value;
}

std::uint32_t CodeNumbers::one_of(std::string_view key,
                                  std::span<const std::uint32_t> values) const {
  const std::uint32_t value = required(key, 0, ~0U);
  const auto above = std::ranges::lower_bound(values, value);
  if (above != values.end() && *above == value) return value;
  const std::vector<std::uint32_t> nearest(above == values.begin() ? above : above - 1,
                                           above == values.end() ? above : above + 1);
  refuse_name("{} cannot be {}; {}", key, value, nearest_are(nearest));
}

void CodeNumbers::require_multiple(std::string_view key, std::uint32_t value, std::uint32_t step,
                                   std::string_view step_name) const {
  if (value % step == 0) return;
  std::vector nearest = {value / step * step, value / step * step + step};
  std::erase(nearest, 0);
  refuse_name("{} must be a multiple of {}{}{}; {}", key, step_name,
              step_name.empty() ? "" : ", which is ", step, nearest_are(nearest));
}

double Parameters::rate() const {
  const std::string given = text("rate").value_or("");
  const Rate rate(given);
  if (!rate.is_valid() || !rate.letter.empty()) refuse_rate(given);
  return rate.value;
}

bool Parameters::rate_equals(std::string_view fraction) const {
  return Rate(text("rate").value_or("")).names(Rate(fraction));
}

std::string Parameters::rate_among(const std::vector<std::string_view>& labels) const {
  std::string given = in_lower_case(text("rate").value_or(""));
  if (std::ranges::count(labels, given) != 0) return given;
  const Rate wanted(given);
  if (!wanted.is_valid()) refuse_name("rate must be one of {}", fmt::join(labels, ", "));

  std::vector<std::string_view> equal;
  std::vector<std::string_view> nearest;
  // The labels are sorted by rate.
  for (const std::string_view label : labels) {
    const Rate rate(label);
    if (wanted.names(rate)) equal.push_back(label);
    if (rate.value < wanted.value) nearest.clear();
    if (nearest.empty() || Rate(nearest.back()).value <= wanted.value) nearest.push_back(label);
  }
  if (equal.size() == 1) return std::string(equal.front());
  if (!equal.empty())
    refuse_name("rate {} could be {}, which are different codes", given, fmt::join(equal, " or "));
  refuse_name("rate cannot be {}; {}", given, nearest_are(nearest));
}

std::string Parameters::size_and_rate(const std::vector<std::string_view>& labels) const {
  std::map<std::uint32_t, std::vector<std::string_view>> rates;
  for (const std::string_view label : labels) {
    std::uint32_t size = 0;
    std::from_chars(label.data(), label.data() + label.size(), size);
    rates[size].push_back(label.substr(label.find(' ') + 1));
  }
  std::vector<std::uint32_t> sizes;
  sizes.reserve(rates.size());
  for (const auto& of_a_size : rates) sizes.push_back(of_a_size.first);
  const std::uint32_t n = one_of("n", sizes);
  return fmt::format("{} {}", n, rate_among(rates[n]));
}

Crc Parameters::crc() const {
  const auto name = text("crc");
  if (!name) return Crc::none;
  if (name == "24a" || name == "24A") return Crc::crc24a;
  if (name == "24b" || name == "24B") return Crc::crc24b;
  if (name == "16") return Crc::crc16;
  if (name == "8") return Crc::crc8;
  refuse_name("crc must be 24a, 24b, 16 or 8, not '{}'", *name);
}

std::uint32_t CodeNumbers::bits_in_a_symbol() const {
  return one_of("qm", std::array{1U, 2U, 4U, 6U, 8U, 10U});
}

void CodeNumbers::require_for(std::string_view needed,
                              std::initializer_list<std::string_view> keys) const {
  for (const std::string_view key : keys) {
    if (has(key) && !has(needed)) refuse_name("{}= needs {}=", key, needed);
  }
}

// The limit is many times what the standards use.
TransportParameters::TransportParameters(const CodeNumbers& parameters,
                                         const TransportSizes& of_mcs)
    : tbs(of_mcs.tbs), g(of_mcs.g), qm(of_mcs.qm) {
  if (qm != 0 && tbs == 0 && !parameters.has("tbs"))
    parameters.refuse_name("this MCS is for a retransmission; give the first one's size as tbs=");
  if (tbs == 0 || parameters.has("tbs")) tbs = parameters.required("tbs", 8, 1 << 22);
  if (g == 0 || parameters.has("g")) g = parameters.required("g", 1, kMostSentBits);
  if (qm == 0) qm = parameters.bits_in_a_symbol();
  unit = qm * parameters.layers();
  parameters.require_multiple("tbs", tbs, 8);
  parameters.require_multiple("g", g, unit, "qm x layers");
}

}  // namespace parifold
