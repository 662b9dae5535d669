#include "decode/job_list.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/text/line_reader.hpp"

namespace parifold::cli {
namespace {

nlohmann::json parse_line(const LineReader& lines) {
  try {
    return nlohmann::json::parse(lines.whole_line());
  } catch (const nlohmann::json::exception& error) {
    // The library's message starts with its own number, and a place in which this is line 1.
    std::string_view cause = error.what();
    const std::size_t column = cause.find("column");
    cause.remove_prefix(column != std::string_view::npos ? column : cause.find(' ') + 1);
    lines.refuse_line("{:.200}{}", cause,
                      cause.find("backslash") != std::string_view::npos
                          ? "; in a path, write \\\\ or / for each \\"
                          : "");
  }
}

DecodeArguments read_job(const LineReader& lines, DecodeArguments job) {
  const auto object = parse_line(lines);
  if (!object.is_object())
    lines.refuse_line("not a JSON object; each line is one job, as in {{\"code\": ...}}");
  const std::map<std::string, std::string*> texts = {{"code", &job.code.name},
                                                     {"input", &job.files.input},
                                                     {"output", &job.files.output},
                                                     {"harq", &job.harq},
                                                     {"noise_file", &job.noise_file}};
  for (const auto& [key, value] : object.items()) {
    if (key == "new_data") {
      if (!value.is_boolean()) lines.refuse_line("new_data must be true or false");
      job.new_data = value.get<bool>();
    } else if (!texts.contains(key)) {
      lines.refuse_line(
          "{} is not a known key; the keys are code, input, output, harq, new_data and noise_file",
          parifold::quoted(key));
    } else if (value.is_string()) {
      *texts.at(key) = value.get<std::string>();
    } else {
      lines.refuse_line("{} must be a string", key);
    }
  }
  for (const auto& [key, text] : texts) {
    // In "data\new.i8", JSON reads a line break.
    if (std::ranges::any_of(*text, [](unsigned char letter) { return letter < ' '; }))
      lines.refuse_line("{} has a control character; in a path, write \\\\ or / for each backslash",
                        key);
    if (text->empty() && key != "harq" && key != "noise_file")
      lines.refuse_line("{} is missing", key);
  }
  if (!job.noise_file.empty()) job.noise.reset();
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
