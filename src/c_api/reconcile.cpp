// Key reconciliation.
#include "parifold/reconcile.hpp"

#include "c_api/boundary.hpp"
#include "parifold/bits.hpp"

using namespace parifold;
using namespace parifold::c_api;

struct parifold_party {  // NOLINT(readability-identifier-naming)
  Party party;
};

namespace {

template <class Role>
Role party_from(const parifold_party_options* theirs) {
  const auto options = current("parifold_party_options", given("options", theirs));
  if ((options.bits != nullptr) == (options.samples != nullptr))
    refuse("set exactly one of bits and samples");
  ReconcileOptions ours{.snr = unless_zero(options.snr),
                        .dimensions = unless_zero(options.dimensions).value_or(8),
                        .one_way = options.one_way != 0,
                        .device = options.device != nullptr ? options.device : "auto",
                        .threads = options.threads};
  if (options.qber != 0 || (options.bits != nullptr && !ours.snr)) ours.qber = options.qber;
  RawKey key;
  if (options.bits != nullptr) {
    key.bits = frames_at("bits", options.bits, packed_bytes(options.length), 1);
    key.length = options.length;
  } else {
    key.samples = {options.samples, options.length, chosen("type", options.type, SoftType::i64)};
  }
  return {std::move(key), ours};
}

}  // namespace

parifold_status parifold_sender_create(const parifold_party_options* options,
                                       parifold_party** sender, const uint8_t** message,
                                       size_t* size) {
  return create(sender, [&] {
    auto made = party_from<Sender>(options);
    const auto first = made.start();
    *given("message", message) = first.data();
    *given("size", size) = first.size();
    return made;
  });
}

parifold_status parifold_receiver_create(const parifold_party_options* options,
                                         parifold_party** receiver) {
  return create(receiver, [&] { return party_from<Receiver>(options); });
}

parifold_status parifold_party_step(parifold_party* party, const uint8_t* message, size_t size,
                                    const uint8_t** answer, size_t* answer_size) {
  return guarded([&] {
    given("answer", answer);
    given("answer_size", answer_size);
    const auto ours = given("party", party)->party.step(frames_at("message", message, size, 1));
    *answer = ours.data();
    *answer_size = ours.size();
  });
}

bool parifold_party_done(const parifold_party* party) {
  return party != nullptr && party->party.done();
}

parifold_status parifold_party_result(const parifold_party* party, parifold_reconciled* result) {
  return guarded([&] {
    const Party& ours = given("party", party)->party;
    const ReconcileCounts& counts = ours.counts();
    const auto ranges = ours.kept_ranges();
    *result = {.size = with_room(result)->size,
               .key = ours.key().data(),
               .key_bits = counts.key_bits,
               .leaked_bits = counts.leaked_bits,
               .round_trips = counts.round_trips,
               .frames = counts.frames,
               .dropped_frames = counts.dropped_frames,
               .kept_values = counts.kept_values,
               .errors = counts.errors,
               .nans = counts.nans,
               .kept_ranges = ranges.empty() ? nullptr : &ranges.front().first,
               .kept_range_count = ranges.size()};
  });
}

void parifold_party_free(parifold_party* party) { delete party; }
