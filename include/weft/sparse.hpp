/// Sparse matrices and iterative solvers. Their code is in libweft-sparse.
#pragma once

#include <weft/sparse/csr.hpp>
#include <weft/sparse/matrix_market.hpp>
#include <weft/sparse/solver.hpp>
#include <weft/weft.hpp>
