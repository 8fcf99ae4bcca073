#pragma once

#include "sparse/host_csr.hpp"

namespace weft::sparse::detail {

/// Lists of rows.
using RowLists = std::vector<std::vector<std::int32_t>>;

/// Shares the rows among parts of about `part_rows`, with few entries between parts. Columns beyond
/// the rows are ignored. The result is the same on every run.
RowLists partition(const HostCsr& matrix, Index part_rows);

} // namespace weft::sparse::detail
