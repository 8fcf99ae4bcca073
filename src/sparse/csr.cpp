/// Making matrices.
#include "sparse/arguments.hpp"
#include "sparse/assembly.hpp"

#include <weft/copy.hpp>

namespace weft::sparse {

namespace detail {
namespace {

Index value_at(const Indices& indices, Index place) {
  const Index low = indices.words.get(place, 0);
  if (indices.words.shape(1) == 1) return low;
  return Index{indices.words.get(place, 1)} << 32 | static_cast<std::uint32_t>(low);
}

std::vector<std::int32_t> checked_offsets(const Indices& offsets, Index entries) {
  const Index count = offsets.words.shape(0);
  if (const Index wrong = first_out_of_range(offsets, entries + 1); wrong != count)
    refuse("Csr was given ", value_at(offsets, wrong), " in offsets[", wrong, "], but there are ",
           entries, " entries.");
  std::vector<std::int32_t> host = offsets.words.slice(all, 0).to_host();
  if (host.front() != 0 || host.back() != entries)
    refuse("Csr was given offsets from ", host.front(), " to ", host.back(),
           ", but they must run from 0 to ", entries, ", the number of entries.");
  if (const auto fall = std::ranges::is_sorted_until(host); fall != host.end())
    refuse("Csr was given ", *fall, " in offsets[", fall - host.begin(), "], after ", fall[-1],
           ". Offsets cannot fall.");
  return host;
}

} // namespace

std::shared_ptr<const Pattern> make_pattern(std::span<const std::int32_t> host_offsets,
                                            const Array<const std::int32_t>& offsets,
                                            const Array<const std::int32_t>& columns, Index cols) {
  const auto rows = static_cast<std::int32_t>(host_offsets.size() - 1);
  std::vector<Tile> tiles;
  std::vector<Piece> pieces;
  for (std::int32_t row = 0;;) {
    const std::int32_t first = host_offsets[row];
    tiles.push_back({row, first, static_cast<std::int32_t>(pieces.size())});
    if (row == rows) break;
    const auto ends = host_offsets.subspan(row + 1, std::min(tile_rows, rows - row));
    const auto fitting = std::ranges::upper_bound(ends, first + tile_entries) - ends.begin();
    if (fitting == 0)
      for (std::int32_t entry = first; entry < ends[0]; entry += tile_entries)
        pieces.push_back({entry, std::min(entry + tile_entries, ends[0])});
    row += std::max(static_cast<std::int32_t>(fitting), 1);
  }
  const Device device = offsets.device();
  auto pattern = std::make_shared<const Pattern>(
      Pattern{cols, offsets, columns, to_device(tiles, device), to_device(pieces, device),
              Array<std::int32_t>(1, device)});
  default_stream(device).synchronize();
  return pattern;
}

} // namespace detail

template <Real T>
Csr<T>::Csr(const detail::Indices& offsets, const detail::Indices& columns,
            const Array<const T>& values, Index cols)
    : values_(values) {
  using namespace detail;
  const Index rows = offsets.words.shape(0) - 1;
  if (rows < 0) refuse("Csr was given no offsets. It needs one more than it has rows.");
  check_size("Csr", rows, "rows");
  check_size("Csr", cols, "columns");
  check_size("Csr", nnz(), "entries");
  if (columns.words.shape(0) != nnz())
    refuse("Csr was given ", columns.words.shape(0), " column indices and ", nnz(),
           " values. Each entry has one of each.");
  const Device device = offsets.words.device();
  if (nnz() != 0) {
    check_device("Csr", "the columns", columns.words.device(), device);
    check_device("Csr", "the values", values.device(), device);
  } else {
    values_ = Array<T>(0, device);
  }
  const std::vector<std::int32_t> host_offsets = checked_offsets(offsets, nnz());
  if (const Index wrong = first_out_of_range(columns, cols); wrong != nnz())
    refuse("Csr was given ", value_at(columns, wrong), " in columns[", wrong,
           "], but the matrix has ", cols, " columns, counted from 0.");
  const Array<const std::int32_t> none = Array<std::int32_t>(0, device);
  pattern_ = make_pattern(host_offsets, offsets.words.slice(all, 0),
                          nnz() != 0 ? columns.words.slice(all, 0) : none, cols);
}

template <Real T>
Csr<T> Csr<T>::from_triplets(Index rows, Index cols, std::span<const Triplet<T>> triplets,
                             Device device) {
  detail::check_size("from_triplets", rows, "rows");
  detail::check_size("from_triplets", cols, "columns");
  detail::check_size("from_triplets", std::ssize(triplets), "entries");
  detail::Assembly<T> assembly(rows, cols);
  for (const auto& [row, column, value] : triplets) {
    if (row < 0 || row >= rows || column < 0 || column >= cols)
      detail::refuse("from_triplets was given row ", row, " and column ", column, " in triplet ",
                     assembly.size(), ", but the matrix is ", rows, " by ", cols,
                     ", and indices count from 0.");
    assembly.add(row, column, value);
  }
  return std::move(assembly).finish(device);
}

template <Real T> Index Csr<T>::rows() const { return pattern_ ? pattern_->offsets.size() - 1 : 0; }
template <Real T> Index Csr<T>::cols() const { return pattern_ ? pattern_->cols : 0; }
template <Real T> Device Csr<T>::device() const { return values_.device(); }

template <Real T> Array<const std::int32_t> Csr<T>::offsets() const {
  return pattern_ ? pattern_->offsets : Array<const std::int32_t>(Array<std::int32_t>(1));
}

template <Real T> Array<const std::int32_t> Csr<T>::columns() const {
  return pattern_ ? pattern_->columns : Array<const std::int32_t>();
}

template class Csr<float>;
template class Csr<double>;

} // namespace weft::sparse
