#include "codes/code_access.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "core/errors.hpp"
#include "decode/hints.hpp"
#include "decode/jobs.hpp"
#include "decode/stream.hpp"
#include "decode/synced.hpp"
#include "frame_files.hpp"
#include "open_decoder.hpp"
#include "plan/ldpc/ldpc_method.hpp"

namespace parifold::cli {

Status run(DecodeArguments arguments) {
  if (arguments.jobs.empty() && arguments.files.output.empty())
    refuse("CODE, IN and OUT are required, or --jobs (see --help)");
  if (!arguments.jobs.empty() || !arguments.harq.empty()) return decode_in_one_call(arguments);
  if (arguments.new_data) refuse("--new-data needs --harq or --jobs");

  const Code code = arguments.code.load();
  arguments.decoder = with_default_osd(arguments.decoder, model_of(code));
  if (arguments.sync || model_of(code).framing().has_any_mode)
    return decode_synced(arguments, code);
  DecodeReport report(arguments, {&arguments, 1});
  DecodeSource source(arguments, code);
  DecodeSink sink(arguments, code);
  Transaction files;
  const Readers readers = add_inputs(files, arguments);
  sink.open(files, readers);
  report.open(files, readers);
  Decoder decoder = open_decoder(code, arguments.decoder);
  // A call without frames refuses bad settings now, not when a slow pipe brings its first.
  decoder.decode(source.describe({}, {}, {}), {});
  report.note_start();
  decode_stream(source, decoder, sink, report);
  source.finish();
  report.note_cut(source.cut_report());
  sink.close(report);
  commit(files, [&] {
    report.print_totals(decoder.device());
    if (!report.many_failed() && !may_pass_inverted(code)) return;
    if (hint_at_mistakes(decoder, code, source.samples())) return;
    // Markers and headers make a file's size differ from that of whole frames. Telecommand's
    // frames are so short that the size often fits anyway.
    const Framing& framing = model_of(code).framing();
    const bool may_have_markers = framing.standard == Framing::Standard::ccsds ||
                                  framing.standard == Framing::Standard::dvb_s2;
    if (report.many_failed() && may_have_markers &&
        (!source.cut_report().empty() || framing.has_cltus))
      note("if the input has CCSDS markers or PLFRAME headers, give --sync");
  });
  return report.status();
}

}  // namespace parifold::cli
