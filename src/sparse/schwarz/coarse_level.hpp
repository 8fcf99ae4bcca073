/// The coarse level, which carries what no subdomain can see.
///
/// Its problem grows with the matrix, so it is solved by one multigrid cycle. Once a level is
/// small, every rank keeps all of it, and the levels below need no messages.
#pragma once

#include "sparse/problem.hpp"
#include "sparse/schwarz/aggregation.hpp"
#include "sparse/schwarz/dense_batch.hpp"

namespace weft::sparse::detail {

template <class T> class CoarseLevel {
public:
  CoarseLevel(Team* team, const Block& fine, bool is_symmetric, Device device) {
    Block block;
    for (const Block* above = &fine; levels_.size() < most_levels; above = &block) {
      HostCsr prolongation = make_prolongation(*above, is_symmetric);
      HostCsr restriction = transposed(prolongation);
      const Index rows_above = above->global_rows();
      block = coarsen(team, restriction, *above, prolongation);
      const Index rows = block.global_rows();
      if (rows == 0) return;
      const bool has_stalled = 4 * rows > 3 * rows_above;
      const bool gathers =
          team != nullptr &&
          rows <= std::max(gathered_rows, Index{has_stalled ? 64 : 8} * team->size());
      if (gathers) {
        for (std::int32_t& column : prolongation.columns)
          column += static_cast<std::int32_t>(block.halo.first_row);
        prolongation.cols = rows;
        restriction = transposed(prolongation);
        block = replicated(std::exchange(team, nullptr), block);
      }
      Level& level = levels_.emplace_back(
          Level{upload<T>(restriction, device), upload<T>(prolongation, device), gathers});
      if (team == nullptr && rows <= exact_rows) {
        level.exact = {block.matrix, {0, static_cast<std::int32_t>(rows)}, device};
        return;
      }
      // A second visit keeps the cycle as good however deep it goes, and is cheap if this is small.
      if (4 * rows <= rows_above) level.visits = 2;
      level.matrix = upload<T>(block, device);
      level.damping = upload<T>(damping_of(block.matrix), device);
      if (has_stalled && !gathers) return;
    }
  }

  bool empty() const { return levels_.empty(); }

  /// Writes the coarse correction for the residual `r` to `z`.
  void correct(const Lane& lane, const Array<const T>& r, const Array<T>& z) const {
    product(lane, levels_[0].prolongation, solve(lane, 0, r), z);
  }

private:
  static constexpr std::size_t most_levels = 32;
  static constexpr Index gathered_rows = 1024;
  static constexpr Index exact_rows = 128;
  static constexpr int sweeps = 2;

  struct Level {
    Csr<T> restriction;
    Csr<T> prolongation;
    bool gathers;
    Matrix<T> matrix{};
    Array<const T> damping{};
    DenseBatch<T> exact{};
    int visits = 1; ///< From the level above, in each of its own.
  };

  Array<T> solve(const Lane& lane, std::size_t depth, const Array<const T>& above) const {
    const Level& level = levels_[depth];
    const Index rows = level.restriction.rows();
    const Array<T> b = lane.vector<T>(rows);
    const Array<T> x = lane.vector<T>(rows);
    product(lane, level.restriction, above, b);
    if (level.gathers) lane.team->start_sum(lane.stream, b, false)();
    if (!level.exact.empty()) {
      level.exact.solve(lane, b, x);
      return x;
    }

    const Array<T> r = lane.vector<T>(rows);
    const auto find_residual = [&] { product(lane, level.matrix, x, r, {b, -1}); };
    const auto smooth = [&](int times) {
      for (int time = 0; time < times; ++time) {
        find_residual();
        scale(lane, level.damping, r, x, true);
      }
    };
    scale(lane, level.damping, b, x);
    smooth(sweeps - 1);
    for (int visit = 0; depth + 1 < levels_.size() && visit < levels_[depth + 1].visits; ++visit) {
      find_residual();
      product(lane, levels_[depth + 1].prolongation, solve(lane, depth + 1, r), x, {x, 1});
    }
    smooth(sweeps);
    return x;
  }

  std::vector<Level> levels_;
};

} // namespace weft::sparse::detail
