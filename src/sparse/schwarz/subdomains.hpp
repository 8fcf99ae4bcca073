/// Cuts the subdomains' matrices out, and factors the large ones incompletely.
#pragma once

#include "sparse/schwarz/partition.hpp"

namespace weft::sparse::detail {

/// Subdomains end to end. Each row of one has a *place*, and so do the columns.
struct Batch {
  std::vector<std::int32_t> starts{0};
  Bulk<std::int32_t> rows{};          ///< The matrix's row for each place.
  std::vector<std::uint8_t> is_own{}; ///< For each place: it is not part of the overlap.
  HostCsr lower{}; ///< `L` below its unit diagonal; or a small one's whole matrix.
  HostCsr upper{}; ///< `U` above its diagonal.
  Bulk<double> inverse_pivots{};
  /// A subdomain's rows are ordered in levels, within which they do not depend on each other.
  std::vector<std::int32_t> first_levels{0};
  std::vector<std::int32_t> level_starts{0};

  Index count() const { return std::ssize(starts) - 1; }
  Index places() const { return starts.back(); }
};

struct Subdomains {
  Batch large;
  Batch small;
};

/// With `keeps_definite`, each pivot keeps the sign of its diagonal entry, as CG needs.
Subdomains make_subdomains(const HostCsr& matrix, const RowLists& parts,
                           const SchwarzOptions& options, bool keeps_definite);

} // namespace weft::sparse::detail
