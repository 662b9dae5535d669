#include "decode/sink.hpp"

#include <cmath>

#include "codes/code_access.hpp"
#include "core/errors.hpp"
#include "frame_files.hpp"
#include "runtime/calls/call.hpp"

namespace parifold::cli {
namespace {

OutputKind kind_of(const DecodeArguments& arguments, const Code& code) {
  const FileArguments& files = arguments.files;
  const bool is_ts = !files.pad && (files.output_type.empty() ? extension_of(files.output)
                                                              : files.output_type) == "ts";
  const OutputKind usual = is_ts                        ? OutputKind::ts
                           : !code.priors().empty()     ? OutputKind::observables
                           : arguments.syndrome.empty() ? OutputKind::message
                                                        : OutputKind::codeword;
  const OutputKind kind = arguments.output == OutputKind::automatic ? usual : arguments.output;
  return kind == OutputKind::message && code.k_is_bound() ? OutputKind::codeword : kind;
}

FrameShape shape_of(OutputKind kind, const Code& code, bool input_all) {
  switch (kind) {
    case OutputKind::soft: return {Content::soft, code.n()};
    case OutputKind::extrinsic: return {Content::soft, input_values(model_of(code), input_all)};
    case OutputKind::sent: return {Content::bits, code.sent()};
    case OutputKind::codeword: return {Content::bits, code.n()};
    case OutputKind::observables:
      return {Content::bits, select_bits(model_of(code), Selection::observables).count};
    default: break;
  }
  if (code.k() == 0) refuse("{}: the code has no message bits; use --output codeword", code.name());
  return {Content::bits, code.k()};
}

}  // namespace

DecodeSink::DecodeSink(const DecodeArguments& arguments, const Code& code)
    : arguments_(arguments),
      code_(code),
      kind_(kind_of(arguments, code)),
      shape_(shape_of(kind_, code, arguments.decoder.input_all)),
      blocks_(code.has_matrix() ? 0 : code.blocks()),
      osd_bytes_(arguments.decoder.osd ? 1 : 0),
      frame_bytes_(shape_.bytes_in_memory()) {
  if (kind_ == OutputKind::ts) dvb::require_bbframes(model_of(code));
  if (arguments.stream_id && kind_ != OutputKind::ts) refuse("--stream-id needs --output ts");
  if (arguments.files.pad) model_of(code).require_one_mode();
  const float scale = arguments.output_scale.value_or(1);
  if (arguments.output_scale && shape_.content == Content::bits) {
    refuse("--output-scale needs --output soft or --output extrinsic");
  }
  if (std::isnan(scale) || scale <= 0 || scale > 1e6F) {
    refuse("--output-scale must be above 0 and at most 1e6, not {}", scale);
  }
}

void DecodeSink::open(Transaction& files, const Readers& readers) {
  OutputFile& file = files.open(arguments_.files.output, readers);
  file_ = &file;
  if (kind_ == OutputKind::ts) {
    deframer_.emplace(arguments_.stream_id);
  } else if (arguments_.files.pad) {
    bytes_.emplace(file, model_of(code_));
  } else {
    frames_.emplace(
        open_output(file, arguments_.files, shape_, arguments_.output_scale.value_or(1)));
  }
}

void DecodeSink::close(DecodeReport& report) {
  if (deframer_) {
    StreamTotals& totals = report.totals ? *report.totals : report.totals.emplace();
    deframer_->finish(packets_);
    deframer_->count(totals);
    write_packets();
    file_->close();
    if (totals.other_frames == report.frames())
      refuse("the frames decode, but none holds {}; --output message gives the BBFRAMEs",
             arguments_.stream_id ? "that transport stream" : "a transport stream");
  }
  if (frames_) frames_->close();
  if (bytes_) bytes_->close(last_is_ok_);
  frames_.reset();
  bytes_.reset();
}

OutputRoom DecodeSink::make_room(std::size_t frames) const {
  return {std::make_unique_for_overwrite<std::byte[]>(frames * frame_bytes_),
          std::make_unique_for_overwrite<std::byte[]>(frames * sizeof(Outcome)),
          std::make_unique_for_overwrite<std::uint8_t[]>(frames * blocks_),
          std::make_unique_for_overwrite<std::uint8_t[]>(frames * osd_bytes_)};
}

DecodeOutput DecodeSink::describe(const OutputRoom& room, std::size_t first,
                                  std::size_t frames) const {
  DecodeOutput call{.outcomes = {reinterpret_cast<Outcome*>(room.outcomes.get()) + first, frames},
                    .blocks_ok = {room.blocks_ok.get() + first * blocks_, frames * blocks_},
                    .osd = {room.osd.get() + first * osd_bytes_, frames * osd_bytes_}};
  std::byte* const values = room.values.get() + first * frame_bytes_;
  if (shape_.content == Content::soft) {
    (kind_ == OutputKind::soft ? call.soft : call.extrinsic) = {reinterpret_cast<float*>(values),
                                                                frames * shape_.values};
  } else {
    call.bits = {reinterpret_cast<std::uint8_t*>(values), frames * frame_bytes_};
    call.selection = kind_ == OutputKind::codeword      ? Selection::codeword
                     : kind_ == OutputKind::sent        ? Selection::sent
                     : kind_ == OutputKind::observables ? Selection::observables
                                                        : Selection::message;
  }
  return call;
}

void DecodeSink::write(const DecodeOutput& output, DecodeReport& report) {
  if (frames_) {
    frames_->write(shape_.content == Content::bits
                       ? std::as_bytes(output.bits)
                       : std::as_bytes(kind_ == OutputKind::soft ? output.soft : output.extrinsic));
  }
  for (std::size_t frame = 0; !frames_ && frame < output.outcomes.size(); ++frame)
    write_message(code_, output.bits.subspan(frame * frame_bytes_, frame_bytes_),
                  output.outcomes[frame].ok, true);
  write_packets();
  report.add(output.outcomes, output.blocks_ok, output.osd);
}

void DecodeSink::write(const DecodedStream& decoded, DecodeReport& report) {
  std::span<const std::uint8_t> rest = decoded.bytes;
  for (const StreamFrame& frame : decoded.frames) {
    const std::size_t bytes = packed_bytes(frame.code.k());
    write_message(frame.code, rest.first(bytes), frame.outcome.ok, !frame.follows_a_gap);
    rest = rest.subspan(bytes);
    report.add(frame);
  }
  write_packets();
}

void DecodeSink::write_message(const Code& code, std::span<const std::uint8_t> message, bool ok,
                               bool follows) {
  if (deframer_) deframer_->add(message.data(), code.k(), ok, follows, packets_);
  if (bytes_) bytes_->write(message.data());
  if (frames_) frames_->write_frame(std::as_bytes(message), code.k());
  last_is_ok_ = ok;
}

void DecodeSink::write_packets() {
  if (packets_.empty()) return;
  file_->write(std::as_bytes(std::span(packets_)));
  file_->flush();
  packets_.clear();
}

}  // namespace parifold::cli
