#include <gmock/gmock.h>

#include <array>
#include <fstream>
#include <memory>

#include "parifold/parifold.h"
#include "reconcile/exchange.hpp"
#include "support/frames.hpp"
#include "support/test_data.hpp"

namespace parifold::test {
namespace {

using testing::HasSubstr;

template <class Handle>
using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

Owned<parifold_code> code_named(const std::string& name) {
  parifold_code* code = nullptr;
  EXPECT_EQ(parifold_code_parse(name.c_str(), nullptr, &code), PARIFOLD_OK);
  return {code, parifold_code_free};
}

template <class Struct>
Struct sized() {
  Struct value{};
  value.size = sizeof value;
  return value;
}

Owned<parifold_decoder> decoder_of(const parifold_code* code) {
  auto options = sized<parifold_decoder_options>();
  options.device = "cpu";
  options.iterations = 50;
  parifold_decoder* decoder = nullptr;
  EXPECT_EQ(parifold_decoder_create(code, &options, &decoder), PARIFOLD_OK);
  return {decoder, parifold_decoder_free};
}

std::string refusal(parifold_status status) {
  return status == PARIFOLD_INPUT_ERROR ? parifold_last_error() : "(nothing was refused)";
}

// A struct that grows must go on taking these, as programs have been built with them. None may end
// in padding, or a new field could lie in what an old program left undefined.
TEST(CApi, KeepsTheLayoutOfItsFirstRelease) {
  if (sizeof(void*) != 8) GTEST_SKIP() << "these are the sizes with pointers of 64 bits";
  const auto ends = std::array{offsetof(parifold_code_options, shortened_count),
                               offsetof(parifold_adaptation, positions),
                               offsetof(parifold_decoder_options, frames_in_flight),
                               offsetof(parifold_job_limits, sent_bits),
                               offsetof(parifold_input, syndromes),
                               offsetof(parifold_output, blocks_ok),
                               offsetof(parifold_call_options, stream),
                               offsetof(parifold_job, harq)};
  EXPECT_THAT(ends, testing::ElementsAre(40, 32, 48, 32, 56, 48, 16, 32));
  EXPECT_EQ(sizeof(parifold_outcome), 16);
}

std::vector<std::uint32_t> positions_of(const parifold_code* code, parifold_positions which) {
  std::size_t count = 0;
  EXPECT_EQ(parifold_code_positions(code, which, nullptr, 0, &count), PARIFOLD_OK);
  std::vector<std::uint32_t> positions(count);
  EXPECT_EQ(parifold_code_positions(code, which, positions.data(), count, &count), PARIFOLD_OK);
  return positions;
}

TEST(CApi, TakesMessagePositionsAndTheCodeOptionsOfItsFirstRelease) {
  const std::array<std::uint32_t, 2> starts = {0, 3};
  const std::array<std::uint32_t, 3> columns = {0, 1, 2};
  const std::array<std::uint32_t, 2> message = {2, 1};
  auto options = sized<parifold_code_options>();
  options.message_positions = message.data();
  options.message_positions_count = message.size();
  const auto message_positions = [&] {
    parifold_code* made = nullptr;
    EXPECT_EQ(parifold_code_from_rows(1, 3, starts.data(), columns.data(), &options, &made),
              PARIFOLD_OK);
    return positions_of(Owned<parifold_code>(made, parifold_code_free).get(),
                        PARIFOLD_MESSAGE_POSITIONS);
  };
  EXPECT_THAT(message_positions(), testing::ElementsAre(2, 1));
  options.size = offsetof(parifold_code_options, format);
  EXPECT_THAT(message_positions(), testing::ElementsAre(0, 1));
}

TEST(CApi, HasNoWarningForADeviceThatWasNamed) {
  const auto code = code_named("lte-turbo:k=40");
  auto options = sized<parifold_decoder_options>();
  options.device = "cpu";
  parifold_decoder* made = nullptr;
  ASSERT_EQ(parifold_decoder_create(code.get(), &options, &made), PARIFOLD_OK);
  const Owned<parifold_decoder> decoder(made, parifold_decoder_free);
  EXPECT_STREQ(parifold_decoder_device_warning(made), "");
  EXPECT_EQ(parifold_decoder_device_warning(nullptr), nullptr);
}

TEST(CApi, SubmitsStridedDoublesAndGetsUnpackedBits) {
  auto grant = sized<parifold_grant>();
  grant.tbs = 40;
  grant.g = 200;
  grant.qm = 2;
  parifold_code* made = nullptr;
  ASSERT_EQ(parifold_code_from_grant(&grant, &made), PARIFOLD_OK);
  const Owned<parifold_code> code(made, parifold_code_free);
  parifold_encoder* their_encoder = nullptr;
  ASSERT_EQ(parifold_encoder_create(code.get(), nullptr, &their_encoder), PARIFOLD_OK);
  const Owned<parifold_encoder> encoder(their_encoder, parifold_encoder_free);
  const Bits payloads = random_bits(80, 1);
  Bits sent(400);
  ASSERT_EQ(parifold_encoder_run(encoder.get(), PARIFOLD_ENCODE, 2, payloads.data(), sent.data(),
                                 true, nullptr),
            PARIFOLD_OK);
  EXPECT_EQ(sent, encode(Code::parse("lte:tbs=40,g=200,qm=2"), payloads));

  std::vector<double> columns(sent.size());
  for (std::size_t i = 0; i < sent.size(); ++i) columns[i % 200 * 2 + i / 200] = 3 - 6 * sent[i];
  auto input = sized<parifold_input>();
  input.frames = 2;
  input.values = columns.data();
  input.type = PARIFOLD_F64;
  input.frame_stride = 1;
  input.value_stride = 2;
  Bits decoded(payloads.size());
  auto output = sized<parifold_output>();
  output.bits = decoded.data();
  output.unpacked = true;
  const auto decoder = decoder_of(code.get());
  std::vector<parifold_status> statuses;
  const auto note = [](void* list, parifold_status status) {
    static_cast<std::vector<parifold_status>*>(list)->push_back(status);
  };
  parifold_ticket good = 0;
  ASSERT_EQ(parifold_submit(decoder.get(), &input, &output, nullptr, note, &statuses, &good),
            PARIFOLD_OK);

  auto no_bits = sized<parifold_input>();
  sent.back() = 7;
  no_bits.frames = 2;
  no_bits.values = sent.data();
  no_bits.kind = PARIFOLD_HARD_BITS;
  no_bits.crossover = 0.1;
  no_bits.unpacked = true;
  output.bits = nullptr;
  parifold_ticket bad = 0;
  ASSERT_EQ(parifold_submit(decoder.get(), &no_bits, &output, nullptr, note, &statuses, &bad),
            PARIFOLD_OK);
  EXPECT_EQ(parifold_wait(decoder.get(), bad), PARIFOLD_INPUT_ERROR);
  EXPECT_STREQ(parifold_last_error(), "hard bits must be 0 or 1, not 7");
  bool done = false;
  EXPECT_EQ(parifold_poll(decoder.get(), good, &done), PARIFOLD_OK);
  EXPECT_TRUE(done && decoded == payloads);
  EXPECT_THAT(statuses, testing::ElementsAre(PARIFOLD_OK, PARIFOLD_INPUT_ERROR));
  EXPECT_EQ(parifold_wait(decoder.get(), bad + 1), PARIFOLD_INPUT_ERROR);
}

// Two parties may use different languages.
TEST(CApi, AdaptsAtThePositionsThatCppDoes) {
  const std::string name = "wifi:n=648,rate=1/2";
  const auto mother = code_named(name);
  for (const std::uint64_t seed : {0, 1, 7}) {
    auto adaptation = sized<parifold_adaptation>();
    adaptation.rate = 0.52;
    adaptation.positions = 60;
    adaptation.seed = seed == 1 ? 0 : seed;
    adaptation.seed_is_zero = seed == 0;
    parifold_code* code = nullptr;
    ASSERT_EQ(parifold_code_adapt(mother.get(), &adaptation, &code), PARIFOLD_OK);
    const Owned<parifold_code> owner(code, parifold_code_free);

    const Code expected = Code::parse(name).adapted({.rate = 0.52, .seed = seed, .positions = 60});
    EXPECT_EQ(positions_of(code, PARIFOLD_PUNCTURED_POSITIONS), expected.punctured_positions());
    EXPECT_EQ(positions_of(code, PARIFOLD_SHORTENED_POSITIONS), expected.shortened_positions());
    EXPECT_THAT(positions_of(code, PARIFOLD_MESSAGE_POSITIONS),
                testing::ElementsAreArray(expected.message_positions()));
  }
}

TEST(CApi, WritesNoMorePositionsThanThereIsRoomFor) {
  const auto code = code_named("nr-ldpc:bg=2,z=8");
  std::array<std::uint32_t, 3> positions = {9, 9, 9};
  std::size_t count = 0;
  parifold_code_positions(code.get(), PARIFOLD_PUNCTURED_POSITIONS, positions.data(), 2, &count);
  EXPECT_THAT(positions, testing::ElementsAre(0, 1, 9));
  EXPECT_EQ(count, 16);
}

TEST(CApi, DecodesRecordedFt8Frames) {
  SKIP_WITHOUT_TEST_DATA();
  const auto code = code_named(test_data("recordings/ft8/ft8_174_91.alist").string());
  const auto llrs = read_values<float>(test_data("recordings/ft8/decoded.llr.f32"));
  const auto known = read_values<std::uint8_t>(test_data("recordings/ft8/decoded.codewords.u8"));
  auto input = sized<parifold_input>();
  input.frames = llrs.size() / 174;
  input.values = llrs.data();
  std::vector<std::uint8_t> bits(input.frames * packed_bytes(174));
  auto output = sized<parifold_output>();
  output.bits = bits.data();
  output.selection = PARIFOLD_SELECT_CODEWORD;
  ASSERT_EQ(parifold_decode(decoder_of(code.get()).get(), &input, &output, nullptr), PARIFOLD_OK);
  const Decoded decoded{unpack(bits, 174), {}, {}, std::vector<Outcome>(input.frames)};
  EXPECT_LE(decoded.frames_unlike(known), 1);
}

TEST(CApi, DecodesHardBitsOfItsOwnMatrixTowardTheirSyndrome) {
  const std::array<std::uint32_t, 4> starts = {0, 4, 8, 12};
  const std::array<std::uint32_t, 12> columns = {0, 1, 3, 4, 0, 2, 3, 5, 1, 2, 3, 6};
  parifold_code* made = nullptr;
  ASSERT_EQ(parifold_code_from_rows(3, 7, starts.data(), columns.data(), nullptr, &made),
            PARIFOLD_OK);
  const Owned<parifold_code> code(made, parifold_code_free);
  std::size_t k = 0;
  ASSERT_EQ(parifold_code_size(made, PARIFOLD_SIZE_K, &k), PARIFOLD_OK);
  EXPECT_EQ(k, 4);
  const std::uint8_t message = 0b1011'0000;
  const std::uint8_t word = 0b1001'0100;
  std::uint8_t sent = 0;
  std::uint8_t syndrome = 0;
  ASSERT_EQ(parifold_encode(made, 1, &message, &sent), PARIFOLD_OK);
  EXPECT_EQ(sent, 0b1011'0100);
  ASSERT_EQ(parifold_syndrome(made, 1, &word, &syndrome), PARIFOLD_OK);
  EXPECT_EQ(syndrome, 0b0110'0000);

  const std::uint8_t received = word ^ 0b0100'0000;
  auto input = sized<parifold_input>();
  input.frames = 1;
  input.values = &received;
  input.kind = PARIFOLD_HARD_BITS;
  input.syndromes = &syndrome;
  std::uint8_t decoded = 0;
  parifold_outcome outcome{};
  std::array<float, 7> soft{};
  auto output = sized<parifold_output>();
  output.bits = &decoded;
  output.outcomes = &outcome;
  output.soft = soft.data();
  const auto decoder = decoder_of(made);
  EXPECT_THAT(refusal(parifold_decode(decoder.get(), &input, &output, nullptr)),
              HasSubstr("crossover"));
  input.crossover = 0.1;
  ASSERT_EQ(parifold_decode(decoder.get(), &input, &output, nullptr), PARIFOLD_OK);
  EXPECT_EQ(decoded, word);
  EXPECT_TRUE(outcome.ok);
  EXPECT_LT(soft[0], 0);

  // The same bits serve two syndromes, each with its own crossover.
  const std::array<std::uint8_t, 2> syndromes = {syndrome, 0b1100'0000};
  const std::array crossovers = {0.1F, 0.2F};
  std::array<std::uint8_t, 2> words{};
  input.frames = 2;
  input.crossover = 0;
  input.syndromes = syndromes.data();
  input.shared_values = true;
  input.crossovers = crossovers.data();
  output = sized<parifold_output>();
  output.bits = words.data();
  ASSERT_EQ(parifold_decode(decoder.get(), &input, &output, nullptr), PARIFOLD_OK);
  EXPECT_THAT(words, testing::ElementsAre(word, received));
}

TEST(CApi, TakesTheInputOfItsFirstReleaseAndExplainsItsFailures) {
  const std::string name = "wifi:n=648,rate=1/2";
  const auto code = code_named(name);
  const auto llrs = received(Code::parse(name), valid_messages(Code::parse(name), 3, 1), 0.6, 2);
  auto input = sized<parifold_input>();
  input.frames = 3;
  input.values = llrs.data();
  input.positive_is_one = true;
  // This lies past the end of that release's struct, and would be refused.
  input.shared_values = true;
  input.size = offsetof(parifold_input, shared_values);
  const auto decoder = decoder_of(code.get());
  const char* message = nullptr;
  ASSERT_EQ(parifold_explain_failures(decoder.get(), nullptr, &input, &message), PARIFOLD_OK);
  EXPECT_THAT(message, HasSubstr("try without positive_is_one"));
}

TEST(CApi, TakesTheStructsOfALaterReleaseUnlessTheyUseItsFields) {
  const std::string name = "lte:tbs=256,g=600,qm=2";
  const auto code = code_named(name);
  const Bits messages = valid_messages(Code::parse(name), 2, 1);
  const auto llrs = received(Code::parse(name), messages, 0.7, 2);
  std::vector<std::uint8_t> bits(messages.size() / 8);
  std::array<parifold_input, 2> inputs{};
  std::array<parifold_output, 2> outputs{};
  struct LaterJob {
    parifold_job job;
    std::uint64_t added;
  };
  std::array<LaterJob, 2> jobs{};
  for (std::size_t i = 0; i < 2; ++i) {
    inputs[i] = sized<parifold_input>();
    inputs[i].frames = 1;
    inputs[i].values = &llrs[600 * i];
    outputs[i] = sized<parifold_output>();
    outputs[i].bits = &bits[32 * i];
    jobs[i].job = {sizeof(LaterJob), code.get(), &inputs[i], &outputs[i], nullptr, 0};
  }
  const auto decoder = decoder_of(code.get());
  ASSERT_EQ(parifold_decode_jobs(decoder.get(), &jobs[0].job, 2, nullptr), PARIFOLD_OK);
  EXPECT_EQ(unpack(bits, 256), messages);
  jobs[1].added = 1;
  EXPECT_THAT(refusal(parifold_decode_jobs(decoder.get(), &jobs[0].job, 2, nullptr)),
              HasSubstr("parifold_job sets a field that release"));
}

TEST(CApi, KeepsAHarqBufferInAFileAndValuesInItsOwnMemory) {
  const TemporaryFolder folder;
  const std::array<std::string, 2> names = {"lte:tbs=1000,g=1200,qm=2",
                                            "lte:tbs=1000,g=1200,qm=2,rv=2"};
  const Bits message = valid_messages(Code::parse(names[0]), 1, 3);
  for (unsigned turn = 0; turn < 2; ++turn) {
    const auto code = code_named(names[turn]);
    const auto decoder = decoder_of(code.get());
    const auto llrs = received(Code::parse(names[turn]), message, 0.72, 4 + turn);
    parifold_buffer* buffer = nullptr;
    ASSERT_EQ(parifold_buffer_create(decoder.get(), 4800, PARIFOLD_PINNED, &buffer), PARIFOLD_OK);
    ASSERT_EQ(parifold_buffer_write(buffer, llrs.data(), 4800), PARIFOLD_OK);
    parifold_harq* harq = nullptr;
    const std::string path = folder.path("harq.npz");
    ASSERT_EQ(turn == 0 ? parifold_harq_create(&harq) : parifold_harq_load(path.c_str(), &harq),
              PARIFOLD_OK);

    auto input = sized<parifold_input>();
    input.frames = 1;
    input.values = parifold_buffer_data(buffer);
    parifold_outcome outcome{};
    auto output = sized<parifold_output>();
    output.outcomes = &outcome;
    const parifold_job job{sizeof job, code.get(), &input, &output, harq, 0};
    EXPECT_EQ(parifold_decode_jobs(decoder.get(), &job, 1, nullptr), PARIFOLD_OK);
    EXPECT_EQ(outcome.ok, turn == 1);
    EXPECT_EQ(parifold_harq_save(harq, path.c_str()), PARIFOLD_OK);
    parifold_harq_free(harq);
    parifold_buffer_free(buffer);
  }
}

TEST(CApi, NeverWritesMoreThanKBitsOfMessage) {
  const auto code = code_named("long:rate=1/2,n=100000");
  std::size_t n = 0;
  ASSERT_EQ(parifold_code_size(code.get(), PARIFOLD_SIZE_N, &n), PARIFOLD_OK);
  const std::vector<float> llrs(n, 5);
  std::vector<std::uint8_t> bits((n + 7) / 8, 0xff);
  auto input = sized<parifold_input>();
  input.frames = 1;
  input.values = llrs.data();
  auto output = sized<parifold_output>();
  output.bits = bits.data();
  const auto decoder = decoder_of(code.get());
  const auto decode = [&] { return parifold_decode(decoder.get(), &input, &output, nullptr); };
  EXPECT_THAT(refusal(decode()), HasSubstr("select the codeword"));
  output.selection = PARIFOLD_SELECT_CODEWORD;
  EXPECT_EQ(decode(), PARIFOLD_OK);
  EXPECT_THAT(bits, testing::Each(0));
  input.kind = PARIFOLD_SAMPLES;
  EXPECT_THAT(refusal(decode()), HasSubstr("need a sigma"));
}

TEST(CApi, AnswersBadArgumentsWithAStatusAndTheirCause) {
  const auto code = code_named("wifi:n=648,rate=1/2");
  parifold_code* other = code.get();
  EXPECT_THAT(refusal(parifold_code_parse("wifi:n=649,rate=1/2", nullptr, &other)),
              HasSubstr("648"));
  EXPECT_EQ(other, nullptr);
  EXPECT_EQ(refusal(parifold_code_parse(nullptr, nullptr, &other)), "name is null");
  EXPECT_THAT(refusal(parifold_encode(code.get(), 1, nullptr, nullptr)), HasSubstr("is null"));

  parifold_decoder* decoder = nullptr;
  parifold_decoder_options options{};
  const auto create = [&] { return parifold_decoder_create(code.get(), &options, &decoder); };
  EXPECT_THAT(refusal(create()), HasSubstr("the size in parifold_decoder_options is 0"));
  options.size = sizeof options;
  options.algorithm = static_cast<parifold_algorithm>(7);
  EXPECT_EQ(refusal(create()), "algorithm must be from 0 to 6, not 7");
  options.algorithm = PARIFOLD_MIN_SUM;
  options.device = "cuda:99";
  EXPECT_EQ(create(), PARIFOLD_DEVICE_ERROR);

  auto input = sized<parifold_input>();
  input.frames = ~std::size_t{0} / 2;
  input.values = &options;
  const auto output = sized<parifold_output>();
  EXPECT_THAT(refusal(parifold_decode(decoder_of(code.get()).get(), &input, &output, nullptr)),
              HasSubstr("more than any memory holds"));
}

TEST(CApi, DecodesTheSymbolsOfAGrantWithAnMcs) {
  auto grant = sized<parifold_grant>();
  grant.family = PARIFOLD_NR;
  grant.mcs = 16;
  grant.prbs = 3;
  parifold_code* made = nullptr;
  ASSERT_EQ(parifold_code_from_grant(&grant, &made), PARIFOLD_OK);
  const Owned<parifold_code> code(made, parifold_code_free);
  parifold_constellation* points = nullptr;
  EXPECT_THAT(refusal(parifold_constellation_named("17qam", &points)), HasSubstr("17qam"));
  ASSERT_EQ(parifold_constellation_named("t2-16qam", &points), PARIFOLD_OK);
  const Owned<parifold_constellation> modulation(points, parifold_constellation_free);
  std::size_t count = 0;
  ASSERT_EQ(parifold_code_symbols(made, nullptr, &count), PARIFOLD_OK);
  ASSERT_EQ(count, 3 * 156);

  parifold_encoder* their_encoder = nullptr;
  ASSERT_EQ(parifold_encoder_create(made, nullptr, &their_encoder), PARIFOLD_OK);
  const Owned<parifold_encoder> encoder(their_encoder, parifold_encoder_free);
  const std::size_t k = Code::parse("nr:mcs=16,prbs=3").k();
  const std::vector<std::uint8_t> payload = pack(random_bits(k, 1), k);
  std::vector<float> symbols(2 * count);
  ASSERT_EQ(parifold_encode_symbols(their_encoder, points, 1, payload.data(), symbols.data(), false,
                                    nullptr),
            PARIFOLD_OK);
  // These are wrong, and only their variances say so.
  std::vector<float> variances(count, 0.01F);
  for (std::size_t i = 0; i < count; i += 6) {
    symbols[2 * i] *= -1;
    variances[i] = 100;
  }

  auto input = sized<parifold_input>();
  input.frames = 1;
  input.kind = PARIFOLD_SYMBOLS;
  input.values = symbols.data();
  input.modulation = points;
  input.symbol_noises = variances.data();
  std::vector<std::uint8_t> decoded(payload.size());
  auto output = sized<parifold_output>();
  output.bits = decoded.data();
  ASSERT_EQ(parifold_decode(decoder_of(made).get(), &input, &output, nullptr), PARIFOLD_OK);
  EXPECT_EQ(decoded, payload);
}

TEST(CApi, SendsATransportStreamAsPlFramesAndFindsItAgain) {
  std::vector<std::uint8_t> packets = pack(random_bits(std::size_t{20} * 1504, 2), 1504);
  for (std::size_t i = 0; i < packets.size(); i += 188) packets[i] = 0x47;
  auto options = sized<parifold_stream_options>();
  options.sync = options.transport_stream = options.symbols = true;
  parifold_stream_encoder* sender = nullptr;
  ASSERT_EQ(parifold_stream_encoder_create(code_named("dvb-s2:modcod=8psk-2/3,n=16200").get(),
                                           &options, &sender),
            PARIFOLD_OK);
  const Owned<parifold_stream_encoder> encoder(sender, parifold_stream_encoder_free);
  const auto decoder = decoder_of(code_named("dvb-s2:modcod=auto").get());
  parifold_stream_decoder* receiver = nullptr;
  ASSERT_EQ(parifold_stream_decoder_create(decoder.get(), &options, &receiver), PARIFOLD_OK);
  const Owned<parifold_stream_decoder> stream(receiver, parifold_stream_decoder_free);

  auto sent = sized<parifold_encoded_stream>();
  auto found = sized<parifold_decoded_stream>();
  std::vector<std::uint8_t> received;
  const auto keep = [&] {
    std::copy_n(found.bytes, found.byte_count, std::back_inserter(received));
    for (const parifold_stream_frame& frame : std::span(found.frames, found.frame_count)) {
      EXPECT_STREQ(frame.code, "dvb-s2:modcod=8psk-2/3,n=16200");
      EXPECT_EQ(frame.position % 5490, 0);
    }
  };
  const auto pass_on = [&] {
    auto piece = sized<parifold_input>();
    piece.kind = PARIFOLD_SYMBOLS;
    piece.values = sent.symbols;
    ASSERT_EQ(parifold_stream_decode(receiver, &piece, sent.frames * sent.frame_length, &found),
              PARIFOLD_OK);
    keep();
  };
  ASSERT_EQ(parifold_stream_encode(sender, packets.data(), packets.size(), &sent), PARIFOLD_OK);
  pass_on();
  ASSERT_EQ(parifold_stream_encoder_finish(sender, &sent), PARIFOLD_OK);
  pass_on();
  ASSERT_EQ(parifold_stream_decoder_finish(receiver, &found), PARIFOLD_OK);
  keep();
  EXPECT_EQ(received, packets);
  EXPECT_EQ(found.packets, 20);
}

TEST(CApi, DecodesTheShotsOfAnErrorModel) {
  const std::string path = testing::TempDir() + "c_api_model.dem";
  std::ofstream(path) << "error(0.1) D0 L0\nerror(0.1) D0 L1\nerror(0.2) D1 L2\n";
  const auto code = code_named(path);
  std::size_t observables = 0;
  ASSERT_EQ(parifold_code_size(code.get(), PARIFOLD_SIZE_OBSERVABLES, &observables), PARIFOLD_OK);
  EXPECT_EQ(observables, 3);
  auto options = sized<parifold_decoder_options>();
  options.device = "cpu";
  options.algorithm = PARIFOLD_SUM_PRODUCT;
  options.osd = PARIFOLD_OSD_0;
  parifold_decoder* made = nullptr;
  ASSERT_EQ(parifold_decoder_create(code.get(), &options, &made), PARIFOLD_OK);
  const Owned<parifold_decoder> decoder(made, parifold_decoder_free);

  // The first two faults tie, which only OSD settles.
  const std::array<std::uint8_t, 2> events = {0x40, 0x80};
  std::array<std::uint8_t, 2> flips{};
  std::array<std::uint8_t, 2> osd{};
  auto input = sized<parifold_input>();
  input.frames = 2;
  input.syndromes = events.data();
  auto output = sized<parifold_output>();
  output.bits = flips.data();
  output.osd = osd.data();
  ASSERT_EQ(parifold_decode(decoder.get(), &input, &output, nullptr), PARIFOLD_OK);
  EXPECT_THAT(flips, testing::ElementsAre(0x20, testing::AnyOf(0x80, 0x40)));
  EXPECT_THAT(osd, testing::ElementsAre(0, 1));
}

TEST(CApi, ReconcilesAKeyThatEndsInsideAByte) {
  const auto keys = noisy_bits(1000, 0.03, 1);
  auto options = sized<parifold_party_options>();
  options.length = 7997;
  options.qber = 0.03;
  std::array<parifold_party*, 2> parties{};
  const std::uint8_t* message = nullptr;
  std::size_t size = 0;
  options.bits = keys.receiver.data();
  ASSERT_EQ(parifold_receiver_create(&options, parties.data()), PARIFOLD_OK);
  const Owned<parifold_party> receiver(parties[0], parifold_party_free);
  options.bits = keys.sender.data();
  ASSERT_EQ(parifold_sender_create(&options, &parties[1], &message, &size), PARIFOLD_OK);
  const Owned<parifold_party> sender(parties[1], parifold_party_free);

  auto result = sized<parifold_reconciled>();
  EXPECT_THAT(refusal(parifold_party_result(receiver.get(), &result)), HasSubstr("no key"));
  EXPECT_THAT(refusal(parifold_party_step(receiver.get(), message, size - 1, &message, &size)),
              HasSubstr("cut short"));
  for (std::size_t turn = 0; !parifold_party_done(sender.get()); turn = 1 - turn)
    ASSERT_EQ(parifold_party_step(parties[turn], message, size, &message, &size), PARIFOLD_OK);
  ASSERT_EQ(parifold_party_result(receiver.get(), &result), PARIFOLD_OK);
  ASSERT_EQ(result.key_bits, 7997);
  EXPECT_EQ(unpack({result.key, 1000}, 7997), unpack(keys.sender, 7997));
  EXPECT_GT(result.leaked_bits, 1500);
  EXPECT_THAT(std::vector(result.kept_ranges, result.kept_ranges + 2 * result.kept_range_count),
              testing::ElementsAre(0, 7997));
}

TEST(CApi, PicksTheCodeForAChannelThatCppDoes) {
  parifold_code* code = nullptr;
  ASSERT_EQ(parifold_code_for_channel(0.05, 0, 20'000, &code), PARIFOLD_OK);
  const Owned<parifold_code> owned(code, parifold_code_free);
  std::array<char, 17> fingerprint{};
  ASSERT_EQ(parifold_code_fingerprint(code, fingerprint.data()), PARIFOLD_OK);
  EXPECT_EQ(fingerprint.data(), Code::for_channel({.qber = 0.05, .n = 20'000}).fingerprint());
}

}  // namespace
}  // namespace parifold::test
