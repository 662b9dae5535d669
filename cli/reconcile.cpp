// One party of a key's reconciliation. Its messages travel on standard input and output.
#include <future>

#include "commands.hpp"
#include "console.hpp"
#include "core/bits.hpp"
#include "core/capacity.hpp"
#include "core/errors.hpp"
#include "core/os/system.hpp"
#include "frame_files.hpp"
#include "reconcile/counts.hpp"

namespace parifold::cli {
namespace {

// A key has no frames of its own, so a file is read and written in the smallest that its type has.
FrameShape shape_for_bits(FileType type) {
  return {.content = Content::bits, .values = is_packed(type) ? 8U : 1U, .is_flat = true};
}

template <class T>
std::size_t read_frames(FrameReader& reader, std::vector<T>& room, std::size_t frames) {
  room.resize(frames * reader.frame_bytes() / sizeof(T));
  return reader.read(std::as_writable_bytes(std::span(room)), FrameReader::Patience::fill);
}

std::size_t read_bits(FrameReader& reader, std::span<std::uint8_t> packed) {
  if (reader.frame_values() == 8)
    return 8 * reader.read(std::as_writable_bytes(packed), FrameReader::Patience::fill);
  std::vector<std::uint8_t> bytes;
  const std::size_t count = read_frames(reader, bytes, 8 * packed.size());
  pack_bits(packed.data(), count, [&](std::size_t i) { return bytes[i] != 0; });
  return count;
}

std::size_t read_samples(FrameReader& reader, std::span<float> samples) {
  return with_type(reader.soft_type(), [&]<class T>(T /*type*/) {
    std::vector<T> values;
    values.resize(reader.frame_values() *
                  read_frames(reader, values, samples.size() / reader.frame_values()));
    std::ranges::transform(values, samples.begin(),
                           [](T value) { return static_cast<float>(number_of(value)); });
    return values.size();
  });
}

void write_bits(FrameWriter& writer, FileType type, std::span<const std::uint8_t> packed,
                std::size_t count) {
  if (is_packed(type)) return writer.write(std::as_bytes(packed));
  std::vector<std::byte> frames(count);
  for (std::size_t i = 0; i < count; ++i)
    frames[i] = get_bit(packed.data(), i) ? std::byte{0x80} : std::byte{0};
  writer.write(frames);
}

std::unique_ptr<FrameReader> open_raw_key(const ReconcileArguments& arguments) {
  const FileArguments& files = arguments.files;
  if (files.input == "-") refuse("standard input carries the messages, so IN must be a file");
  if (arguments.options.snr)
    return open_input(
        files,
        {.content = Content::soft, .values = 1, .symbols = [] { return 1; }, .is_flat = true});
  return open_input(files, shape_for_bits(file_type_of(without_gz(files.input), files.input_type,
                                                       Content::bits, "--input-type")));
}

class Wire {
 public:
  void send(std::span<const std::uint8_t> message) {
    try {
      output_.write(std::as_bytes(message));
    } catch (const InputError& error) {
      refuse("{} ({})", kGone, error.what());
    }
  }

  std::span<const std::uint8_t> receive() {
    read_up_to(0, Party::kHeaderSize);
    read_up_to(Party::kHeaderSize, Party::message_size(message_));
    return message_;
  }

  // Sends the first message, if this party has it, and waits for the other's. Two senders would
  // block each other if neither read meanwhile.
  std::span<const std::uint8_t> begin(std::span<const std::uint8_t> first) {
    auto arrival = std::async(std::launch::async, [&] { return receive(); });
    if (!first.empty()) {
      send(first);
    } else if (arrival.wait_for(std::chrono::seconds(10)) == std::future_status::timeout) {
      note("still waiting for the first message, which comes from `parifold reconcile send`");
    }
    return arrival.get();
  }

 private:
  static constexpr const char* kGone =
      "the other party has gone before the key was complete, so no key is written";

  void read_up_to(std::size_t first, std::size_t end) {
    message_.resize(end);
    if (input_.read(std::as_writable_bytes(std::span(message_).subspan(first))) != end - first)
      refuse("{}{}", kGone, first != 0 ? " (its last message is cut short)" : "");
  }

