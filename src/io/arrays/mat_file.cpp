// MAT files, through libmatio.
#include <matio.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "core/errors.hpp"
#include "core/os/files.hpp"
#include "io/arrays/variables.hpp"
#include "io/stream/unpacking.hpp"

namespace parifold {
namespace {

using MatVariable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

// The library reports to one function for the whole process, and its HDF5 may not be thread-safe.
std::mutex library_mutex;
std::string first_complaint;

// Only later releases make the message const.
template <class Letter>
void note_complaint(int level, Letter* message) {
  if (level <= MATIO_LOG_LEVEL_WARNING && first_complaint.empty()) first_complaint = message;
}

std::optional<Element> element_of(matio_types type) {
  switch (type) {
    case MAT_T_DOUBLE: return kElementOf<double>;
    case MAT_T_SINGLE: return kElementOf<float>;
    case MAT_T_INT8:
    case MAT_T_INT16:
    case MAT_T_INT32:
    case MAT_T_INT64: return Element{'i', Mat_SizeOf(type)};
    case MAT_T_UINT8:
    case MAT_T_UINT16:
    case MAT_T_UINT32:
    case MAT_T_UINT64: return Element{'u', Mat_SizeOf(type)};
    default: return std::nullopt;
  }
}

// Calls `visit` with each array and its name, also within single structs.
template <class Visit>
void for_each_array(matvar_t* variable, const std::string& prefix, const Visit& visit) {
  if (variable == nullptr || variable->name == nullptr || variable->dims == nullptr) return;
  const std::string name = prefix + variable->name;
  // MATLAB keeps the data of its objects in an array without a name.
  if (name.empty()) return;
  if (variable->class_type != MAT_C_STRUCT || variable->data == nullptr ||
      std::any_of(variable->dims, variable->dims + variable->rank,
                  [](std::size_t size) { return size != 1; })) {
    visit(*variable, name);
  } else {
    for (unsigned field = 0; field < Mat_VarGetNumberOfFields(variable); ++field)
      for_each_array(Mat_VarGetStructFieldByIndex(variable, field, 0), name + '.', visit);
  }
}

// libmatio stops short of a compressed variable's checksum, so damage would change values unseen.
void test_checksums(const std::string& path, const std::string& name) {
  constexpr std::size_t kHeaderBytes = 128;
  constexpr std::size_t kTagBytes = 8;
  InputFile file(path);
  const Element word{'u', 4, file.ahead(kHeaderBytes).ends_with("MI")};
  file.skip(file.ahead(kHeaderBytes).size());
  for (std::array<std::byte, kTagBytes> tag{}; file.read(tag) == tag.size();) {
    auto left = static_cast<std::size_t>(word.value(&tag[word.size]));
    InputFile part(name, {[&](std::span<std::byte> bytes) {
                     const std::size_t count = file.read(bytes.first(std::min(left, bytes.size())));
                     left -= count;
                     return count;
                   }});
    if (word.value(tag.data()) == static_cast<double>(MAT_T_COMPRESSED))
      part = inflated(std::move(part), kMostUnpackedBytes);
    while (!part.peek().empty()) part.skip(part.peek().size());
  }
}

class MatFile {
 public:
  explicit MatFile(InputFile& file) : name_(file.name()) {
    const bool has_a_header = file.ahead(6) == "MATLAB";
    // The library opens a file by its name, and seeks in it.
    if (!file.has_path()) {
      SystemFile& copy = copy_.emplace(SystemFile::scratch(true));
      for (auto bytes = file.peek(); !bytes.empty(); bytes = file.peek()) {
        if (file.position() > kMostUnpackedBytes)
          refuse("{}: it is larger than the limit of {} bytes", name_, kMostUnpackedBytes);
        copy.write(bytes);
        file.skip(bytes.size());
      }
    }
    bytes_ = file.size().value_or(file.position());
    first_complaint.clear();
    Mat_LogInitFunc("parifold", note_complaint);
    const std::string& path = copy_ ? copy_->close() : name_;
    file_.reset(Mat_Open(path.c_str(), MAT_ACC_RDONLY));
    if (!file_ && has_a_header)
      refuse("{}: it is a damaged MAT file, or one of version 7.3, which needs libmatio with HDF5",
             name_);
    if (!file_)
      refuse(
          "{}: it is binary, but not a MAT file; if it is UTF-16 text without a byte-order mark, "
          "save it as UTF-8",
          name_);
    if (Mat_GetVersion(file_.get()) == MAT_FT_MAT5) test_checksums(path, name_);
  }

  // Lists the variables without reading their values.
  std::vector<Variable> list() const {
    std::vector<Variable> all;
    while (const MatVariable top{Mat_VarReadNextInfo(file_.get()), Mat_VarFree}) {
      for_each_array(top.get(), "", [&](const matvar_t& array, const std::string& name) {
        const bool has_numbers =
            array.class_type >= MAT_C_SPARSE && array.class_type <= MAT_C_UINT64;
        all.push_back(
            {.name = name,
             .array = {{{}, {array.dims, array.dims + (has_numbers ? array.rank : 0)}, true}, {}},
             .is_sparse = array.class_type == MAT_C_SPARSE,
             .is_complex = array.isComplex != 0,
             .is_logical = array.isLogical != 0});
      });
    }
    require(true);
    return all;
  }

