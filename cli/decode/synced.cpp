#include "decode/synced.hpp"

#include "codes/code_access.hpp"
#include "console.hpp"
#include "decode/hints.hpp"
#include "decode/sink.hpp"
#include "decode/source.hpp"
#include "frame_files.hpp"
#include "open_decoder.hpp"

namespace parifold::cli {
namespace {

// The input, in pieces that need not be frames.
class PieceSource {
 public:
  PieceSource(const DecodeArguments& arguments, const Code& code)
      : settings_(settings_of(arguments)), are_bits_(arguments.crossover.has_value()) {
    const FileArguments& files = arguments.files;
    is_packed_ = (files.input_type.empty() ? extension_of(without_gz(files.input))
                                           : files.input_type) == "bin";
    reader_ = open_values(arguments, {.content = Content::soft,
                                      .values = is_packed_ ? 8U : 1U,
                                      .symbols = [] { return 1; },
                                      .expects_symbols = model_of(code).framing().has_bbframes(),
                                      .may_be_cut = true});
  }

  const FrameReader& reader() const { return *reader_; }

  // Waits for a value, and takes as many more as have come. Nothing at the end.
  std::optional<DecodeInput> read() {
    const std::size_t count =
        reader_->read(std::as_writable_bytes(std::span(room_)), FrameReader::Patience::at_hand);
    if (count == 0) return std::nullopt;
    DecodeInput piece = settings_;
    const std::span bytes(reinterpret_cast<std::uint8_t*>(room_.data()), count);
    if (are_bits_ && is_packed_) {
      piece.bits = bytes;
    } else if (are_bits_) {
      for (std::uint8_t& bit : bytes) bit >>= 7;
      piece.unpacked_bits = bytes;
    } else {
      give_values(*reader_, {room_.data(), count * reader_->frame_values(), reader_->soft_type()},
                  reader_->holds_integers(), piece);
    }
    return piece;
  }

 private:
  DecodeInput settings_;
  bool are_bits_;
  bool is_packed_ = false;
  std::unique_ptr<FrameReader> reader_;
  std::vector<double> room_ = std::vector<double>(std::size_t{1} << 22);
};

void require_plain_flags(const DecodeArguments& arguments) {
  const OutputKind output = arguments.output;
  if (output != OutputKind::automatic && output != OutputKind::message && output != OutputKind::ts)
    refuse("a search for frames gives only their messages, or with --output ts a transport stream");
  if (!arguments.syndrome.empty() || !arguments.sigmas.empty() || !arguments.crossovers.empty() ||
      !arguments.noise_file.empty() || arguments.probabilities || arguments.decoder.input_all)
    refuse(
        "a search for frames cannot take --syndrome, --sigmas, --crossovers, --noise-file, "
        "--probabilities or --input-all");
}

}  // namespace

Status decode_synced(const DecodeArguments& arguments, const Code& code) {
  require_plain_flags(arguments);
  DecodeReport report(arguments, {&arguments, 1});
  Decoder decoder = open_decoder(code, arguments.decoder);
  StreamDecoder stream(decoder, {.sync = true});
  PieceSource source(arguments, code);
  DecodeSink sink(arguments, code);
  Transaction files;
  const Readers readers = add_inputs(files, arguments);
  sink.open(files, readers);
  report.open(files, readers);
  report.note_start();
  Progress progress;
  const auto write = [&](const DecodedStream& decoded) {
    sink.write(decoded, report);
    if (progress.due() && !decoded.frames.empty())
      progress.show(fmt::format("{} frames on {}", report.frames(), decoder.device()));
  };
  while (const std::optional<DecodeInput> piece = source.read()) write(stream.decode(*piece));
  finish_reading(source.reader());
  try {
    write(stream.finish());
  } catch (const InputError& error) {
    refuse("{}: {}", source.reader().name(), error.what());
  }
  progress.clear();
  report.totals = stream.totals();
  sink.close(report);
  commit(files, [&] {
    report.print_totals(decoder.device());
    if (!report.many_failed()) return;
    const std::optional<DecodeInput> frames = stream.first_frames();
    if (frames && hint_at_mistakes(decoder, code, *frames)) return;
    if (model_of(code).framing().has_bbframes()) {
      note(
          "if the signal is strong enough, check that its carrier's frequency is removed, and the "
          "scrambling sequence: gold= in the code's name");
    } else if (report.all_failed()) {
      note("if the signal is strong enough, check --randomizer and the code's size");
    }
  });
  return report.status();
}

}  // namespace parifold::cli