  InputFile input_{"-"};
  SystemFile output_ = SystemFile::for_writing("-", {});
  std::vector<std::uint8_t> message_;
};

Party exchange_messages(const ReconcileArguments& arguments, const RawKey& key) {
  Wire wire;
  std::span<const std::uint8_t> first;
  Party party = [&]() -> Party {
    if (!arguments.is_sender) return Receiver(key, arguments.options);
    Sender sender(key, arguments.options);
    first = sender.start();
    return sender;
  }();
  if (!party.device_warning().empty()) note(party.device_warning());
  wire.send(party.step(wire.begin(first)));
  for (Progress progress; !party.done();) {
    wire.send(party.step(wire.receive()));
    if (progress.due() && party.counts().frames != 0)
      progress.show(fmt::format("{} bits of key so far", party.counts().key_bits));
  }
  return party;
}

void summarise(const ReconcileCounts& counts, const ReconcileOptions& options) {
  const auto kept = static_cast<double>(counts.kept_values);
  std::string quality;
  if (options.snr) {
    quality =
        fmt::format("; beta {:.3f}", static_cast<double>(counts.key_bits - counts.leaked_bits) /
                                         (kept * gaussian_capacity(*options.snr)));
  } else if (counts.errors != 0) {
    const double qber = static_cast<double>(counts.errors) / kept;
    quality = fmt::format("; error rate {:.4g}, f {:.3f}", qber,
                          static_cast<double>(counts.leaked_bits) / (kept * binary_entropy(qber)));
  }
  note(fmt::format("the key has {} bits, of which {} have leaked in {} round trip{}{}",
                   counts.key_bits, counts.leaked_bits, counts.round_trips,
                   counts.round_trips == 1 ? "" : "s", quality));
  if (counts.nans != 0)
    note(fmt::format("samples that were NaN or infinite, and counted as unknown: {}", counts.nans));
  if (counts.dropped_frames != 0)
    note(fmt::format("{} of {} frames failed and are left out", counts.dropped_frames,
                     counts.frames));
}

std::string report_of(const Party& party) {
  Fields fields;
  for (const auto& [name, count] : reconcile::named_counts(party.counts())) {
    const Field field{name, count};
    fields.push_back(field);
  }
  std::vector<std::uint64_t> starts;
  std::vector<std::uint64_t> ends;
  for (const RawRange range : party.kept_ranges()) {
    starts.push_back(range.first);
    ends.push_back(range.end);
  }
  fields.insert(fields.end(), {{"kept_starts", starts}, {"kept_ends", ends}});
  return json_line(fields) + "\n";
}

}  // namespace

Status run(const ReconcileArguments& arguments) {
  if (arguments.options.qber.has_value() == arguments.options.snr.has_value())
    refuse("give either --qber, for a key of bits, or --snr, for Gaussian samples");
  if (standard_output_is_terminal())
    refuse("standard output is a terminal, and must lead to the other party (see --help)");
  const auto reader = open_raw_key(arguments);

  Transaction files;
  files.add_inputs({arguments.files.input});
  const auto open_private = [&](const std::string& path) -> OutputFile& {
    OutputFile& file = files.open(path, {.everyone = false});
    if (!file.is_draft())
      refuse(
          "{}: the key and its report must go to regular files, as standard output carries the "
          "messages and a pipe could get part of a key",
          file.name());
    return file;
  };
  OutputFile& key_file = open_private(arguments.files.output);
  OutputFile* const report = arguments.report.empty() ? nullptr : &open_private(arguments.report);
  const FileType type = file_type_of(arguments.files.output, arguments.files.output_type,
                                     Content::bits, "--output-type");
  FrameWriter writer(key_file, type, shape_for_bits(type));

  RawKey key{.write_key = std::bind_front(write_bits, std::ref(writer), type)};
  if (arguments.options.snr) {
    key.read_samples = std::bind_front(read_samples, std::ref(*reader));
  } else {
    key.read_bits = std::bind_front(read_bits, std::ref(*reader));
  }
  const Party party = exchange_messages(arguments, key);
  const ReconcileCounts& counts = party.counts();
  if (counts.key_bits == 0) refuse("{}", reconcile::kNoFrameKept);

  writer.close();
  if (report != nullptr) report->write(report_of(party));
  commit(files, [&] { summarise(counts, arguments.options); });
  return counts.dropped_frames == 0 ? Status::done : Status::frames_failed;
}

}  // namespace parifold::cli
