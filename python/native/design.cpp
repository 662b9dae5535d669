#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>

#include "bindings.hpp"
#include "codes/code_access.hpp"
#include "codes/construct/code_ensemble.hpp"
#include "codes/construct/density_evolution.hpp"
#include "codes/construct/edge_growth.hpp"
#include "codes/graph/cycles.hpp"
#include "io/matrices/ensemble_file.hpp"

namespace parifold::python {
namespace {

Ensemble ensemble_in_file(const nb::bytes& path) {
  InputFile file(path.c_str());
  return read_ensemble(file);
}

Ensemble ensemble_in_text(const std::string& text) {
  InputFile file("the distribution", std::as_bytes(std::span(text)));
  return read_ensemble(file);
}

Code make_code(const Ensemble& ensemble, std::size_t n, std::optional<std::uint32_t> z,
               std::uint64_t seed) {
  const GrownMatrix grown = grow_matrix(checked_base_for(ensemble, n, z), seed);
  return CodeAccess::wrap(std::make_shared<LdpcCode>("matrix", grown.matrix, grown.punctured));
}

}  // namespace

void bind_design(nb::module_& module) {
  nb::class_<Ensemble>(module, "Ensemble")
      .def_static("read", ensemble_in_file)
      .def_static("from_text", ensemble_in_text)
      .def_static("from_protograph",
                  [](const LentArray& edges, const LentArray& punctured) {
                    return protograph(span_of<const std::uint32_t>(edges), edges.shape(1),
                                      span_of<const std::uint32_t>(punctured));
                  })
      .def_static(
          "of_code", [](const Code& code) { return ensemble_of(model_of(code).ldpc()); },
          WithoutGil())
      .def("rate", &Ensemble::rate)
      .def(
          "threshold",
          [](const Ensemble& ensemble, const std::string& noise) {
            return threshold_of(ensemble, choice<EvolvedChannel>("noise", noise, kEvolvedNoises));
          },
          WithoutGil())
      .def("make_code", make_code, nb::arg(), nb::arg().none(), nb::arg(), WithoutGil());
  module.def(
      "short_cycles",
      [](const Code& code) {
        const LdpcCode& own = model_of(code).ldpc();
        const ShortCycles cycles = find_short_cycles(own.matrix(), own.quasi_cyclic());
        return std::pair(cycles.girth, cycles.counts);
      },
      WithoutGil());
}

}  // namespace parifold::python
