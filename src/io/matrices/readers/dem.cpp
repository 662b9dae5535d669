// Stim's detector error models.
#include <map>

#include "codes/error_model.hpp"
#include "io/matrices/readers/readers.hpp"
#include "io/text/fields.hpp"
#include "io/text/line_reader.hpp"

namespace parifold {
namespace {

// With every loop unrolled.
constexpr std::uint64_t kMostInstructions = std::uint64_t{1} << 23;
constexpr std::uint64_t kMostTargets = std::uint64_t{1} << 26;
constexpr std::uint64_t kMostDetectors = std::uint64_t{1} << 23;
// It marks a target as an observable, which then sorts after every detector.
constexpr std::uint32_t kObservable = 1U << 31;

struct DemInstruction {
  enum class Command : std::uint8_t { error, declaration, shift, repeat, end };

  Command kind;
  std::size_t line;
  double probability = 0;
  // A shift, a loop's rounds, or the place of the `repeat` that an `end` belongs to.
  std::uint64_t count = 0;
  std::vector<std::uint32_t> targets = {};
};
using DemKind = DemInstruction::Command;

class DemParser {
 public:
  explicit DemParser(InputFile& file) : lines_(file) {}

  std::vector<DemInstruction> read() && {
    while (lines_.next()) read_line();
    if (!loops_.empty())
      refuse("{}: line {}: this repeat has no closing }}", lines_.file_name(), loops_.back().line);
    return std::move(program_);
  }

 private:
  struct OpenLoop {
    std::size_t start;
    std::size_t line;
    // How often its body runs, with the loops around it.
    std::uint64_t runs;
  };

  void read_line() {
    text_ = in_lower_case(lines_.line());
    rest_ = text_;
    // A spreadsheet adds these.
    skip(" \t,;\"");
    if (rest_.empty() || rest_.starts_with('#')) return;
    const std::string_view name = take_until("[( \t,;\"#");
    if (rest_.starts_with('[')) take_between(']');
    skip(" \t,;");
    const std::string_view arguments = rest_.starts_with('(') ? take_between(')') : "";
    rest_ = rest_.substr(0, rest_.find('#'));

    DemInstruction instruction{DemKind::declaration, lines_.number()};
    if (name == "error") {
      instruction.kind = DemKind::error;
      instruction.probability = probability_in(arguments);
      instruction.targets = take_targets("dl^");
    } else if (name == "detector" || name == "logical_observable") {
      instruction.targets = take_targets(name.substr(0, 1));
    } else if (name == "shift_detectors") {
      instruction = {DemKind::shift, lines_.number(), 0, number_in_word(take_word())};
    } else if (name == "repeat") {
      instruction = {DemKind::repeat, lines_.number(), 0, number_in_word(take_word())};
      if (take_word() != "{") lines_.refuse_line("a repeat needs a {{ after its count");
    } else if (name == "}") {
      if (loops_.empty()) lines_.refuse_line("this }} closes no repeat");
      instruction = {DemKind::end, lines_.number(), 0, loops_.back().start};
    } else {
      return pass_over_a_title(name, arguments);
    }
    if (const std::string_view more = take_word(); !more.empty())
      lines_.refuse_line("{} is one word too many", quoted(more));
    add(std::move(instruction));
  }

  // A mistyped error must not pass for one.
  void pass_over_a_title(std::string_view name, std::string_view arguments) const {
    if (name == "qubit_coords" || name == "tick" || name == "r" || name == "h" || name == "m")
      lines_.refuse_line("this seems to be a circuit; stim analyze_errors gives its error model");
    if (instructions_ != 0 || number_from(arguments))
      lines_.refuse_line("{} is not an instruction of a detector error model", quoted(name));
  }

  void add(DemInstruction instruction) {
    std::uint64_t runs = loops_.empty() ? 1 : loops_.back().runs;
    instructions_ += runs;
    targets_ += runs * instruction.targets.size();
    if (instructions_ > kMostInstructions || targets_ > kMostTargets)
      lines_.refuse_line(
          "with its loops unrolled, the model has over {} instructions or {} targets",
          kMostInstructions, kMostTargets);
    if (instruction.kind == DemKind::end) loops_.pop_back();
    if (instruction.kind == DemKind::repeat) {
      runs *= std::min(instruction.count, kMostInstructions);
      loops_.push_back({program_.size(), instruction.line, runs});
    }
    // A loop without rounds is left out whole.
    if (runs != 0) program_.push_back(std::move(instruction));
  }

  double probability_in(std::string_view arguments) const {
    const std::optional<double> probability = number_from(trimmed(arguments));
    if (!probability || !(*probability >= 0 && *probability <= 1))
      lines_.refuse_line("an error needs one probability from 0 to 1, as in error(0.01), not {}",
                         quoted(arguments));
    return *probability;
  }

