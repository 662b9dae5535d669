#include <variant>

#include "bindings.hpp"
#include "core/os/system.hpp"
#include "reconcile/counts.hpp"

namespace parifold::python {
namespace {

// Python has one class for both roles.
struct EitherParty {
  Party& party() {
    return std::visit([](Party& own) -> Party& { return own; }, role);
  }

  std::variant<Sender, Receiver> role;
};

void make_party(EitherParty* place, bool is_sender, const LentFrames& values,
                std::optional<std::size_t> packed_length, std::optional<double> qber,
                std::optional<double> snr, int dimensions, bool one_way, const std::string& device,
                int threads) {
  RawKey key;
  if (packed_length) {
    key.bits = {static_cast<const std::uint8_t*>(values.data()), values.size()};
    key.length = packed_length;
  } else {
    (snr ? key.samples : key.unpacked_bits) = values_in(values);
  }
  const ReconcileOptions options{qber, snr, dimensions, one_way, device, threads};
  const nb::gil_scoped_release free;
  new (place) EitherParty(is_sender ? EitherParty{Sender(key, options)}
                                    : EitherParty{Receiver(key, options)});
}

template <class Work>
nb::bytes message_from(Work work) {
  std::span<const std::uint8_t> message;
  {
    const nb::gil_scoped_release free;
    message = work();
  }
  // Rotations fill many megabytes, and small pages would double the time of this copy.
  auto copy = nb::bytes(static_cast<const void*>(nullptr), message.size());
  auto* const place = const_cast<char*>(copy.c_str());
  prefer_huge_pages(place, message.size());
  std::ranges::copy(message, place);
  return copy;
}

}  // namespace

void bind_reconciliation(nb::module_& module) {
  const auto value = nb::arg();
  const auto maybe = nb::arg().none();
  nb::class_<EitherParty>(module, "Party")
      .def("__init__", make_party, value, value, maybe, maybe, maybe, value, value, value, value)
      .def("start",
           [](EitherParty& own) {
             return message_from([&] { return std::get<Sender>(own.role).start(); });
           })
      .def("step",
           [](EitherParty& own, const LentArray& message) {
             return message_from(
                 [&] { return own.party().step(span_of<const std::uint8_t>(message)); });
           })
      .def("done", [](EitherParty& own) { return own.party().done(); })
      .def("key",
           [](EitherParty& own) {
             const auto key = own.party().key();
             return nb::bytearray(key.data(), key.size());
           })
      .def("counts",
           [](EitherParty& own) {
             nb::dict counts;
             for (const auto& [name, count] : reconcile::named_counts(own.party().counts()))
               counts[name] = count;
             return counts;
           })
      .def("kept_ranges",
           [](EitherParty& own) {
             nb::list ranges;
             for (const auto [first, end] : own.party().kept_ranges())
               ranges.append(nb::make_tuple(first, end));
             return ranges;
           })
      .def_static("no_frame_kept", [] { return reconcile::kNoFrameKept; })
      .def("device", [](EitherParty& own) { return own.party().device(); })
      .def("device_warning", [](EitherParty& own) { return own.party().device_warning(); });
}

}  // namespace parifold::python
