// How a page of help is laid out.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <string>
#include <utility>

namespace parifold::cli {

// Breaks `text` at spaces, into lines that fit beside the option names in 100 columns.
inline std::string wrapped(std::string text) {
  constexpr std::size_t kWidth = 70;
  for (std::size_t start = 0; text.size() - start > kWidth;) {
    const std::size_t space = text.rfind(' ', start + kWidth);
    if (space == std::string::npos || space < start) break;
    text[space] = '\n';
    start = space + 1;
  }
  return text;
}

// CLI11's own footer is wrapped from version 2.5 on, which would cut the examples' commands.
class HelpWithEnding : public CLI::Formatter {
 public:
  explicit HelpWithEnding(std::string ending) : ending_(std::move(ending)) {}

  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    return Formatter::make_help(app, std::move(name), mode) + '\n' + ending_ + '\n';
  }

  // Leaves out the "Needs:" and "Excludes:" lists. A wrong combination gets its own error message.
  std::string make_option_opts(const CLI::Option* option) const override {
    const std::string text = Formatter::make_option_opts(option);
    return text.substr(0, std::min(text.find(" Needs:"), text.find(" Excludes:")));
  }

  std::string make_option_desc(const CLI::Option* option) const override {
    constexpr bool kLibraryWraps = CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 205;
    return kLibraryWraps ? option->get_description() : wrapped(option->get_description());
  }

 private:
  std::string ending_;
};

}  // namespace parifold::cli
