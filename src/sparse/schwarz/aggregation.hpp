/// Coarse spaces by smoothed aggregation, which follow the matrix's strong couplings.
#pragma once

#include "sparse/block.hpp"

namespace weft::sparse::detail {

/// The map from a coarse space to the block's rows. It uses no other rank's.
HostCsr make_prolongation(const Block& block, bool is_symmetric);

/// `restriction * block * prolongation`, with no diagonal entry left to rounding errors.
Block coarsen(Team* team, const HostCsr& restriction, const Block& block,
              const HostCsr& prolongation);

/// Weights with which Jacobi's method converges for any definite matrix.
std::vector<double> damping_of(const HostCsr& matrix);

} // namespace weft::sparse::detail
