#include "bindings.hpp"
#include "codes/code_access.hpp"
#include "codes/ldpc_code.hpp"
#include "core/option_names.hpp"
#include "io/arrays/npz.hpp"
#include "io/matrices/readers/readers.hpp"
#include "runtime/calls/call.hpp"

namespace parifold::python {
namespace {

using Indices = std::vector<std::uint32_t>;

Indices indices_in(const LentArray& array) {
  const auto indices = span_of<const std::uint32_t>(array);
  return {indices.begin(), indices.end()};
}

// Some lists take seconds to find.
template <class Find>
nb::bytes as_bytes(Find find) {
  Indices indices;
  {
    const nb::gil_scoped_release free;
    const auto found = find();
    indices.assign(found.begin(), found.end());
  }
  return nb::bytes(indices.data(), indices.size() * sizeof(std::uint32_t));
}

template <auto kMethod>
nb::bytes positions(const Code& code) {
  return as_bytes([&] { return (code.*kMethod)(); });
}

Code parse(const nb::bytes& name, const std::string& orientation, std::optional<std::uint32_t> z,
           const std::string& format, const std::string& randomizer, const LentArray& punctured,
           const LentArray& shortened, const LentArray& message) {
  const std::string text(name.c_str(), name.size());
  const nb::gil_scoped_release free;
  return Code::parse(text, {choice<Orientation>("orientation", orientation, kOrientationNames), z,
                            indices_in(punctured), indices_in(shortened), format,
                            indices_in(message), randomizer});
}

std::vector<Indices> rows_in(const LentArray& row_starts, const LentArray& row_columns) {
  const auto starts = span_of<const std::uint32_t>(row_starts);
  const auto columns = span_of<const std::uint32_t>(row_columns);
  std::vector<Indices> rows;
  for (std::size_t row = 0; row + 1 < starts.size(); ++row)
    rows.emplace_back(columns.begin() + starts[row], columns.begin() + starts[row + 1]);
  return rows;
}

Code from_rows(std::size_t variables, const LentArray& row_starts, const LentArray& row_columns,
               const LentArray& punctured, const LentArray& shortened, const LentArray& message,
               const LentArray& given_priors, const LentArray& observable_starts,
               const LentArray& observable_columns) {
  const nb::gil_scoped_release free;
  const auto priors = span_of<const double>(given_priors);
  return Code(ParityChecks{variables,
                           rows_in(row_starts, row_columns),
                           indices_in(punctured),
                           indices_in(shortened),
                           indices_in(message),
                           {priors.begin(), priors.end()},
                           rows_in(observable_starts, observable_columns)});
}

Code from_dem(const nb::bytes& text) {
  InputFile file("model", std::as_bytes(std::span(text.c_str(), text.size())));
  const nb::gil_scoped_release free;
  return CodeAccess::wrap(read_dem(file));
}

// `numbers` are doubles, and are read as a file of them would be.
Code from_table(const LentArray& numbers, std::optional<std::uint32_t> z, const std::string& format,
                const LentArray& punctured, const LentArray& shortened, const LentArray& message) {
  const nb::gil_scoped_release free;
  MatrixOptions reading({.z = z, .format = format == "auto" ? "shifts" : format});
  reading.orientation = Orientation::rows_first;
  InputFile values("matrix", span_of<const std::byte>(numbers));
  MatrixFile found =
      matrix_of_array({kElementOf<double>, {numbers.shape(0), numbers.shape(1)}}, values, reading);
  found.marks = {indices_in(punctured), indices_in(shortened), indices_in(message)};
  return CodeAccess::wrap(std::move(found).code("matrix"));
}

nb::tuple rows_of(const SparseMatrix& matrix) {
  Indices starts = {0};
  Indices columns;
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    columns.insert(columns.end(), matrix.row(row).begin(), matrix.row(row).end());
    starts.push_back(static_cast<std::uint32_t>(columns.size()));
  }
  return nb::make_tuple(as_bytes([&] { return std::span(starts); }),
                        as_bytes([&] { return std::span(columns); }));
}

}  // namespace

void bind_code(nb::module_& module) {
  nb::class_<Code>(module, "Code")
      .def_static("parse", parse, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
                  nb::arg(), nb::arg(), nb::arg())
      .def_static("from_rows", from_rows)
      .def_static("from_dem", from_dem)
      .def_static("from_table", from_table, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
                  nb::arg(), nb::arg())
      .def_static(
          "for_channel",
          [](std::optional<double> qber, std::optional<double> snr, std::size_t n) {
            return Code::for_channel({qber, snr, n});
          },
          nb::arg().none(), nb::arg().none(), nb::arg(), WithoutGil())
      .def(
          "adapted",
          [](const Code& code, double rate, std::uint64_t seed, std::optional<std::size_t> count) {
            return code.adapted({rate, seed, count});
          },
          nb::arg(), nb::arg(), nb::arg().none(), WithoutGil())
      .def("name", [](const Code& code) { return nb::bytes(code.name().c_str()); })
      .def("n", &Code::n)
      .def("m", &Code::m)
      .def("k", &Code::k, WithoutGil())
      .def("sent", &Code::sent)
      .def("edges", &Code::edges)
      .def("blocks", &Code::blocks)
      .def("has_matrix", &Code::has_matrix)
      .def("selected_bits",
           [](const Code& code, int selection) {
             return select_bits(model_of(code), static_cast<Selection>(selection)).count;
           })
      .def("has_any_mode", [](const Code& code) { return model_of(code).framing().has_any_mode; })
      .def("modulation",
           [](const Code& code) {
             const auto own = code.constellation();
             return own ? std::optional(own->name()) : std::nullopt;
           })
      .def("require_matrix", [](const Code& code) { model_of(code).require_matrix(); })
      .def("has_chosen_message",
           [](const Code& code) { return model_of(code).ldpc().has_chosen_message(); })
      .def("k_is_bound", &Code::k_is_bound)
      .def("leaked_bits", &Code::leaked_bits, WithoutGil())
      .def("fingerprint", &Code::fingerprint, WithoutGil())
      .def("message_positions", positions<&Code::message_positions>)
      .def("punctured_positions", positions<&Code::punctured_positions>)
      .def("shortened_positions", positions<&Code::shortened_positions>)
      .def("sent_positions",
           [](const Code& code) {
             return as_bytes([&] { return model_of(code).sent_positions(); });
           })
      .def("rows", [](const Code& code) { return rows_of(model_of(code).ldpc().matrix()); })
      .def("is_error_model", [](const Code& code) { return !code.priors().empty(); })
      .def("priors",
           [](const Code& code) {
             return nb::bytes(code.priors().data(), code.priors().size_bytes());
           })
      .def("observable_rows",
           [](const Code& code) {
             const ErrorModel* const model = model_of(code).as_error_model();
             return rows_of(model != nullptr ? model->observables() : SparseMatrix(0));
           })
      .def("save", [](const Code& code, const nb::bytes& path) {
        const std::string name = path.c_str();
        const nb::gil_scoped_release free;
        code.save(name);
      });
}

}  // namespace parifold::python
