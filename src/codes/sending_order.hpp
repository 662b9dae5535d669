#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace parifold {

// The variables of a block that can be sent, in the order of its circular buffer. Copies share the
// table, and a run needs none, so describing a radio's block allocates nothing.
class SendingOrder {
 public:
  // In a table, this stands for a bit that is always 0 and is no variable.
  static constexpr std::uint16_t kPadding = 0xFFFF;

  SendingOrder() = default;
  explicit SendingOrder(std::vector<std::uint16_t> table)
      : size_(static_cast<std::uint32_t>(table.size())),
        has_padding_(std::ranges::count(table, kPadding) != 0),
        hash_(std::hash<std::string_view>()(
            {reinterpret_cast<const char*>(table.data()), std::span(table).size_bytes()})),
        table_(std::make_shared<const std::vector<std::uint16_t>>(std::move(table))) {}
  // A run of the variables from `first` on, which skips `gap` fillers before place `gap_at`.
  SendingOrder(std::uint32_t first, std::uint32_t size, std::uint32_t gap_at = 0,
               std::uint32_t gap = 0)
      : size_(size), first_(first), gap_at_(gap_at), gap_(gap) {}

  SendingOrder cut_to(std::uint32_t size) const {
    SendingOrder order = *this;
    order.size_ = size;
    return order;
  }

  std::uint32_t size() const { return size_; }
  bool is_a_run() const { return table_ == nullptr; }
  // As it was before any cut. A run has none.
  std::span<const std::uint16_t> table() const { return *table_; }
  std::size_t hash_of_table() const { return hash_; }
  bool has_padding() const { return has_padding_; }

  // Calls `use` with a function from a place to its variable, so that a loop in it has no branch.
  template <class Use>
  auto with_lookup(Use use) const {
    if (table_ != nullptr)
      return use(
          [table = table_->data()](std::size_t place) -> std::uint32_t { return table[place]; });
    return use([first = first_, gap_at = gap_at_, gap = gap_](std::size_t place) {
      return static_cast<std::uint32_t>(first + place + (place < gap_at ? 0 : gap));
    });
  }

  std::uint32_t operator[](std::size_t place) const {
    return with_lookup([&](auto variable_at) { return variable_at(place); });
  }

  // For a run. Calls `visit(first, count)` on the stretches of variables in some of its places.
  template <class Visit>
  void for_each_run(std::size_t place, std::size_t count, Visit visit) const {
    for (std::size_t length = 0; count != 0; count -= length, place = (place + length) % size_) {
      length = std::min<std::size_t>(count,
                                     (place < gap_at_ ? std::min(gap_at_, size_) : size_) - place);
      visit((*this)[place], length);
    }
  }

  friend bool operator==(const SendingOrder&, const SendingOrder&) = default;

 private:
  std::uint32_t size_ = 0;
  bool has_padding_ = false;
  std::size_t hash_ = 0;
  std::shared_ptr<const std::vector<std::uint16_t>> table_;
  std::uint32_t first_ = 0;
  std::uint32_t gap_at_ = 0;
  std::uint32_t gap_ = 0;
};

}  // namespace parifold