  // `kinds` has the first letters that they may have.
  std::vector<std::uint32_t> take_targets(std::string_view kinds) {
    std::vector<std::uint32_t> targets;
    for (std::string_view word = take_word(); !word.empty(); word = take_word()) {
      const auto index = number_in<std::uint64_t>(word.substr(1));
      if (kinds.find(word.front()) == std::string_view::npos ||
          (word != "^" && (!index || word.front() == '^')))
        lines_.refuse_line("{} is not a target of this instruction", quoted(word));
      if (!index) continue;
      if (*index >= kMostDetectors)
        lines_.refuse_line("the index of {} is too large", quoted(word));
      targets.push_back(static_cast<std::uint32_t>(*index) |
                        (word.front() == 'l' ? kObservable : 0));
    }
    return targets;
  }

  std::uint64_t number_in_word(std::string_view word) const {
    const auto number = number_in<std::uint64_t>(word);
    if (!number) lines_.refuse_line("expected a whole number, not {}", quoted(word));
    return *number;
  }

  void skip(std::string_view letters) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(letters), rest_.size()));
  }
  std::string_view take_until(std::string_view letters, std::size_t least = 0) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(letters, least));
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view take_word() {
    skip(" \t,;\"");
    return take_until(" \t,;\"{", 1);
  }
  std::string_view take_between(char closing) {
    const std::string_view inside = take_until({&closing, 1}).substr(1);
    if (rest_.empty()) lines_.refuse_line("a {} is missing", closing);
    rest_.remove_prefix(1);
    return inside;
  }

  LineReader lines_;
  std::string text_;
  std::string_view rest_;
  std::vector<DemInstruction> program_;
  std::vector<OpenLoop> loops_;
  std::uint64_t instructions_ = 0;
  std::uint64_t targets_ = 0;
};

// Runs the instructions. Errors that flip the same targets become one fault.
class DemBuilder {
 public:
  explicit DemBuilder(const std::string& name) : name_(name) {}

  void run(std::span<const DemInstruction> program) {
    std::vector<std::uint64_t> rounds_left;
    for (std::size_t place = 0; place < program.size(); ++place) {
      const DemInstruction& instruction = program[place];
      if (instruction.kind == DemKind::shift) {
        shift_ += std::min(instruction.count, kMostDetectors);
      } else if (instruction.kind == DemKind::repeat) {
        rounds_left.push_back(instruction.count);
      } else if (instruction.kind != DemKind::end) {
        add(instruction);
      } else if (rounds_left.back()-- > 1) {
        place = instruction.count;
      } else {
        rounds_left.pop_back();
      }
    }
  }

  std::shared_ptr<ErrorModel> model() && {
    if (detectors_ == 0) refuse("{}: the model has no detectors", name_);
    // A matrix needs a column.
    if (faults_.empty()) add({DemKind::error, 0});
    require_model_sizes(name_, faults_.size(), observables_);
    SparseMatrix detectors(detectors_);
    SparseMatrix observables(observables_);
    for (const std::vector<std::uint32_t>* const fault : faults_) {
      const auto first_observable = std::ranges::lower_bound(*fault, kObservable);
      detectors.add_row({fault->begin(), first_observable});
      targets_.assign(first_observable, fault->end());
      for (std::uint32_t& target : targets_) target -= kObservable;
      observables.add_row(targets_);
    }
    SparseMatrix matrix = detectors.transposed();
    matrix.require_degrees_within_limit(name_);
    return std::make_shared<ErrorModel>(name_, std::move(matrix), std::move(priors_),
                                        observables.transposed());
  }

 private:
  void add(const DemInstruction& instruction) {
    targets_ = instruction.targets;
    for (std::uint32_t& target : targets_) {
      if (target >= kObservable) {
        observables_ = std::max(observables_, target - kObservable + 1);
        continue;
      }
      if (target + shift_ >= kMostDetectors)
        refuse("{}: line {}: the model has over {} detectors", name_, instruction.line,
               kMostDetectors);
      target += static_cast<std::uint32_t>(shift_);
      detectors_ = std::max(detectors_, target + 1);
    }
    if (instruction.kind != DemKind::error) return;
    // A target that is named twice is flipped back.
    std::ranges::sort(targets_);
    std::vector<std::uint32_t> flipped;
    for (const std::uint32_t target : targets_) {
      if (!flipped.empty() && flipped.back() == target) {
        flipped.pop_back();
      } else {
        flipped.push_back(target);
      }
    }
    const auto [entry, is_new] = numbers_.try_emplace(std::move(flipped), faults_.size());
    if (is_new) {
      faults_.push_back(&entry->first);
      priors_.push_back(0);
    }
    double& prior = priors_[entry->second];
    prior = std::min(prior * (1 - instruction.probability) + instruction.probability * (1 - prior),
                     1.0);
  }

  const std::string& name_;
  std::uint64_t shift_ = 0;
  std::uint32_t detectors_ = 0;
  std::uint32_t observables_ = 0;
  // Each fault's sorted targets, and its number.
  std::map<std::vector<std::uint32_t>, std::size_t> numbers_;
  std::vector<const std::vector<std::uint32_t>*> faults_;
  std::vector<double> priors_;
  std::vector<std::uint32_t> targets_;
};

}  // namespace

std::shared_ptr<ErrorModel> read_dem(InputFile& file) {
  DemBuilder builder(file.name());
  builder.run(DemParser(file).read());
  return std::move(builder).model();
}

}  // namespace parifold
