// Codes and encoding.
#include "c_api/boundary.hpp"
#include "codes/code_access.hpp"
#include "codes/graph/sparse_matrix.hpp"
#include "codes/modulation/constellation.hpp"

using namespace parifold;
using namespace parifold::c_api;

namespace {

std::vector<std::uint32_t> list_at(const char* name, const std::uint32_t* first,
                                   std::size_t count) {
  if (count > kMostNodes)
    refuse("{} has {} entries, which is more than any matrix can have", name, count);
  const auto list = frames_at(name, first, count, 1);
  return {list.begin(), list.end()};
}

CodeOptions options_from(const parifold_code_options* theirs) {
  const auto options =
      current("parifold_code_options", theirs, offsetof(parifold_code_options, format));
  return {.orientation = chosen("orientation", options.orientation, Orientation::rows_first),
          .z = unless_zero(options.z),
          .punctured = list_at("punctured", options.punctured, options.punctured_count),
          .shortened = list_at("shortened", options.shortened, options.shortened_count),
          .format = options.format != nullptr ? options.format : "",
          .message_positions = list_at("message_positions", options.message_positions,
                                       options.message_positions_count),
          .randomizer = options.randomizer != nullptr ? options.randomizer : ""};
}

std::vector<std::uint32_t> positions_in(const Code& code, parifold_positions which) {
  if (which == PARIFOLD_PUNCTURED_POSITIONS) return code.punctured_positions();
  if (which == PARIFOLD_SHORTENED_POSITIONS) return code.shortened_positions();
  return {code.message_positions().begin(), code.message_positions().end()};
}

using SizeGetter = std::size_t (Code::*)() const;

Grant grant_from(const parifold_grant* theirs) {
  const auto grant =
      current("parifold_grant", given("grant", theirs), offsetof(parifold_grant, table));
  if (grant.prbs == 0 && (grant.mcs != 0 || grant.table != nullptr))
    refuse("the grant sets mcs or its table, so it must also set prbs");
  const Allocation allocation{grant.mcs,
                              grant.prbs,
                              grant.table != nullptr ? grant.table : "",
                              unless_zero(grant.symbols).value_or(Allocation().symbols),
                              unless_zero(grant.dmrs).value_or(Allocation().dmrs),
                              grant.overhead};
  return {.family = chosen("family", grant.family, Family::nr),
          .tbs = grant.tbs,
          .g = grant.g,
          .qm = grant.qm,
          .layers = std::max(grant.layers, 1U),
          .rv = grant.rv,
          .rate = grant.rate,
          .bg = grant.bg,
          .buffer_limit = grant.buffer_limit,
          .scrambled = grant.scrambled,
          .rnti = grant.rnti,
          .nid = grant.nid,
          .subframe = grant.subframe,
          .q = grant.q,
          .allocation = grant.prbs != 0 ? std::optional(allocation) : std::nullopt,
          .groups = grant.groups,
          .cbgti = grant.cbgti,
          .flushes = grant.flushes != 0};
}

}  // namespace

parifold_status parifold_code_parse(const char* name, const parifold_code_options* options,
                                    parifold_code** code) {
  return create(code, [&] { return Code::parse(given("name", name), options_from(options)); });
}

parifold_status parifold_code_from_rows(size_t rows, size_t variables, const uint32_t* starts,
                                        const uint32_t* columns,
                                        const parifold_code_options* options,
                                        parifold_code** code) {
  return create(code, [&] {
    const CodeOptions marks = options_from(options);
    if (marks.z || marks.orientation != Orientation::automatic || !marks.format.empty())
      refuse("z, orientation and format apply only to a matrix file");
    ParityChecks matrix{variables, {}, marks.punctured, marks.shortened, marks.message_positions};
    matrix.rows.resize(in_range<std::size_t>("rows", rows, 1, kMostNodes));
    given("starts", starts);
    for (std::size_t row = 0; row < rows; ++row) {
      if (starts[row + 1] < starts[row])
        refuse("starts must not decrease, but has {} after {}", starts[row + 1], starts[row]);
      matrix.rows[row] =
          list_at("a row", given("columns", columns) + starts[row], starts[row + 1] - starts[row]);
    }
    return Code(matrix);
  });
}

parifold_status parifold_code_for_channel(double qber, double snr, size_t n, parifold_code** code) {
  return create(code, [&] {
    return Code::for_channel(
        {unless_zero(qber), unless_zero(snr), unless_zero(n).value_or(KeyChannel().n)});
  });
}

parifold_status parifold_code_adapt(const parifold_code* code,
                                    const parifold_adaptation* adaptation,
                                    parifold_code** adapted) {
  return create(adapted, [&] {
    const auto theirs = current("parifold_adaptation", given("adaptation", adaptation));
    if (theirs.seed_is_zero && theirs.seed != 0)
      refuse("seed_is_zero is set, but the seed is {}", theirs.seed);
    Adaptation ours{.rate = theirs.rate};
    if (theirs.seed != 0 || theirs.seed_is_zero) ours.seed = theirs.seed;
    if (theirs.positions != 0) ours.positions = theirs.positions;
    return given("code", code)->code.adapted(ours);
  });
}

void parifold_code_free(parifold_code* code) { delete code; }

parifold_status parifold_code_size(const parifold_code* code, parifold_size which, size_t* size) {
  constexpr SizeGetter kSizes[] = {&Code::n,          &Code::k,      &Code::m,
                                   &Code::sent,       &Code::blocks, &Code::leaked_bits,
                                   &Code::observables};
  return guarded([&] {
    const SizeGetter method = kSizes[chosen("which", which, std::size(kSizes) - 1)];
    *given("size", size) = (given("code", code)->code.*method)();
  });
}

parifold_status parifold_code_positions(const parifold_code* code, parifold_positions which,
                                        uint32_t* positions, size_t room, size_t* count) {
  return guarded([&] {
    const std::vector<std::uint32_t> all = positions_in(
        given("code", code)->code, chosen("which", which, PARIFOLD_SHORTENED_POSITIONS));
    *given("count", count) = all.size();
    const auto place = frames_at("positions", positions, std::min(room, all.size()), 1);
    std::copy_n(all.begin(), place.size(), place.begin());
  });
}

parifold_status parifold_code_fingerprint(const parifold_code* code, char fingerprint[17]) {
  return guarded([&] {
    const std::string digits = given("code", code)->code.fingerprint();
    std::memcpy(given("fingerprint", fingerprint), digits.c_str(), digits.size() + 1);
  });
}

parifold_status parifold_code_save(const parifold_code* code, const char* path) {
  return guarded([&] { given("code", code)->code.save(given("path", path)); });
}

parifold_status parifold_code_symbols(const parifold_code* code,
                                      const parifold_constellation* modulation, size_t* symbols) {
  return guarded([&] {
    const CodeModel& model = model_of(given("code", code)->code);
    model.require_one_mode();
    *given("symbols", symbols) =
        constellation_for(model, modulation_from(modulation)).symbols(model.sent());
  });
}

parifold_status parifold_code_from_grant(const parifold_grant* grant, parifold_code** code) {
  return create(code, [&] { return Code(grant_from(grant)); });
}

parifold_status parifold_code_set_grant(parifold_code* code, const parifold_grant* grant) {
  return guarded([&] { given("code", code)->code.assign(grant_from(grant)); });
}
