#include "codes/families.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

#include "codes/code_name.hpp"
#include "codes/construct/long_codes.hpp"
#include "codes/ldpc_code.hpp"
#include "codes/standards/ldpc_families.hpp"
#include "codes/standards/lte/lte_codes.hpp"
#include "codes/standards/tables.hpp"

namespace parifold {
namespace {

using Parameter = std::pair<std::string, std::string>;

// From labels such as "648 1/2", a line for each size.
std::vector<Parameter> sizes_and_rates(std::string_view file, const std::vector<Parameter>& more) {
  std::vector<Parameter> lines;
  for (const std::string_view label : table_labels(file)) {
    const std::size_t space = label.find(' ');
    const std::string start = fmt::format("n={},rate", label.substr(0, space));
    if (lines.empty() || lines.back().first != start) {
      lines.emplace_back(start, label.substr(space + 1));
    } else {
      lines.back().second += fmt::format(", {}", label.substr(space + 1));
    }
  }
  lines.insert(lines.end(), more.begin(), more.end());
  return lines;
}

// A matrix needs a row, and an empty one checks nothing.
std::shared_ptr<const CodeModel> no_code(const std::string& name) {
  SparseMatrix matrix(Parameters(name, {"n"}).required("n", 1, EchelonForm::kMostColumns));
  matrix.add_row({});
  return std::make_shared<LdpcCode>(name, std::move(matrix), std::span<const std::uint32_t>());
}

std::vector<CodeFamily> list_families() {
  const Parameter crc{"crc", "24a, 24b, 16 or 8, which the message ends in (none)"};
  const Parameter e{"e", "bits sent after rate matching (none)"};
  const Parameter rv{"rv", "0 to 3 (0)"};
  const Parameter ncb{"ncb", "the size of a limited buffer (no limit)"};
  const Parameter tbs{"tbs", "payload bits, a multiple of 8"};
  const Parameter g{"g", "bits sent, a multiple of qm x layers"};
  const Parameter qm{"qm", "1, 2, 4, 6, 8 or 10"};
  const Parameter layers{"layers", "1 to 8 (1)"};
  const Parameter bch{"bch", "1 adds the outer BCH code (0)"};
  return {
      {"lte-turbo",
       "an LTE turbo code block",
       "lte-turbo:k=6144",
       {{"k", "40 to 512 by 8, to 1024 by 16, to 2048 by 32, to 6144 by 64"},
        crc,
        {"fillers", "zeros at the start (0)"},
        e,
        rv,
        ncb,
        {"order",
         "without e: interleaved (the default), or streams for all of d0, d1 and then d2"}},
       lte_code_block},
      {"lte",
       "an LTE transport block",
       "lte:tbs=9000,g=11400,qm=6",
       {tbs, g, qm, layers, rv, {"nir", "the size of a limited soft buffer (no limit)"}},
       lte_transport_block},
      {"nr-ldpc",
       "a 5G NR code block",
       "nr-ldpc:bg=1,z=384",
       {{"bg", "1 or 2"},
        {"z", "2, 3, 5, 7, 9, 11, 13 or 15 times a power of two, up to 384"},
        {"rows", "4 to 46, or to 42 for graph 2 (all)"},
        crc,
        {"fillers", "zeros at the end (0)"},
        e,
        rv,
        {"qm", "1, 2, 4, 6, 8 or 10, for the bit interleaver (1)"},
        ncb},
       nr_code_block},
      {"nr",
       "a 5G NR transport block",
       "nr:tbs=7680,rate=340/1024,g=23040,qm=4",
       {tbs,
        {"rate", "the target code rate, such as 0.5 or 490/1024"},
        {"bg", "1 or 2, in place of rate"},
        g,
        qm,
        layers,
        rv,
        {"tbs-lbrm", "the size that limits the buffer (no limit)"}},
       nr_transport_block},
      {"wifi", "IEEE 802.11n", "wifi:n=648,rate=5/6", sizes_and_rates("wifi", {}), wifi_code},
      {"wimax",
       "IEEE 802.16e",
       "wimax:n=576,rate=2/3a",
       {{"n", "576 to 2304 by 96"},
        {"rate", "1/2, 2/3a, 2/3b, 3/4a, 3/4b, 5/6"},
        {"table", "copied takes the widespread rate-5/6 table with 50 in place of 68 (standard)"}},
       wimax_code},
      {"dvb-s2", "DVB-S2", "dvb-s2:n=64800,rate=1/2",
       sizes_and_rates("dvb_s2", {bch, {"qm", "3, 4 or 5 adds S2's bit interleaver (2: none)"}}),
       [](const std::string& name) { return dvb_code(name, "dvb_s2"); }},
      {"dvb-s2x", "what DVB-S2X adds; the input must be de-interleaved",
       "dvb-s2x:n=64800,rate=13/45", sizes_and_rates("dvb_s2x", {bch}),
       [](const std::string& name) { return dvb_code(name, "dvb_s2x"); }},
      {"dvb-t2", "DVB-T2; the input must be de-interleaved", "dvb-t2:n=64800,rate=2/3",
       sizes_and_rates("dvb_t2", {bch}),
       [](const std::string& name) { return dvb_code(name, "dvb_t2"); }},
      {"ccsds-ar4ja",
       "CCSDS deep space",
       "ccsds-ar4ja:k=1024,rate=1/2",
       {{"k", "1024, 4096, 16384"}, {"rate", "1/2, 2/3, 4/5"}},
       ar4ja_code},
      {"ccsds-c2",
       "CCSDS near earth",
       "ccsds-c2",
       {{"n", "8160 for the shortened form (8176)"}},
       c2_code},
      {"ccsds-tc",
       "CCSDS telecommand",
       "ccsds-tc:n=128",
       {{"n", "128, 256, 512"}},
       telecommand_code},
      {"long",
       "a long code close to capacity",
       "long:rate=1/2,n=100000",
       {{"rate", "0.02, 0.05, 0.1 or 1/2 for awgn; 0.5 to 0.8 by 0.05, or 0.9, for bsc"},
        {"channel", "awgn or bsc (awgn if it has the rate)"},
        {"n", "about how many variables, from 10000 to 4194304 (1048576)"},
        {"seed", "picks one of many alike matrices (1)"},
        {"version", "of the construction (1)"}},
       long_code},
      {"uncoded",
       "no code at all, for a channel's own error rates",
       "uncoded:n=1000",
       {{"n", "bits in a frame, up to 65536"}},
       no_code},
  };
}

// Levenshtein's, whatever the case of the text's letters.
std::size_t edit_distance(std::string_view text, std::string_view name) {
  std::vector<std::size_t> distances(name.size() + 1);
  std::iota(distances.begin(), distances.end(), 0);
  for (const char letter : text) {
    std::size_t diagonal = distances[0]++;
    for (std::size_t i = 0; i < name.size(); ++i) {
      const std::size_t change =
          std::tolower(static_cast<unsigned char>(letter)) == name[i] ? 0 : 1;
      const std::size_t best =
          std::min({diagonal + change, distances[i] + 1, distances[i + 1] + 1});
      diagonal = std::exchange(distances[i + 1], best);
    }
  }
  return distances.back();
}

}  // namespace

void refuse_if_meant_as_a_name(const std::string& text) {
  const std::string start = text.substr(0, text.find_first_of(":,= "));
  const auto distance = [&](const CodeFamily& family) { return edit_distance(start, family.name); };
  const CodeFamily& nearest = *std::ranges::min_element(code_families(), {}, distance);
  const bool has_parameters = text.find('=') != std::string::npos;
  if (start.find_first_of("/\\") != std::string::npos ||
      (!has_parameters &&
       (4 * distance(nearest) > start.size() || text.find('.') != std::string::npos)))
    return;
  refuse(
      "{}: there is no such file or family of codes; the nearest is as in {}, and parifold codes "
      "lists all",
      text, nearest.example);
}

const std::vector<CodeFamily>& code_families() {
  static const std::vector<CodeFamily> families = list_families();
  return families;
}

std::shared_ptr<const CodeModel> code_named(const std::string& name) {
  const std::string start = name.substr(0, name.find(':'));
  for (const CodeFamily& family : code_families()) {
    if (family.name == start) return family.make(name);
  }
  return nullptr;
}

}  // namespace parifold
