#pragma once

#include "console.hpp"
#include "options/arguments.hpp"

namespace parifold::cli {

// Prints each point of a simulation as JSON, as a row of a table or, if it is the only one, in
// full.
class PointPrinter {
 public:
  // Prints the heading.
  PointPrinter(const SimulateArguments& arguments, const Decoder& decoder, std::size_t ranks,
               const std::vector<Channel>& points);

  // Before each point.
  void begin(const Channel& point);
  void show_progress(const SimulationResult& so_far);
  // `shares` are each rank's frames.
  void print(const SimulationResult& result, const std::vector<std::uint64_t>& shares);

 private:
  // What a point had come to when it first reported, and when.
  struct Start {
    double completed;
    Stopwatch since = {};
  };

  void print_row(const SimulationResult& result) const;
  void print_in_full(const SimulationResult& result) const;
  void print_json(const SimulationResult& result, const std::vector<std::uint64_t>& shares) const;

  const SimulateArguments& arguments_;
  const Decoder& decoder_;
  const Code& code_;
  bool table_;
  // The fingerprint and the degrees each take a pass over the matrix.
  Fields code_fields_;
  Channel point_;
  std::optional<Progress> progress_;
  std::optional<Start> start_;
};

}  // namespace parifold::cli
