/// A rank's rows of a square matrix, on the host. With no team, they are the whole matrix.
#pragma once

#include "sparse/host_csr.hpp"
#include "sparse/team.hpp"

namespace weft::sparse::detail {

/// Which rank owns what, and what a product must fetch. The rows of other ranks that appear among
/// this one's columns are its *ghosts*.
struct Halo {
  Index first_row = 0;
  std::vector<Index> starts{}; ///< Each rank's first row, and then the count of all rows.
  std::vector<Index> ghosts{}; ///< In order.
  std::vector<Neighbour> neighbours{};
  std::vector<std::int32_t> sent_rows{}; ///< For each neighbour in turn.
};

struct Block {
  HostCsr matrix; ///< Its columns are the rank's own rows, and then the ghosts.
  Halo halo;

  Index rows() const { return matrix.rows(); }
  Index global_rows() const { return halo.starts.back(); }
  Index global_column(Index column) const {
    return column < rows() ? halo.first_row + column : halo.ghosts[column - rows()];
  }
};

/// Rows with global columns, in any order.
struct GlobalRows {
  std::vector<Index> offsets{0};
  std::vector<Index> columns{};
  std::vector<double> values{};
};

std::vector<Index> starts_of(Team* team, Index rows);
Block make_block(Team* team, const std::vector<Index>& starts, const GlobalRows& rows);
/// The whole matrix, on every rank.
Block replicated(Team* team, const Block& block);

/// `restriction * block * prolongation`, where those two do not reach across ranks.
Block galerkin_product(Team* team, const HostCsr& restriction, const Block& block,
                       const HostCsr& prolongation);

/// What is true over all ranks.
struct Character {
  bool is_symmetric;
  bool diagonal_has_one_sign;
};

Character character_of(Team* team, const Block& block);

} // namespace weft::sparse::detail
