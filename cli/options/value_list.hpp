#pragma once

#include <string_view>
#include <vector>

#include "options/arguments.hpp"
#include "simulation/channel/channel.hpp"

namespace parifold::cli {

double parse_value(std::string_view flag, std::string_view text);

// Each point of "A", "A,B,C" or "FIRST:STEP:LAST". All are checked before any is run.
std::vector<Channel> channel_points(const ChannelArguments& arguments, const Code& code);

}  // namespace parifold::cli
