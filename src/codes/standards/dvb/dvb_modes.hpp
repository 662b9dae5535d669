// DVB by MODCOD: a BBFRAME with its scrambling, both codes, the bit interleaver and a
// constellation.
#pragma once

#include <memory>
#include <optional>

#include "codes/code_name.hpp"
#include "codes/frame_layout.hpp"
#include "codes/standards/family.hpp"

namespace parifold::dvb {

// The LDPC and BCH codes of a table's section, as a block that sends nothing yet. `k_bch` is the
// table's own.
struct DvbBlock {
  CodeBlock block;
  std::uint32_t k_bch;
};
DvbBlock block_with_bch(const std::string& file, const std::string& label);

// For a name with `modcod=`.
std::shared_ptr<const CodeModel> s2_mode(const std::string& name);
std::shared_ptr<const CodeModel> t2_mode(const std::string& name);

// For `parifold codes`.
std::vector<ParameterHelp> help_on_modes(bool of_t2);

// That of a MODCOD of DVB-S2, 8PSK, or one of T2's, such as "t2-64qam-rotated". Null for any other
// name.
const Constellation* constellation_named(std::string_view name);

// What a PL header's value says of its frame.
struct SignalledMode {
  // The code's name. It is empty for a dummy frame, and for VL-SNR, which has a header of its own.
  std::string name;
  bool is_vl_snr = false;
  // Without the header and the pilots.
  std::uint32_t symbols = 0;
  bool has_pilots = false;
};
// Nothing for a reserved value.
const std::optional<SignalledMode>& mode_signalled_by(std::uint32_t pls);

}  // namespace parifold::dvb
