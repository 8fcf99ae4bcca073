/// SPV_KHR_cooperative_matrix. Outside these two operations, a matrix is a lane's scalars.
#pragma once

#include "compiler/targets/spirv/conventions.hpp"
#include "compiler/targets/spirv/scalars.hpp"

namespace weft::detail::compiler::spirv {

/// The words of `load_matrix_call`. `stride` is in words too.
Parts load_matrix(Dialect& dialect, MatrixKind kind, const Address& first, Id stride);

/// The floats of `multiply_matrices_call`. `operands` are the scalars of its three matrices.
Parts multiply_matrices(Writer& out, bool is_bfloat, Operands operands);

} // namespace weft::detail::compiler::spirv
