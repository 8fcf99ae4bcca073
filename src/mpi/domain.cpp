/// Shares a grid out among the ranks.
#include "mpi/braced.hpp"
#include "mpi/channel.hpp"

#include <weft/mpi/domain.hpp>

#include <limits>

namespace weft::mpi::detail {
namespace {

/// Tries every way of sharing out the ranks, for the one whose cuts have the least area.
class Layout {
public:
  Layout(std::span<const Axis> axes, Index ghosts, Index ranks) : axes_(axes), ghosts_(ghosts) {
    try_from(0, ranks, 0);
  }

  /// Empty if there is no way.
  const std::vector<Index>& best() const { return best_; }

private:
  void try_from(std::size_t dim, Index ranks, double area) {
    if (dim == axes_.size()) {
      if (ranks == 1 && area < least_area_ * (1 - 1e-9)) {
        least_area_ = area;
        best_ = chosen_;
      }
      return;
    }
    const Axis& axis = axes_[dim];
    // Ties go to the outer dimensions, whose faces are contiguous.
    for (Index count = ranks; count >= 1; --count) {
      const bool is_cut = count > 1 || axis.periodic;
      if (ranks % count != 0 || (axis.ranks != 0 && axis.ranks != count) ||
          axis.cells / count < (is_cut ? std::max<Index>(ghosts_, 1) : 1))
        continue;
      chosen_.push_back(count);
      try_from(dim + 1, ranks / count, area + static_cast<double>(count - 1) / axis.cells);
      chosen_.pop_back();
    }
  }

  std::span<const Axis> axes_;
  Index ghosts_;
  std::vector<Index> chosen_, best_;
  double least_area_ = std::numeric_limits<double>::max();
};

void check_same_grid(Channel& channel, std::span<const Axis> axes, Index ghosts, bool corners) {
  std::vector<Index> mine{ghosts, corners ? 1 : 0};
  for (const Axis& axis : axes) mine.insert(mine.end(), {axis.cells, axis.ranks, axis.periodic});
  const auto lists =
      sparse::detail::all_to_all(&channel, sparse::detail::Lists<Index>(channel.size(), mine));
  for (std::size_t rank = 1; rank < lists.size(); ++rank)
    if (lists[rank] != lists[0])
      refuse("Domain was given different shapes or options on ranks 0 and ", rank,
             ". Give every rank the whole grid's shape.");
}

} // namespace

void divide_grid(const Comm& comm, std::span<Axis> axes, Index ghosts, bool corners) {
  check_same_grid(*comm.channel(), axes, ghosts, corners);
  constexpr Index most_ghosts = 1 << 20;
  if (ghosts < 0 || ghosts > most_ghosts)
    refuse("Domain was given ", ghosts, " ghosts, but takes from 0 to ", most_ghosts, ".");
  const Layout layout(axes, ghosts, comm.size());
  if (layout.best().empty()) {
    std::vector<Index> cells, ranks;
    for (const Axis& axis : axes) {
      cells.push_back(axis.cells);
      ranks.push_back(axis.ranks);
    }
    refuse("Domain cannot share a grid of ", braced(cells), " among ", comm.size(), " ranks",
           std::ranges::count(ranks, 0) == std::ssize(ranks) ? "" : " as " + braced(ranks),
           ". Each block needs at least ", std::max<Index>(ghosts, 1), " cells each way.");
  }
  Index rank = comm.rank();
  for (std::size_t dim = axes.size(); dim-- > 0; rank /= axes[dim].ranks) {
    Axis& axis = axes[dim];
    axis.ranks = layout.best()[dim];
    axis.position = rank % axis.ranks;
    const Index longer = axis.cells % axis.ranks;
    axis.first = axis.cells / axis.ranks * axis.position + std::min(axis.position, longer);
    axis.count = axis.cells / axis.ranks + (axis.position < longer ? 1 : 0);
  }
}

} // namespace weft::mpi::detail
