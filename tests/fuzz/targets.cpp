// A libFuzzer target for each parser; PARIFOLD_FUZZ_TARGET names one. A refusal is a right answer.
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include "codes/construct/ensemble.hpp"
#include "codes/families.hpp"
#include "codes/framing/baseband.hpp"
#include "core/errors.hpp"
#include "io/arrays/variables.hpp"
#include "io/frames/frame_reader.hpp"
#include "io/frames/padded_stream.hpp"
#include "io/matrices/ensemble_file.hpp"
#include "io/matrices/recognition.hpp"
#include "io/matrices/table.hpp"
#include "io/stream/transaction.hpp"
#include "parifold/harq_buffer.hpp"
#include "parifold/streams.hpp"
#include "reconcile/exchange.hpp"
#include "simulation/results/results_file.hpp"

namespace parifold::test {
namespace {

using Bytes = std::span<const std::byte>;

void require(bool holds) {
  if (!holds) std::abort();
}

void check_rows(const SparseMatrix& matrix) {
  require(matrix.rows() != 0 && matrix.columns() != 0);
  for (std::size_t index = 0; index < matrix.rows(); ++index) {
    const auto row = matrix.row(index);
    require(std::ranges::adjacent_find(row, std::greater_equal()) == row.end());
    require(row.empty() || row.back() < matrix.columns());
  }
}

template <auto read, auto... arguments>
void matrix(Bytes bytes) {
  constexpr std::size_t kQuickToExpand = 100'000;
  InputFile file("h", bytes);
  const MatrixFile found = read(file, arguments...);
  if (const auto* const rows = std::get_if<SparseMatrix>(&found.matrix)) check_rows(*rows);
  const auto* const blocks = std::get_if<QuasiCyclic>(&found.matrix);
  if (blocks != nullptr && blocks->edges() + blocks->checks() < kQuickToExpand)
    check_rows(blocks->expanded());
}

// libmatio has fuzzers of its own.
MatrixFile read_any(InputFile& file) {
  if (file.ahead(128).find('\0') != std::string_view::npos) refuse("it is binary");
  return read_matrix_file(file, {});
}

MatrixFile read_npz(InputFile& file) { return read_npz_matrix(file, {}); }

MatrixFile read_any_cscmat(InputFile& file) { return read_cscmat(file, {}); }

// The length picks the format.
MatrixFile read_table(InputFile& file) {
  constexpr std::array kFormats = {"shifts", "shifts-mod", "shifts-scaled",
                                   "pairs",  "rows",       "dvb:n=70"};
  const MatrixOptions reading(
      {.z = 7, .format = kFormats.at(file.size().value_or(0) % kFormats.size())});
  return matrix_of_table(Table::of_text(file, reading.is_of_shifts()), reading);
}

void dem(Bytes bytes) {
  InputFile file("m", bytes);
  const auto model = read_dem(file);
  check_rows(model->matrix());
  // A model need not have an observable.
  if (model->observables().rows() != 0) check_rows(model->observables());
  require(model->priors().size() == model->n() && model->observables().columns() == model->n());
}

void octave(Bytes bytes) {
  InputFile file("h", bytes);
  read_octave_text(file);
}

// The first byte picks the kind of frame.
template <FileType kType>
void frames(Bytes bytes) {
  if (bytes.empty()) return;
  const auto choice = std::to_integer<std::size_t>(bytes[0]);
  const FrameShape shape{
      choice % 2 == 0 ? Content::soft : Content::bits, 1 + choice / 2 % 12, {{5, "5"}}};
  const auto reader = FrameReader::open(InputFile("in", bytes.subspan(1)), kType, shape);
  std::vector<std::byte> room(3 * reader->frame_bytes());
  while (reader->read(room, FrameReader::Patience::fill) != 0) {
  }
}

void ensemble(Bytes bytes) {
  InputFile file("e", bytes);
  require(base_for(read_ensemble(file), 5000, {}).z != 0);
}

// For the readers that take a path.
class OwnFile {
 public:
  explicit OwnFile(Bytes bytes) { std::ofstream(path, std::ios::binary) << as_text(bytes); }
  ~OwnFile() { std::filesystem::remove(path); }