  void read(Variable& variable) const {
    // Deflate packs at most 1032 bytes into one.
    constexpr double kMostValuesInAByte = 1032;
    double values = 1;
    for (const std::uint64_t size : variable.array.header.shape)
      values *= static_cast<double>(size);
    if (!variable.is_sparse) {
      require(values <= kMostValuesInAByte * static_cast<double>(bytes_));
      if (values > kMostUnpackedBytes)
        refuse("{}: a full array may have at most {} values; save it as sparse", name_,
               kMostUnpackedBytes);
    }
    const std::string top_name = variable.name.substr(0, variable.name.find('.'));
    const MatVariable top(Mat_VarRead(file_.get(), top_name.c_str()), Mat_VarFree);
    bool is_found = false;
    for_each_array(top.get(), "", [&](const matvar_t& array, const std::string& name) {
      if (name != variable.name || std::exchange(is_found, true)) return;
      const auto element = element_of(array.data_type);
      require(element && array.data != nullptr && (array.isComplex != 0) == variable.is_complex &&
              (array.class_type == MAT_C_SPARSE) == variable.is_sparse);
      variable.array.header.element = element.value_or(Element());
      variable.is_sparse ? take_entries(array, variable) : take_values(array, variable);
    });
    require(is_found);
  }

 private:
  void require(bool holds) const {
    if (!holds || !first_complaint.empty())
      refuse("{}: it is a MAT file, but is truncated or damaged{}{}", name_,
             first_complaint.empty() ? "" : ": ", first_complaint);
  }

  void take_values(const matvar_t& array, Variable& variable) const {
    const NpyHeader& header = variable.array.header;
    require(array.nbytes == header.values() * header.element.size);
    if (variable.is_complex) return take_complex_values(array, variable.array);
    const auto* const bytes = static_cast<const std::byte*>(array.data);
    variable.array.data.assign(bytes, bytes + array.nbytes);
    if (variable.is_logical && header.element.size == 1 &&
        std::ranges::any_of(variable.array.data,
                            [](std::byte byte) { return byte > std::byte{1}; }))
      refuse(
          "{}: a logical array has other values than 0 and 1, as when Octave saves a sparse one; "
          "save double(H)",
          name_);
  }

  // The file has all the real parts, and then all the imaginary ones.
  void take_complex_values(const matvar_t& array, NpyArray& values) const {
    const auto& parts = *static_cast<const mat_complex_split_t*>(array.data);
    require(array.nbytes == 0 || (parts.Re != nullptr && parts.Im != nullptr));
    const Element stored = std::exchange(values.header.element, kComplexDouble);
    values.data.resize(values.header.values() * kComplexDouble.size);
    for (std::size_t i = 0; i < values.header.values(); ++i) {
      const std::array pair = {
          stored.value(static_cast<const std::byte*>(parts.Re) + i * stored.size),
          stored.value(static_cast<const std::byte*>(parts.Im) + i * stored.size)};
      std::ranges::copy(std::as_bytes(std::span(pair)), &values.data[i * sizeof pair]);
    }
  }

  void take_entries(const matvar_t& array, Variable& variable) const {
    const auto& sparse = *static_cast<const mat_sparse_t*>(array.data);
    NpyHeader& header = variable.array.header;
    // Version 4 has the sizes after the entries.
    header.shape.assign(array.dims, array.dims + array.rank);
    require(header.shape.size() == 2 && sparse.njc == header.shape[1] + 1 && sparse.jc[0] == 0);
    const auto* const values = static_cast<const std::byte*>(sparse.data);
    for (std::uint32_t column = 0; column + 1 < sparse.njc; ++column) {
      const std::uint32_t end = sparse.jc[column + 1];
      require(sparse.jc[column] <= end && end <= std::min(sparse.nir, sparse.ndata));
      for (std::size_t i = sparse.jc[column]; i < end; ++i)
        variable.entries.push_back({std::int64_t{sparse.ir[i]} + 1, column + 1,
                                    header.element.value(values + i * header.element.size)});
    }
  }

  std::lock_guard<std::mutex> lock_{library_mutex};
  std::string name_;
  std::uint64_t bytes_ = 0;
  std::optional<SystemFile> copy_;
  std::unique_ptr<mat_t, decltype(&Mat_Close)> file_{nullptr, Mat_Close};
};

}  // namespace

Variable read_mat(InputFile& file, const ChooseVariable& choose) {
  const MatFile mat(file);
  Variable variable = choose(mat.list());
  mat.read(variable);
  return variable;
}

}  // namespace parifold
