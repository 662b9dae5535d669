// CCSDS 131.0-B clauses 6 to 10, and 231.0-B.
#include <array>
#include <bit>

#include "codes/block_code.hpp"
#include "codes/code_name.hpp"
#include "codes/standards/ccsds/ccsds_turbo.hpp"
#include "codes/standards/family.hpp"
#include "codes/standards/lfsr.hpp"
#include "codes/standards/standard_code.hpp"
#include "codes/standards/tables.hpp"
#include "core/letter_case.hpp"

namespace parifold {
namespace {

// An AR4JA block is 4 by 4 circulants.
constexpr std::uint32_t kQuarters = 4;

// The permutations that a block of the rate-4/5 matrix is the sum of: `count` from number `first`
// on, where number 0 is the identity. The lower rates have the last columns.
struct Ar4jaBlock {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};
constexpr Ar4jaBlock kIdentity{0, 1};
constexpr std::size_t kAr4jaColumns = 11;
constexpr std::array<std::array<Ar4jaBlock, kAr4jaColumns>, 3> kAr4jaBlocks = {{
    {{{}, {}, {}, {}, {}, {}, {}, {}, kIdentity, {}, {0, 2}}},
    {{{21, 3},
      kIdentity,
      {15, 3},
      kIdentity,
      {9, 3},
      kIdentity,
      kIdentity,
      kIdentity,
      {},
      kIdentity,
      {2, 3}}},
    {{kIdentity,
      {24, 3},
      kIdentity,
      {18, 3},
      kIdentity,
      {12, 3},
      kIdentity,
      {5, 2},
      {},
      {7, 2},
      kIdentity}},
}};

StandardLdpc::Description describe_ar4ja(std::uint32_t m, std::uint32_t columns) {
  constexpr std::size_t kSizesInTheTable = 7;
  const NumberTable constants = table_numbers("ccsds", "ar4ja");
  const auto size = static_cast<std::size_t>(std::countr_zero(m / 128));
  QuasiCyclic matrix{.z = m / kQuarters, .columns = kQuarters * columns};
  for (const auto& blocks : kAr4jaBlocks) {
    for (std::uint32_t j = 0; j < kQuarters; ++j) {
      auto& row = matrix.rows.emplace_back();
      for (std::uint32_t column = 0; column < columns; ++column) {
        const Ar4jaBlock& block = blocks[kAr4jaColumns - columns + column];
        for (std::uint32_t number = block.first; number < block.first + block.count; ++number) {
          const std::uint32_t theta = number == 0 ? 0 : constants[number - 1][1];
          const std::uint32_t phi =
              number == 0 ? 0 : constants[number - 1][2 + j * kSizesInTheTable + size];
          row.push_back({kQuarters * column + (theta + j) % kQuarters, phi % matrix.z});
        }
      }
    }
  }
  return {.matrix = std::move(matrix),
          .form = ParityForm::invertible,
          // A larger offset keeps faded values from ever reaching the punctured variables.
          .correction = {.scale = 0.82F, .offset = 0.15F},
          .adaptive_scale = columns == 5 ? 0.91F : 0.875F,
          .punctured = positions_from(std::size_t{m} * (columns - 1), std::size_t{m} * columns)};
}

// From lines of a block's row, its column and its shifts.
QuasiCyclic listed_matrix(const std::string& label, std::uint32_t z, std::uint32_t columns) {
  QuasiCyclic matrix{.z = z, .columns = columns};
  for (const auto& entry : table_numbers("ccsds", label)) {
    matrix.rows.resize(entry[0] + 1);
    for (const int shift : std::span(entry).subspan(2))
      matrix.rows.back().push_back(
          {static_cast<std::uint32_t>(entry[1]), static_cast<std::uint32_t>(shift)});
  }
  return matrix;
}

// Its matrix has two redundant rows, so only the standard's generator fixes the parity.
StandardLdpc::Description describe_c2() {
  constexpr std::uint32_t kZ = 511;
  CirculantMatrix generator(2);
  for (const auto& words : table_words("ccsds", "c2 generator")) {
    CirculantSum& sum = generator[words[1] == "0" ? 0 : 1].emplace_back(kZ);
    for (std::uint32_t bit = 0; bit < kZ; ++bit) {
      const char letter = words[2][(bit + 1) / 4];
      const int digit = letter <= '9' ? letter - '0' : letter - 'A' + 10;
      sum[(kZ - bit) % kZ] = digit >> (3 - (bit + 1) % 4) & 1;
    }
  }
  return {.matrix = listed_matrix("c2", kZ, 16),
          .form = ParityForm::generated,
          .correction = {.scale = 0.875F, .offset = 0.3F},
          .adaptive_scale = 0.83F,
          .generator = std::move(generator)};
}

// The marker of the LDPC codes but C2, and of the turbo code at rate 1/2.
constexpr std::string_view kMarkerOf64Bits = "034776C7272895B0";

// Empty without `randomizer=`.
std::span<const std::uint8_t> randomizer_of(const Parameters& parameters) {
  static const std::map<std::string, std::vector<std::uint8_t>> sequences = {
      {"255", lfsr_sequence("11111111", {0, 3, 5, 7}, kMostBlockVariables)},
      {"131071", lfsr_sequence("00011100011100011", {0, 14}, kMostBlockVariables)},
      {"tc", lfsr_sequence("11111111", {0, 1, 2, 3, 4, 6}, kMostBlockVariables)}};
  const auto name = parameters.text("randomizer");
  if (!name) return {};
  const auto found = sequences.find(in_lower_case(*name));
  if (found == sequences.end())
    parameters.refuse_name("the randomizer must be 255, 131071 or tc, not '{}'", *name);
  return found->second;
}

// An LDPC code that has no fillers and no randomizer is a plain matrix.
std::shared_ptr<const CodeModel> framed(const Parameters& parameters, CodeBlock block,
                                        std::string_view marker, bool has_cltus = false) {
  block.sent_flips = randomizer_of(parameters);
  std::shared_ptr<CodeModel> code;
  if (block.ldpc != nullptr && block.fillers == 0 && block.sent_flips.empty()) {
    code = std::make_shared<StandardCode>(parameters.name(), *block.ldpc,
                                          positions_from(0, block.sent));
  } else {
    code = std::make_shared<BlockCode>(
        parameters.name(), "",
        FrameLayout{.blocks = {block}, .message_bits = block.k - block.fillers});
  }
  code->set_framing(
      {.standard = Framing::Standard::ccsds, .marker = marker, .has_cltus = has_cltus});
  return code;
}

CodeBlock sending_the_first(std::uint32_t variables, const StandardLdpc& code) {
  CodeBlock block = block_of(code);
  block.sends_all_in_order = variables == block.variables;
  block.sent = variables;
  block.order = {0, variables};
  return block;
}

std::shared_ptr<const CodeModel> turbo_code(const std::string& name) {
  const Parameters parameters(name, {"k", "rate", "crc", "randomizer"});
  const std::uint32_t k =
      parameters.one_of("k", std::array{1784U, 3568U, 7136U, ccsds::kLargestTurboBlock});
  const std::uint32_t bits = parameters.rate_among({"1/6", "1/4", "1/3", "1/2"}).back() - '0';
  CodeBlock block = ccsds::turbo_block(k, bits);
  if (const auto crc = parameters.text("crc")) {
    if (*crc != "16") parameters.refuse_name("crc can only be 16, not '{}'", *crc);
    block.crc = Crc::ccsds16;
  }
  return framed(parameters, block,
                bits == 2   ? kMarkerOf64Bits
                : bits == 3 ? "25D5C0CE8990F6C9461BF79C"
                : bits == 4 ? "034776C7272895B0FCB88938D8D76A4F"
                            : "25D5C0CE8990F6C9461BF79CDA2A3F31766F0936B9E40863");
}

std::shared_ptr<const CodeModel> ar4ja_code(const std::string& name) {
  const Parameters parameters(name, {"k", "rate", "randomizer"});
  const std::uint32_t k = parameters.one_of("k", std::array{1024U, 4096U, 16384U});
  const std::string rate = parameters.rate_among({"1/2", "2/3", "4/5"});
  const std::uint32_t message_columns = rate == "1/2" ? 2 : rate == "2/3" ? 4 : 8;
  const std::uint32_t m = k / message_columns;
  const StandardLdpc& code = standard_ldpc(fmt::format("ar4ja {} {}", k, rate),
                                           [&] { return describe_ar4ja(m, message_columns + 3); });
  return framed(parameters, sending_the_first(k + 2 * m, code), kMarkerOf64Bits);
}

std::shared_ptr<const CodeModel> c2_code(const std::string& name) {
  constexpr std::uint32_t kWhole = 8176;
  constexpr std::uint32_t kShortenedBy = 18;
  const Parameters parameters(name, {"n", "randomizer"});
  const std::uint32_t n =
      parameters.text("n") ? parameters.one_of("n", std::array{8160U, kWhole}) : kWhole;
  CodeBlock block = sending_the_first(kWhole, standard_ldpc("c2", describe_c2));
  if (n != kWhole) {
    block.fillers = kShortenedBy;
    // Going on round the buffer sends two of the fillers, as the zeros that end the frame.
    block.sends_all_in_order = false;
    block.start = kShortenedBy;
    block.sent = n;
  }
  return framed(parameters, block, "1ACFFC1D");
}

std::shared_ptr<const CodeModel> telecommand_code(const std::string& name) {
  constexpr std::uint32_t kColumns = 8;
  const Parameters parameters(name, {"n", "randomizer"});
  const std::uint32_t n = parameters.one_of("n", std::array{128U, 256U, 512U});
  const std::string label = fmt::format("tc {}", n);
  const StandardLdpc& code = standard_ldpc(label, [&] {
    return StandardLdpc::Description{
        .matrix = listed_matrix(label, n / kColumns, kColumns),
        .form = ParityForm::invertible,
        .correction = {.offset = 0.4F},
        // Nearly a fifth of the frames that fail in 25 need only more time.
        .iterations = 50};
  });
  return framed(parameters, sending_the_first(n, code), kMarkerOf64Bits, true);
}

}  // namespace

std::vector<CodeFamily> ccsds_families() {
  const ParameterHelp randomizer{"randomizer", "255, 131071 or tc (default: none)"};
  return {
      {"ccsds-turbo",
       "the CCSDS turbo code",
       "ccsds-turbo:k=1784,rate=1/4",
       {{"k", "1784, 3568, 7136, 8920"},
        {"rate", "1/2, 1/3, 1/4, 1/6"},
        {"crc", "16 if the message ends in the frame error control field (default: none)"},
        randomizer},
       turbo_code},
      {"ccsds-ar4ja",
       "CCSDS deep space",
       "ccsds-ar4ja:k=1024,rate=1/2",
       {{"k", "1024, 4096, 16384"}, {"rate", "1/2, 2/3, 4/5"}, randomizer},
       ar4ja_code},
      {"ccsds-c2",
       "CCSDS near earth",
       "ccsds-c2",
       {{"n", "8176 (the default), or 8160 for the shortened form"}, randomizer},
       c2_code},
      {"ccsds-tc",
       "CCSDS telecommand",
       "ccsds-tc:n=128",
       {{"n", "128, 256, 512"}, randomizer},
       telecommand_code},
  };
}

}  // namespace parifold
