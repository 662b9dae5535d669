#include "decode/sink.hpp"

#include <cmath>

#include "codes/code_access.hpp"
#include "core/errors.hpp"
#include "frame_files.hpp"
#include "runtime/calls/call.hpp"

namespace parifold::cli {
namespace {

OutputKind kind_of(const DecodeArguments& arguments, const Code& code) {
  const OutputKind usual = arguments.syndrome.empty() ? OutputKind::message : OutputKind::codeword;
  const OutputKind kind = arguments.output == OutputKind::automatic ? usual : arguments.output;
  return kind == OutputKind::message && code.k_is_bound() ? OutputKind::codeword : kind;
}

FrameShape shape_of(OutputKind kind, const Code& code, bool input_all) {
  switch (kind) {
    case OutputKind::soft: return {Content::soft, code.n()};
    case OutputKind::extrinsic: return {Content::soft, input_values(model_of(code), input_all)};
    case OutputKind::sent: return {Content::bits, code.sent()};
    case OutputKind::codeword: return {Content::bits, code.n()};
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
      frame_bytes_(shape_.bytes_in_memory()) {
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
  if (arguments_.files.pad) {
    bytes_.emplace(file, model_of(code_));
  } else {
    frames_.emplace(
        open_output(file, arguments_.files, shape_, arguments_.output_scale.value_or(1)));
  }
}

void DecodeSink::close() {
  if (frames_) frames_->close();
  if (bytes_) bytes_->close(last_is_ok_);
  frames_.reset();
  bytes_.reset();
}

OutputRoom DecodeSink::make_room(std::size_t frames) const {
  return {std::make_unique_for_overwrite<std::byte[]>(frames * frame_bytes_),
          std::make_unique_for_overwrite<std::byte[]>(frames * sizeof(Outcome)),
          std::make_unique_for_overwrite<std::uint8_t[]>(frames * blocks_)};
}

DecodeOutput DecodeSink::describe(const OutputRoom& room, std::size_t first,
                                  std::size_t frames) const {
  DecodeOutput call{.outcomes = {reinterpret_cast<Outcome*>(room.outcomes.get()) + first, frames},
                    .blocks_ok = {room.blocks_ok.get() + first * blocks_, frames * blocks_}};
  std::byte* const values = room.values.get() + first * frame_bytes_;
  if (shape_.content == Content::soft) {
    (kind_ == OutputKind::soft ? call.soft : call.extrinsic) = {reinterpret_cast<float*>(values),
                                                                frames * shape_.values};
  } else {
    call.bits = {reinterpret_cast<std::uint8_t*>(values), frames * frame_bytes_};
    call.selection = kind_ == OutputKind::message ? Selection::message
                     : kind_ == OutputKind::sent  ? Selection::sent
                                                  : Selection::codeword;
  }
  return call;
}

void DecodeSink::write(const DecodeOutput& output, DecodeReport& report) {
  if (frames_) {
    frames_->write(shape_.content == Content::bits
                       ? std::as_bytes(output.bits)
                       : std::as_bytes(kind_ == OutputKind::soft ? output.soft : output.extrinsic));
  }
  for (std::size_t frame = 0; bytes_ && frame < output.outcomes.size(); ++frame)
    bytes_->write(&output.bits[frame * frame_bytes_]);
  last_is_ok_ = output.outcomes.back().ok;
  report.add(output.outcomes, output.blocks_ok);
}

}  // namespace parifold::cli
