#pragma once

#include "codes/framing/baseband.hpp"
#include "parifold/streams.hpp"

namespace parifold {

inline bool is_synced(const CodeModel& code, const StreamOptions& options) {
  return options.sync || code.framing().has_any_mode;
}

// The checks that both directions share.
inline void check_stream_options(const CodeModel& code, const StreamOptions& options) {
  const Framing::Standard standard = code.framing().standard;
  if (options.transport_stream) dvb::require_bbframes(code);
  if (!options.transport_stream && (options.stream_id || options.high_efficiency))
    refuse("a stream identifier and the high-efficiency mode apply only to a transport stream");
  if (options.sync && standard != Framing::Standard::ccsds && standard != Framing::Standard::dvb_s2)
    refuse("{}: sync needs a CCSDS code, which has a marker, or a mode of DVB-S2", code.name());
}

}  // namespace parifold
