// The lists of variables that a format has no place for. Text holds them in comments, such as
// "# parifold_punctured = 0-767 800", and an .npz file in arrays of those names.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace parifold {

struct Marks {
  std::vector<std::uint32_t> punctured = {};
  std::vector<std::uint32_t> shortened = {};
  // The message positions, if the user chose them.
  std::vector<std::uint32_t> message = {};

  bool empty() const { return punctured.empty() && shortened.empty() && message.empty(); }
  // Adds the positions that the comment lists. Other comments are ignored.
  void read_comment(const std::string& file_name, std::string_view comment);
  std::string as_comments(char comment_sign) const;
};

inline constexpr std::array<std::pair<std::string_view, std::vector<std::uint32_t> Marks::*>, 3>
    kMarkNames = {{{"parifold_punctured", &Marks::punctured},
                   {"parifold_shortened", &Marks::shortened},
                   {"parifold_message", &Marks::message}}};

}  // namespace parifold
