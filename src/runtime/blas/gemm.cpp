#include "runtime/blas/gemm.hpp"

#include <algorithm>
#include <climits>

namespace weft::detail {
namespace {

/// The transpose of each matrix.
std::optional<Gemm::Matrix> transpose_of(const RawView& stack) {
  if (stack.strides[0] < 0 ||
      std::ranges::max({stack.shape[0], stack.shape[1], stack.shape[2]}) > INT_MAX)
    return std::nullopt;
  for (const auto [along, across] : {std::pair{2, 1}, {1, 2}}) {
    const Index leading = stack.shape[across] == 1 ? stack.shape[along] : stack.strides[across];
    if ((stack.strides[along] == 1 || stack.shape[along] == 1) && leading >= stack.shape[along] &&
        leading <= INT_MAX)
      return Gemm::Matrix{stack.data, along == 1, static_cast<int>(leading), stack.strides[0]};
  }
  return std::nullopt;
}

} // namespace

std::optional<Gemm> Gemm::of(BlasType factors, BlasType result, const RawView& a, const RawView& b,
                             const RawView& c) {
  // A product's transpose is that of the transposes, the other way round.
  const auto [left, right, out] = std::tuple(transpose_of(b), transpose_of(a), transpose_of(c));
  if (!left || !right || !out || out->is_transposed) return std::nullopt;
  const auto extent = [](const RawView& view, int dim) {
    return static_cast<int>(view.shape[dim]);
  };
  return Gemm{factors,      result, extent(c, 0), extent(c, 2), extent(c, 1),
              extent(a, 2), *left,  *right,       *out};
}

const void* Gemm::one() const {
  static constexpr float in_float = 1;
  static constexpr double in_double = 1;
  if (result == BlasType::float64) return &in_double;
  return &in_float;
}

const void* Gemm::zero() {
  static constexpr double in_either = 0;
  return &in_either;
}

} // namespace weft::detail
