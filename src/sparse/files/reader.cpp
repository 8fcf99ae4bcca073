#include "sparse/assembly.hpp"
#include "sparse/files/fields.hpp"

#include <weft/copy.hpp>
#include <weft/sparse/matrix_market.hpp>

namespace weft::sparse {

namespace detail {
namespace {

enum class Symmetry { general, symmetric, skew };

struct Header {
  bool is_array = false;
  bool is_pattern = false;
  Symmetry symmetry = Symmetry::general;
  Index rows = 0;
  Index cols = 0;
  Index entries = 0; ///< In the file.
};

std::string lower_case(std::string_view word) {
  std::string lower(word);
  for (char& letter : lower)
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  return lower;
}

/// The banner's next word, which must be one of `choices`.
std::string choice(Fields& file, const char* what, std::initializer_list<const char*> choices) {
  std::string word = lower_case(file.word());
  if (std::ranges::find(choices, word) != choices.end()) return word;
  std::string list;
  for (const char* known : choices) list += concat(list.empty() ? "" : ", ", known);
  file.fail("the banner's ", what, " is ", word.empty() ? "missing" : Fields::quoted(word),
            ". Weft reads ", list, ".");
}

Header read_banner(Fields& file) {
  std::string first;
  while (first.empty() && file.next()) first = lower_case(file.word());
  if (first.empty()) file.fail("the file is empty.");
  if (first != "%%matrixmarket" && first != "%matrixmarket")
    file.fail("a Matrix Market file starts with %%MatrixMarket, but this one with ",
              Fields::quoted(first), ".");
  Header header;
  choice(file, "object", {"matrix"});
  header.is_array = choice(file, "format", {"coordinate", "array"}) == "array";
  header.is_pattern =
      choice(file, "field", {"real", "double", "integer", "unsigned-integer", "pattern"}) ==
      "pattern";
  const std::string symmetry =
      choice(file, "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"});
  if (symmetry != "general")
    header.symmetry = symmetry == "skew-symmetric" ? Symmetry::skew : Symmetry::symmetric;
  if (header.is_array && header.is_pattern) file.fail("an array cannot be a pattern.");
  return header;
}

Header read_header(Fields& file) {
  Header header = read_banner(file);
  if (!file.next_with_data()) file.fail("the file ends before it gives the matrix's size.");
  const auto within_limit = [&](Index count, const char* of_what) {
    if (count > max_size)
      file.fail("the header claims ", count, " ", of_what, ", but a matrix can have at most ",
                max_size, ".");
    return count;
  };
  const Index rows = header.rows = within_limit(file.integer("the number of rows"), "rows");
  header.cols = within_limit(file.integer("the number of columns"), "columns");
  if (header.symmetry != Symmetry::general && rows != header.cols)
    file.fail("a matrix with symmetry is square, but this one is ", rows, " by ", header.cols, ".");
  if (!header.is_array)
    header.entries = file.integer("the number of entries");
  else if (header.symmetry == Symmetry::general)
    header.entries = rows * header.cols;
  else
    header.entries = rows * (header.symmetry == Symmetry::skew ? rows - 1 : rows + 1) / 2;
  within_limit(header.entries, "entries");
  file.expect_end("the matrix's size");
  return header;
}

Index read_index(Fields& file, const char* what, Index count) {
  const Index index = file.integer(what);
  if (index < 1 || index > count)
    file.fail(what, " is ", index, ", but must be from 1 to ", count, ".");
  return index - 1;
}

/// Calls `take(row, column, value)` for each entry and its mirror image.
template <class T, class Take> void read_entries(Fields& file, const Header& header, Take take) {
  // An array runs down each column in turn, from the diagonal if it has symmetry.
  const auto top_of = [&](Index column) {
    if (header.symmetry == Symmetry::general) return Index{0};
    return header.symmetry == Symmetry::skew ? column + 1 : column;
  };
  Index column = 0;
  Index row = top_of(0) - 1;
  for (Index entry = 0; entry < header.entries; ++entry) {
    if (!file.next_with_data())
      file.fail("the file ends after ", entry, " entries, but its header claims ", header.entries,
                ".");
    if (!header.is_array) {
      row = read_index(file, "the row", header.rows);
      column = read_index(file, "the column", header.cols);
    } else if (++row == header.rows) {
      row = top_of(++column);
    }
    const T value = header.is_pattern ? 1 : file.real<T>();
    file.expect_end("the entry");
    if (header.symmetry == Symmetry::skew && row == column && value != 0)
      file.fail("a skew-symmetric matrix has only zeros on its diagonal.");
    take(row, column, value);
    if (header.symmetry != Symmetry::general && row != column)
      take(column, row, header.symmetry == Symmetry::skew ? -value : value);
  }
  if (file.next_with_data())
    file.fail("there are more entries than the ", header.entries, " that the header claims.");
}

template <class Read> auto within_memory(const std::string& path, const Read& read) {
  try {
    return read();
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(concat("weft: the host has too little memory to read \"", path, "\"."));
  }
}

} // namespace
} // namespace detail

template <Real T> Csr<T> read_matrix_market(const std::string& path, Device device) {
  using namespace detail;
  return within_memory(path, [&] {
    Fields file(path);
    const Header header = read_header(file);
    Assembly<T> assembly(header.rows, header.cols);
    read_entries<T>(file, header, [&](Index row, Index column, T value) {
      if (assembly.size() == max_size)
        file.fail("with its mirror image, the matrix has more than ", max_size, " entries.");
      if (!header.is_array || value != 0) assembly.add(row, column, value);
    });
    return std::move(assembly).finish(device);
  });
}

template <Real T> Array<T> read_matrix_market_vector(const std::string& path, Device device) {
  using namespace detail;
  return within_memory(path, [&] {
    Fields file(path);
    const Header header = read_header(file);
    if (header.rows != 1 && header.cols != 1)
      file.fail("a vector has one column or one row, but this matrix is ", header.rows, " by ",
                header.cols, ".");
    std::vector<std::pair<Index, T>> entries;
    read_entries<T>(file, header, [&](Index row, Index column, T value) {
      entries.emplace_back(row + column, value);
    });
    std::vector<T> values(header.rows * header.cols);
    for (const auto& [place, value] : entries)
      values[place] = header.is_array ? value : values[place] + value;
    return to_device(values, device);
  });
}

template Csr<float> read_matrix_market(const std::string&, Device);
template Csr<double> read_matrix_market(const std::string&, Device);
template Array<float> read_matrix_market_vector(const std::string&, Device);
template Array<double> read_matrix_market_vector(const std::string&, Device);

} // namespace weft::sparse
