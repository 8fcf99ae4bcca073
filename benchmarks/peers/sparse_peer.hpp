/// What `Operands::a` points to for the sparse peer. It is on the host, and its arrays are not.
#pragma once

#include <cstdint>
#include <memory>

namespace weft::detail::bench {

struct SparseSystem {
  std::int32_t rows;
  std::int32_t entries;
  const std::int32_t* offsets;
  const std::int32_t* columns;
  const double* values;
  const double* input;
  double* output;
  double rtol;
  std::shared_ptr<void> prepared{}; ///< What the peer makes at its first call, and keeps.
};

} // namespace weft::detail::bench
