#include <algorithm>

#include "codes/code_access.hpp"
#include "commands.hpp"
#include "core/errors.hpp"
#include "frame_files.hpp"
#include "io/frames/padded_stream.hpp"
#include "modulation.hpp"
#include "plan/demapping.hpp"

namespace parifold::cli {
namespace {

// As many frames as are worth encoding at a time.
std::size_t frames_in_a_chunk(const Code& code, bool are_symbols) {
  return std::max<std::size_t>((std::size_t{are_symbols ? 4U : 64U} << 20) / code.n(), 1);
}

OutputFile& open_file(Transaction& files, const EncodeArguments& arguments) {
  const Readers readers =
      files.add_inputs({arguments.code.name, arguments.files.input, arguments.modulation});
  return files.open(arguments.files.output, readers);
}

// Calls `use` with each run of whole frames, once they have come.
template <class Use>
void for_each_chunk(FrameReader& reader, std::size_t capacity, Use use) {
  std::vector<std::uint8_t> input(capacity * reader.frame_bytes());
  while (const std::size_t frames =
             reader.read(std::as_writable_bytes(std::span(input)), FrameReader::Patience::at_hand))
    use(std::span<const std::uint8_t>(input).first(frames * reader.frame_bytes()));
  finish_reading(reader);
}

Status write_syndromes(const EncodeArguments& arguments, const Code& code) {
  model_of(code).require_matrix();
  const auto reader =
      open_input(arguments.files, {Content::bits,
                                   arguments.from_sent ? code.sent() : code.n(),
                                   {{code.n(), "all n variables; leave out --from-sent"},
                                    {code.sent(), "the bits sent; for those, give --from-sent"}}});
  Transaction files;
  FrameWriter writer =
      open_output(open_file(files, arguments), arguments.files, {Content::bits, code.m()});
  const Encoder encoder(code);
  std::vector<std::uint8_t> syndromes;
  for_each_chunk(*reader, frames_in_a_chunk(code, false), [&](std::span<const std::uint8_t> words) {
    syndromes.resize(words.size() / reader->frame_bytes() * writer.frame_bytes());
    (encoder.*(arguments.from_sent ? &Encoder::syndrome_from_sent : &Encoder::syndrome))(
        words, syndromes, {});
    writer.write(std::as_bytes(std::span(syndromes)));
  });
  writer.close();
  commit(files);
  return Status::done;
}

StreamOptions stream_options_of(const EncodeArguments& arguments, const Code& code) {
  const FileArguments& files = arguments.files;
  StreamOptions options = arguments.stream;
  options.transport_stream |= !files.pad && (files.input_type.empty() ? extension_of(files.input)
                                                                      : files.input_type) == "ts";
  options.modulation = load_modulation(arguments.modulation);
  options.symbols |= options.modulation || names_symbols(files.output, files.output_type) ||
                     (options.sync && model_of(code).framing().has_bbframes());
  return options;
}

FrameWriter open_writer(Transaction& files, const EncodeArguments& arguments, bool are_symbols,
                        std::size_t length) {
  const FileArguments& names = arguments.files;
  if (!are_symbols) return open_output(open_file(files, arguments), names, {Content::bits, length});
  const FileType type =
      file_type_of(names.output, names.output_type, Content::symbols, "--output-type");
  return {open_file(files, arguments),
          type,
          {Content::symbols, 2 * length},
          usual_gain_of(encoding_of(soft_type_of(type).value_or(SoftType::f32)))};
}

Status write_frames(const EncodeArguments& arguments, const Code& code) {
  const StreamOptions options = stream_options_of(arguments, code);
  StreamEncoder encoder(code, options);
  std::optional<PaddingReader> bytes;
  std::optional<InputFile> packets;
  std::unique_ptr<FrameReader> messages;
  if (arguments.files.pad) {
    bytes.emplace(arguments.files.input, model_of(code));
  } else if (options.transport_stream) {
    packets.emplace(arguments.files.input);
  } else {
    messages = open_input(arguments.files,
                          {Content::bits,
                           code.k(),
                           {{code.n(), "whole codewords"}, {code.sent(), "the bits to send"}}});
  }
  Transaction files;
  FrameWriter writer = open_writer(files, arguments, options.symbols, encoder.frame_length());
  const auto write = [&](const EncodedStream& frames) {
    writer.write(options.symbols ? std::as_bytes(std::span(frames.symbols))
                                 : std::as_bytes(std::span(frames.bits)));
  };
  const auto send = [&](std::span<const std::uint8_t> input) { write(encoder.encode(input)); };
  if (bytes) {
    for (std::vector<std::uint8_t> message(packed_bytes(code.k())); bytes->read(message.data());)
      send(message);
  } else if (packets) {
    for (auto piece = packets->peek(); !piece.empty(); piece = packets->peek()) {
      send({reinterpret_cast<const std::uint8_t*>(piece.data()), piece.size()});
      packets->skip(piece.size());
    }
    if (packets->position() == 0) refuse("{}: there are no packets in it", packets->name());
  } else {
    for_each_chunk(*messages, frames_in_a_chunk(code, options.symbols), send);
  }
  write(encoder.finish());
  writer.close();
  commit(files);
  return Status::done;
}

}  // namespace

Status run(const EncodeArguments& arguments) {
  const Code code = arguments.code.load();
  return arguments.syndrome ? write_syndromes(arguments, code) : write_frames(arguments, code);
}

}  // namespace parifold::cli
