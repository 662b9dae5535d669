#include "simulation/mpi/ranks.hpp"

#include <cstring>
#include <thread>

#include "core/errors.hpp"

namespace parifold {
namespace {

enum class Answer : std::uint8_t { fine, bad_input, device_failure };

// Plain bytes, as all ranks run one program.
class Message {
 public:
  explicit Message(std::string bytes = {}) : bytes_(std::move(bytes)) {}

  const std::string& bytes() const { return bytes_; }

  template <class T>
  Message& put(const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    return *this;
  }

  template <class List>
  Message& put_list(const List& list) {
    put(list.size());
    for (const auto& value : list) put(value);
    return *this;
  }

  Message& put_settings(const Settings& settings) {
    put(settings.size());
    for (const Setting& setting : settings) put_list(setting.value);
    return *this;
  }

  template <class T>
  T take() {
    if (sizeof(T) > bytes_.size() - read_) refuse("the ranks run different releases");
    T value;
    std::memcpy(&value, &bytes_[read_], sizeof value);
    read_ += sizeof value;
    return value;
  }

  template <class List>
  List take_list() {
    List list;
    for (auto left = take<std::size_t>(); left != 0; --left)
      list.push_back(take<typename List::value_type>());
    return list;
  }

  // Only the values travel.
  Settings take_settings() {
    Settings settings;
    for (auto left = take<std::size_t>(); left != 0; --left)
      settings.push_back({"", take_list<std::string>()});
    return settings;
  }

 private:
  std::string bytes_;
  std::size_t read_ = 0;
};

// Only rank 0 acts on the last of these. Another value elsewhere shows that the user meant runs of
// their own, which would be lost.
Settings shared_settings(const LocalWorker& worker, const SimulationOptions& options,
                         const std::string& points) {
  const Budget budget(options);
  return joined({code_settings(worker.source()),
                 method_settings(worker.decoder(), options),
                 {{"the points", points},
                  {"frames", std::to_string(budget.frames)},
                  {"errors", std::to_string(budget.errors)},
                  {"results", options.results_file},
                  {"save-failures", options.failures_folder}}});
}

void work_until_dismissed(const Mpi& mpi, RankSetup setup) {
  LocalWorker worker(setup.decoder, setup.options);
  mpi.send(0, Message()
                  .put(Answer::fine)
                  .put(worker.batch())
                  .put_settings(shared_settings(worker, setup.options, setup.points))
                  .put_settings(machine_settings(setup.decoder))
                  .bytes());
  for (Message order(mpi.receive(0)); !order.bytes().empty(); order = Message(mpi.receive(0))) {
    // The greeting has shown that the rest of the channel is the same as rank 0's.
    FrameRange range{setup.channel};
    range.channel.noise = order.take<Noise>();
    range.channel.value = order.take<double>();
    range.first = order.take<std::uint64_t>();
    range.count = order.take<std::uint64_t>();
    const RangeResult result = worker.work(range);
    mpi.send(0, Message()
                    .put(Answer::fine)
                    .put(result.first)
                    .put_list(result.parts)
                    .put(result.seconds)
                    .put(result.decode_seconds)
                    .bytes());
  }
}

}  // namespace

class OtherRanks::Rank : public Worker {
 public:
  Rank(const Mpi& mpi, int number) : mpi_(mpi), number_(number) {}

  // An empty message dismisses it, and it answers with another.
  void dismiss() const { mpi_.send(number_, {}); }
  bool has_left() const { return mpi_.try_to_receive(number_) == ""; }

  // Returns its machine's settings.
  Settings greet(const Settings& ours) {
    Message hello = opened(mpi_.receive(number_));
    batch_ = hello.take<std::size_t>();
    const Settings theirs = hello.take_settings();
    if (theirs.size() != ours.size()) refuse("the ranks run different releases");
    for (std::size_t i = 0; i < ours.size(); ++i) {
      if (ours[i].kind != Setting::Kind::remark && theirs[i].value != ours[i].value)
        refuse("rank {} has {} '{}', but rank 0 has '{}'", number_, ours[i].name, theirs[i].value,
               ours[i].value);
    }
    return hello.take_settings();
  }

  std::size_t batch() const override { return batch_; }

  void start(const FrameRange& range) override {
    mpi_.send(number_, Message()
                           .put(range.channel.noise)
                           .put(range.channel.value)
                           .put(range.first)
                           .put(range.count)
                           .bytes());
  }

  std::optional<RangeResult> finished(std::chrono::microseconds /*patience*/) override {
    auto bytes = mpi_.try_to_receive(number_);
    if (!bytes) return std::nullopt;
    Message answer = opened(std::move(*bytes));
    return RangeResult{answer.take<std::uint64_t>(), answer.take_list<std::vector<Counts>>(),
                       answer.take<double>(), answer.take<double>()};
  }

 private:
  Message opened(std::string bytes) const {
    Message message(std::move(bytes));
    const auto answer = message.take<Answer>();
    if (answer == Answer::fine) return message;
    const std::string why = fmt::format("rank {}: {}", number_, message.take_list<std::string>());
    if (answer == Answer::bad_input) throw InputError(why);
    throw DeviceError(why);
  }

  const Mpi& mpi_;
  int number_;
  std::size_t batch_ = 1;
};

OtherRanks::OtherRanks(Mpi& mpi) : mpi_(mpi) {
  for (int number = 1; number < mpi.size(); ++number)
    ranks_.push_back(std::make_unique<Rank>(mpi, number));
}

OtherRanks::~OtherRanks() {
  constexpr double kPatienceSeconds = 30;
  for (const auto& rank : ranks_) rank->dismiss();
  for (const Stopwatch waiting; !ranks_.empty() && waiting.seconds() < kPatienceSeconds;) {
    std::erase_if(ranks_, std::mem_fn(&Rank::has_left));
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (!ranks_.empty()) mpi_.abandon();
}

void OtherRanks::help(Simulator& simulator, const SimulationOptions& options,
                      const std::string& points) {
  const Settings ours = shared_settings(simulator.local_worker(), options, points);
  for (const auto& rank : ranks_) simulator.add_helper(*rank, rank->greet(ours));
}

void work_for_rank_zero(const Mpi& mpi, const std::function<RankSetup()>& set_up) {
  try {
    work_until_dismissed(mpi, set_up());
  } catch (const std::exception& error) {
    const bool is_input = dynamic_cast<const InputError*>(&error) != nullptr;
    mpi.send(0, Message()
                    .put(is_input ? Answer::bad_input : Answer::device_failure)
                    .put_list(std::string_view(error.what()))
                    .bytes());
    mpi.receive(0);
  }
  mpi.send(0, {});
}

}  // namespace parifold
