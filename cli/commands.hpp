#pragma once

#include "options/arguments.hpp"

namespace parifold::cli {

enum class Status : std::uint8_t { done = 0, frames_failed = 1, bad_input = 2, device_failure = 3 };

inline Status run(const NothingToDo& /*arguments*/) { return Status::done; }
Status run(const DevicesArguments& arguments);
Status run(const CodesArguments& arguments);
Status run(const InfoArguments& arguments);
Status run(const ConvertArguments& arguments);
Status run(const MakeCodeArguments& arguments);
Status run(const EncodeArguments& arguments);
Status run(DecodeArguments arguments);
Status run(const ReconcileArguments& arguments);
Status run(SimulateArguments arguments);
Status run(const BenchArguments& arguments);

}  // namespace parifold::cli