  const std::string path =
      std::filesystem::temp_directory_path() / fmt::format("parifold-fuzz-{}", getpid());
};

void harq(Bytes bytes) { HarqBuffer::load(OwnFile(bytes).path); }

// What is saved must be found again, whatever else the file has.
void results(Bytes bytes) {
  const OwnFile file(bytes);
  const ResultsRow row{file.path, {{"code", "=a,\"b"}, {"value", "1.5", Setting::Kind::real}}, 8};
  const std::uint64_t frames = row.load().standing.counts.frames % 1000 + 1;
  row.save({.counts = {.frames = frames, .iterations = frames}});
  require(row.load().standing.counts.frames >= frames);
}

void padded_stream(Bytes bytes) {
  static const auto code = code_named("lte-turbo:k=40,crc=8");
  Transaction files;
  UnpaddingWriter writer(files.open("/dev/null", {}), *code);
  for (; bytes.size() >= 5; bytes = bytes.subspan(5))
    writer.write(reinterpret_cast<const std::uint8_t*>(bytes.data()));
  writer.close(true);
}

// A byte before each frame says whether it is ok, and whether it follows the last.
void bbframes(Bytes bytes) {
  constexpr std::size_t kFrameBytes = 110;
  dvb::BasebandDeframer deframer({});
  std::vector<std::uint8_t> packets;
  for (; bytes.size() > kFrameBytes; bytes = bytes.subspan(kFrameBytes + 1)) {
    const auto* const flags = reinterpret_cast<const std::uint8_t*>(bytes.data());
    const std::vector<std::uint8_t> frame(flags + 1, flags + 1 + kFrameBytes);
    deframer.add(frame.data(), 8 * kFrameBytes, (*flags & 1) == 0, (*flags & 2) == 0, packets);
  }
  deframer.finish(packets);
  require(packets.size() % 188 == 0);
  for (std::size_t i = 0; i < packets.size(); i += 188) require(packets[i] == 0x47);
}

constexpr std::string_view kTelemetry = "ccsds-ar4ja:k=1024,rate=4/5";
constexpr std::string_view kTelecommand = "ccsds-tc:n=128";
constexpr std::string_view kPlFrames = "dvb-s2:modcod=auto";

// The bytes are symbols, and the first gives the size of the pieces.
template <const std::string_view& kName>
void synced(Bytes bytes) {
  static Decoder decoder(Code::parse(std::string(kName)), {.iterations = 1, .device = "reference"});
  const auto modulation =
      kName == kPlFrames ? std::nullopt : std::optional(Constellation::named("qpsk"));
  StreamDecoder stream(decoder, {.sync = true});
  std::span values(reinterpret_cast<const std::int8_t*>(bytes.data()), bytes.size() / 2 * 2);
  const std::size_t most = values.empty() ? 0 : 2 + 16 * std::to_integer<std::size_t>(bytes[0]);
  while (!values.empty()) {
    const auto piece = values.first(std::min(most, values.size()));
    stream.decode({.symbols = piece, .modulation = modulation});
    values = values.subspan(piece.size());
  }
  stream.finish();
}

// After one byte for the kind of exchange, each four bytes change a byte in the body of a message,
// or cut the body there. The bytes are also tried as a whole message.
void key_messages(Bytes bytes) {
  static const auto bits = noisy_bits(200, 0.05, 1);
  static const auto samples = noisy_samples(4000, 0.5, 1);
  if (bytes.empty()) return;
  const std::span input(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  const bool has_samples = (input[0] & 1) != 0;
  ReconcileOptions options{.one_way = (input[0] & 2) != 0, .device = "cpu", .threads = 1};
  (has_samples ? options.snr : options.qber) = has_samples ? 0.6 : 0.02;
  Sender sender(has_samples ? RawKey{.samples = samples.sender} : RawKey{.bits = bits.sender},
                options);
  Receiver receiver(
      has_samples ? RawKey{.samples = samples.receiver} : RawKey{.bits = bits.receiver}, options);
  if (input[0] == 'P') receiver.step(input);
  exchange_through(sender, receiver, [&](unsigned number, KeyBytes& body) {
    for (auto change = input.subspan(1); change.size() >= 4; change = change.subspan(4)) {
      if (change[0] % 32 != number) continue;
      const std::size_t place = change[1] + 256 * (change[2] % 32);
      if (place >= body.size() || change[0] >= 128) body.resize(place + 1);
      body[place] ^= change[3];
    }
  });
  require(has_samples || receiver.counts().key_bits != 8 * bits.sender.size() ||
          key_of(receiver) == bits.sender);
}

void code_names(Bytes bytes) {
  std::string name(as_text(bytes));
  // The default length takes seconds to build.
  if (name.starts_with("long")) name += ",n=10000";
  if (const auto code = code_named(name)) require(code->n() != 0 && code->sent() != 0);
}

const std::map<std::string, void (*)(Bytes)> kTargets = {
    {"alist", matrix<read_alist, Orientation::automatic>},
    {"qc", matrix<read_qc>},
    {"table", matrix<read_table>},
    {"cscmat", matrix<read_any_cscmat>},
    {"csc_json", matrix<read_csc_json>},
    {"matrix_market", matrix<read_matrix_market>},
    {"libldpc", matrix<read_libldpc>},
    {"dense_text", matrix<read_dense_text>},
    {"pchk", matrix<read_pchk>},
    {"npz", matrix<read_npz>},
    {"octave", octave},
    {"dem", dem},
    {"b8_frames", frames<FileType::b8>},
    {"any_matrix", matrix<read_any>},
    {"text_frames", frames<FileType::txt>},
    {"npy_frames", frames<FileType::npy>},
    {"ensemble", ensemble},
    {"harq", harq},
    {"results", results},
    {"padded_stream", padded_stream},
    {"bbframes", bbframes},
    {"markers", synced<kTelemetry>},
    {"cltus", synced<kTelecommand>},
    {"pl_frames", synced<kPlFrames>},
    {"key_messages", key_messages},
    {"code_names", code_names}};

}  // namespace
}  // namespace parifold::test

// NOLINTNEXTLINE(readability-identifier-naming): the name is libFuzzer's.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const name = std::getenv("PARIFOLD_FUZZ_TARGET");
  static const auto target = parifold::test::kTargets.at(name != nullptr ? name : "any_matrix");
  try {
    target(std::as_bytes(std::span(data, size)));
  } catch (const parifold::InputError&) {  // NOLINT(bugprone-empty-catch)
  }
  return 0;
}
