#include "commands.hpp"

namespace parifold::cli {

Status run(const ConvertArguments& arguments) {
  arguments.code.load().save(arguments.output);
  return Status::done;
}

}  // namespace parifold::cli
