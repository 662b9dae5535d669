#include "job_list.hpp"

#include <nlohmann/json.hpp>

#include "io/line_reader.hpp"

namespace parifold::cli {
namespace {

DecodeArguments read_job(const LineReader& lines, DecodeArguments job) {
  const auto object = nlohmann::json::parse(lines.line(), nullptr, false);
  if (!object.is_object()) lines.refuse_line("not a JSON object");
  const std::map<std::string, std::string*> texts = {{"code", &job.code.name},
                                                     {"input", &job.files.input},
                                                     {"output", &job.files.output},
                                                     {"harq", &job.harq}};
  for (const auto& [key, value] : object.items()) {
    if (key == "new_data") {
      if (!value.is_boolean()) lines.refuse_line("new_data must be true or false");
      job.new_data = value.get<bool>();
    } else if (!texts.contains(key)) {
      lines.refuse_line("{} is not a key; there are code, input, output, harq and new_data",
                        parifold::quoted(key));
    } else if (value.is_string()) {
      *texts.at(key) = value.get<std::string>();
    } else {
      lines.refuse_line("{} must be a string", key);
    }
  }
  for (const auto& [key, text] : texts) {
    if (text->empty() && key != "harq") lines.refuse_line("{} is missing", key);
  }
  return job;
}

}  // namespace

std::vector<DecodeArguments> read_job_list(const DecodeArguments& arguments) {
  InputFile file(arguments.jobs);
  LineReader lines(file);
  std::vector<DecodeArguments> jobs;
  while (lines.next()) jobs.push_back(read_job(lines, arguments));
  if (jobs.empty()) refuse("{}: there are no jobs in it", file.name());
  return jobs;
}

}  // namespace parifold::cli
