#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codes/outer/crc.hpp"
#include "core/errors.hpp"

namespace parifold {

// This limit is many times what any standard uses.
constexpr std::uint32_t kMostSentBits = 1 << 26;

// The numbers that choose a code of a family, from its name or from a grant.
class CodeNumbers {
 public:
  virtual ~CodeNumbers() = default;

  virtual const std::string& name() const = 0;
  virtual bool has(std::string_view key) const = 0;
  virtual std::optional<std::uint32_t> optional(std::string_view key, std::uint32_t least,
                                                std::uint32_t most) const = 0;
  // `rate`, from a fraction or a decimal.
  virtual double rate() const = 0;
  virtual std::optional<std::string_view> word(std::string_view key) const = 0;

  std::uint32_t required(std::string_view key, std::uint32_t least, std::uint32_t most) const;
  // `values` must be sorted. Any other value is refused with a message that names the nearest.
  std::uint32_t one_of(std::string_view key, std::span<const std::uint32_t> values) const;
  void require_multiple(std::string_view key, std::uint32_t value, std::uint32_t step,
                        std::string_view step_name = {}) const;
  std::uint32_t bits_in_a_symbol() const;
  std::uint32_t layers() const { return optional("layers", 1, 8).value_or(1); }
  // Refuses any of `keys` that is given without `needed`.
  void require_for(std::string_view needed, std::initializer_list<std::string_view> keys) const;

  template <class... Args>
  [[noreturn]] void refuse_name(fmt::format_string<Args...> message, Args&&... args) const {
    refuse("{}: {}", name(), fmt::format(message, std::forward<Args>(args)...));
  }

 protected:
  [[noreturn]] void refuse_number(std::string_view key, std::uint32_t least, std::uint32_t most,
                                  std::string_view given) const;
  [[noreturn]] void refuse_rate(std::string_view given) const;
};

// The "key=value,..." that follow a family's name.
class Parameters : public CodeNumbers {
 public:
  // Refuses any key but `keys`.
  Parameters(std::string name, std::initializer_list<std::string_view> keys);

  const std::string& name() const final { return name_; }
  bool has(std::string_view key) const final { return values_.contains(key); }
  std::optional<std::uint32_t> optional(std::string_view key, std::uint32_t least,
                                        std::uint32_t most) const final;
  double rate() const final;
  std::optional<std::string_view> word(std::string_view key) const final;

  std::optional<std::string> text(std::string_view key) const;
  // Whether `rate` has the value of `fraction`, however it is written.
  bool rate_equals(std::string_view fraction) const;
  // The label that `rate` names: itself, or else the one of equal value. Labels are such as "2/3a".
  std::string rate_among(const std::vector<std::string_view>& labels) const;
  // The same for `n` and `rate`, with labels such as "648 1/2".
  std::string size_and_rate(const std::vector<std::string_view>& labels) const;
  Crc crc() const;

 private:
  std::string name_;
  std::map<std::string, std::string, std::less<>> values_;
};

// What an MCS and its resources say of a transport block. The rest is 0.
struct TransportSizes {
  std::uint32_t tbs = 0;
  std::uint32_t g = 0;
  std::uint32_t qm = 0;
  double rate = 0;
};

// What the names of LTE's and NR's transport blocks share.
struct TransportParameters {
  // The name's own `tbs` and `g` come before those of its MCS.
  TransportParameters(const CodeNumbers& parameters, const TransportSizes& of_mcs);

  std::uint32_t tbs;
  std::uint32_t g;
  std::uint32_t qm;
  // Each block sends a multiple of this.
  std::uint32_t unit;
};

}  // namespace parifold
