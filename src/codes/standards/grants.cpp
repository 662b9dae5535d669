// Transport blocks from a radio's numbers.
#include <algorithm>
#include <array>

#include "codes/block_code.hpp"
#include "codes/standards/lte/lte_codes.hpp"
#include "codes/standards/nr/nr_codes.hpp"
#include "parifold/code.hpp"

namespace parifold {
namespace {

// A grant under the keys of its family's names, so that both are read by the same rules.
class GrantNumbers : public CodeNumbers {
 public:
  // Writes the name that means the same to `name`.
  GrantNumbers(const Grant& grant, std::string& name) : name_(name), rate_(grant.rate) {
    const bool is_nr = grant.family == Family::nr;
    name = is_nr ? "nr" : "lte";
    const bool has_mcs = grant.allocation.has_value();
    if (has_mcs) add_allocation(*grant.allocation, is_nr);
    if (!has_mcs || grant.tbs != 0) add("tbs", grant.tbs);
    if (rate_ != 0) fmt::format_to(std::back_inserter(name), ",rate={}", rate_);
    if (grant.bg != 0) add("bg", grant.bg);
    if (!has_mcs || grant.g != 0) add("g", grant.g);
    if (!has_mcs || grant.qm != 0) add("qm", grant.qm);
    add("layers", grant.layers);
    add("rv", grant.rv);
    if (grant.buffer_limit != 0) add(is_nr ? "tbs-lbrm" : "nir", grant.buffer_limit);
    if (grant.scrambled) {
      add("rnti", grant.rnti);
      add(is_nr ? "nid" : "cell", grant.nid);
      if (!is_nr) add("subframe", grant.subframe);
      add("q", grant.q);
    } else if ((grant.rnti | grant.nid | grant.q) != 0) {
      refuse("{}: rnti, nid and q need the grant's `scrambled` to be set", name);
    }
    if (grant.groups != 0 || grant.cbgti != 0) add_groups(grant);
    if (grant.flushes) add("cbgfi", 0);
    if (!is_nr && (rate_ != 0 || grant.bg != 0 || grant.groups != 0 || grant.flushes))
      refuse(
          "{}: an LTE grant has no rate, bg or code block groups; for an NR grant, set the family "
          "to NR",
          name);
  }

  const std::string& name() const override { return name_; }
  bool has(std::string_view key) const override {
    return key == "rate" ? rate_ != 0 : find(key) != numbers_.end() || word(key).has_value();
  }

  std::optional<std::string_view> word(std::string_view key) const override {
    if (key == "table" && !table_.empty()) return table_;
    if (key == "cbgti" && groups_ != 0) return std::string_view(cbgti_.data(), groups_);
    return std::nullopt;
  }

  std::optional<std::uint32_t> optional(std::string_view key, std::uint32_t least,
                                        std::uint32_t most) const override {
    const auto* const found = find(key);
    if (found == numbers_.end()) return std::nullopt;
    if (found->second < least || found->second > most)
      refuse_number(key, least, most, std::to_string(found->second));
    return found->second;
  }

  double rate() const override {
    if (rate_ > 0 && rate_ <= 1) return rate_;
    refuse_rate(fmt::format("{}", rate_));
  }

 private:
  using Number = std::pair<std::string_view, std::uint32_t>;

  void add(std::string_view key, std::uint32_t value) {
    fmt::format_to(std::back_inserter(name_), "{}{}={}", count_ == 0 ? ':' : ',', key, value);
    numbers_.at(count_++) = {key, value};
  }
  void add_allocation(const Allocation& allocation, bool is_nr) {
    add("mcs", allocation.mcs);
    add("prbs", allocation.prbs);
    table_ = allocation.table;
    if (!table_.empty()) fmt::format_to(std::back_inserter(name_), ",table={}", table_);
    if (!is_nr) return;
    add("symbols", allocation.symbols);
    add("dmrs", allocation.dmrs);
    add("overhead", allocation.overhead);
  }
  void add_groups(const Grant& grant) {
    if (grant.groups > cbgti_.size() || grant.cbgti >> grant.groups != 0)
      refuse("{}: cbgti has a bit for each of the grant's `groups`, which are at most 8", name_);
    groups_ = grant.groups;
    fmt::format_to(cbgti_.data(), "{:0{}b}", grant.cbgti, groups_);
    fmt::format_to(std::back_inserter(name_), ",cbgti={}",
                   std::string_view(cbgti_.data(), groups_));
  }
  const Number* find(std::string_view key) const {
    return std::ranges::find(numbers_, key, &Number::first);
  }

  std::string& name_;
  double rate_;
  std::string_view table_;
  std::array<char, 8> cbgti_ = {};
  std::size_t groups_ = 0;
  std::array<Number, 17> numbers_ = {};
  std::size_t count_ = 0;
};

// The next grant is laid out beside the present one, so that a refusal changes nothing.
class GrantCode : public BlockCode {
 public:
  explicit GrantCode(const Grant& grant) : BlockCode({}, {}, {}) {
    make_room();
    assign(grant);
    make_room();
  }

  void assign(const Grant& grant) {
    const GrantNumbers numbers(grant, next_name_);
    (grant.family == Family::nr ? lay_out_nr_transport_block : lay_out_lte_transport_block)(
        numbers, next_harq_key_, next_layout_);
    exchange(next_name_, next_harq_key_, next_layout_);
  }

 private:
  void make_room() {
    // The largest transport block of NR has 152, and that of LTE 64.
    constexpr std::size_t kMostBlocks = 160;
    constexpr std::size_t kLongestName = 280;
    next_name_.reserve(kLongestName);
    next_harq_key_.reserve(kLongestName);
    next_layout_.blocks.reserve(kMostBlocks);
  }

  std::string next_name_;
  std::string next_harq_key_;
  FrameLayout next_layout_;
};

}  // namespace

Code::Code(const Grant& grant) : Code(std::make_shared<GrantCode>(grant)) {}

void Code::assign(const Grant& grant) {
  const auto* const own = dynamic_cast<const GrantCode*>(model_.get());
  if (own == nullptr || model_.use_count() != 1) {
    *this = Code(grant);
    return;
  }
  // Dropping a copy orders this after another thread's use of the last other one.
  std::shared_ptr(model_).reset();
  const_cast<GrantCode*>(own)->assign(grant);
}

}  // namespace parifold
