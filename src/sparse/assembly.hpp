/// From entries in any order to a matrix, in little more memory than the two take.
#pragma once

#include "sparse/pattern.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace weft::sparse::detail {

template <Real T> class Assembly {
public:
  Assembly(Index rows, Index cols) : rows_(rows), cols_(cols) {}

  Index size() const { return size_; }

  /// The indices are in range, and `size()` is below `max_size`.
  void add(Index row, Index column, T value) {
    if (size_++ % chunk_entries == 0) chunks_.emplace_back().reserve(chunk_entries);
    chunks_.back().push_back(
        {static_cast<std::int32_t>(row), static_cast<std::int32_t>(column), value});
  }

  Csr<T> finish(Device device) && {
    const Device cpu = weft::device("cpu");
    const auto offsets = Array<std::int32_t>::uninitialized(rows_ + 2, cpu);
    const auto columns = Array<std::int32_t>::uninitialized(size_, cpu);
    const auto values = Array<T>::uninitialized(size_, cpu);
    const auto offset_map = offsets.map();
    const auto column_map = columns.map();
    const auto value_map = values.map();
    deal_into_rows(offset_map.data(), column_map.data(), value_map.data());
    const Index kept = merge_rows(offset_map.data(), column_map.data(), value_map.data());

    const auto place = [&]<class U>(const Array<U>& array, Index size) {
      const Array<U> front = array.slice(Range{0, size});
      return device == cpu && size >= array.size() - array.size() / 8 ? front : front.to(device);
    };
    const Array<T> placed = place(values, kept);
    return {make_pattern({offset_map.data(), static_cast<std::size_t>(rows_ + 1)},
                         place(offsets, rows_ + 1), place(columns, kept), cols_),
            placed};
  }

private:
  struct Entry {
    std::int32_t row;
    std::int32_t column;
    T value;
  };
  /// Chunks are never copied to grow, and a file's header need not be believed.
  static constexpr Index chunk_entries = 1 << 16;

  void deal_into_rows(std::int32_t* offsets, std::int32_t* columns, T* values) {
    std::fill_n(offsets, rows_ + 2, 0);
    for (const std::vector<Entry>& chunk : chunks_)
      for (const Entry& entry : chunk) ++offsets[entry.row + 2];
    std::partial_sum(offsets, offsets + rows_ + 2, offsets);
    for (std::vector<Entry>& chunk : chunks_)
      for (const Entry& entry : std::exchange(chunk, {})) {
        const std::int32_t place = offsets[entry.row + 1]++;
        columns[place] = entry.column;
        values[place] = entry.value;
      }
  }

  /// Sorts each row and adds up its duplicates, in the order that they came in.
  Index merge_rows(std::int32_t* offsets, std::int32_t* columns, T* values) const {
    std::vector<Entry> sorted;
    std::int32_t kept = 0;
    for (Index row = 0; row < rows_; ++row) {
      const std::int32_t first = std::exchange(offsets[row], kept);
      const std::int32_t last = offsets[row + 1];
      if (!std::is_sorted(columns + first, columns + last)) {
        sorted.resize(last - first);
        for (std::int32_t at = first; at < last; ++at)
          sorted[at - first] = {at, columns[at], values[at]};
        std::ranges::sort(sorted, {}, [](const Entry& e) { return Index{e.column} << 32 | e.row; });
        for (std::int32_t at = first; const Entry& entry : sorted) {
          columns[at] = entry.column;
          values[at++] = entry.value;
        }
      }
      for (std::int32_t at = first; at < last; ++at) {
        if (at != first && columns[kept - 1] == columns[at]) {
          values[kept - 1] += values[at];
        } else {
          columns[kept] = columns[at];
          values[kept++] = values[at];
        }
      }
    }
    return offsets[rows_] = kept;
  }

  Index rows_;
  Index cols_;
  Index size_ = 0;
  std::vector<std::vector<Entry>> chunks_;
};

} // namespace weft::sparse::detail
