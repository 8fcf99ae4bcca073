/// Reals as unsigned integers that have the same order, in which -0 comes before +0.
#pragma once

#include <weft/array.hpp>

namespace weft::mpi::detail {

/// In place. `reals` is contiguous, and each takes 4 or 8 bytes. A NaN gets the least key if
/// `nan_is_least`, and otherwise the greatest.
void to_ordered_keys(const Stream& stream, const Array<std::byte>& reals, Index element_bytes,
                     bool nan_is_least);
void from_ordered_keys(const Stream& stream, const Array<std::byte>& keys, Index element_bytes);

} // namespace weft::mpi::detail
