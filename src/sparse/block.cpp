#include "sparse/block.hpp"

#include <bit>
#include <numeric>

namespace weft::sparse::detail {
namespace {

/// One entry on its way to another rank.
struct Entry {
  Index row;
  Index column;
  double value;
};

/// `columns` are global, and may repeat.
Halo make_halo(Team* team, const std::vector<Index>& starts, const std::vector<Index>& columns) {
  const int me = team != nullptr ? team->rank() : 0;
  Halo halo{starts[me], starts};
  std::ranges::copy_if(columns, std::back_inserter(halo.ghosts), [&](Index column) {
    return column < starts[me] || column >= starts[me + 1];
  });
  std::ranges::sort(halo.ghosts);
  halo.ghosts.erase(std::unique(halo.ghosts.begin(), halo.ghosts.end()), halo.ghosts.end());

  Lists<Index> wanted(starts.size() - 1);
  for (const Index ghost : halo.ghosts)
    wanted[std::ranges::upper_bound(starts, ghost) - starts.begin() - 1].push_back(ghost);
  const Lists<Index> asked = all_to_all(team, wanted);
  for (int rank = 0; rank < std::ssize(wanted); ++rank) {
    if (asked[rank].empty() && wanted[rank].empty()) continue;
    halo.neighbours.push_back({rank, std::ssize(asked[rank]), std::ssize(wanted[rank])});
    for (const Index row : asked[rank])
      halo.sent_rows.push_back(static_cast<std::int32_t>(row - halo.first_row));
  }
  return halo;
}

std::int32_t local_column(const Halo& halo, Index rows, Index global) {
  const Index own = global - halo.first_row;
  if (own >= 0 && own < rows) return static_cast<std::int32_t>(own);
  return static_cast<std::int32_t>(
      rows + (std::ranges::lower_bound(halo.ghosts, global) - halo.ghosts.begin()));
}

/// `entries` are in order of their rows, which are all among `rows`.
template <class Rows> GlobalRows rows_of(const std::vector<Entry>& entries, const Rows& rows) {
  GlobalRows result;
  auto next = entries.begin();
  for (const Index row : rows) {
    for (; next != entries.end() && next->row == row; ++next) {
      result.columns.push_back(next->column);
      result.values.push_back(next->value);
    }
    result.offsets.push_back(std::ssize(result.columns));
  }
  return result;
}

HostCsr localised(const GlobalRows& rows, const Halo& halo, Index own) {
  const Index cols = own + std::ssize(halo.ghosts);
  check_size("Csr", cols, "columns on one rank");
  return build_rows(std::ssize(rows.offsets) - 1, cols, [&](Index row, RowBuilder& builder) {
    for (Index entry = rows.offsets[row]; entry < rows.offsets[row + 1]; ++entry)
      builder.add(local_column(halo, own, rows.columns[entry]), rows.values[entry]);
  });
}

/// The ghosts' rows of a matrix whose columns on this rank start at `first_column`.
GlobalRows fetch_ghost_rows(Team* team, const Halo& halo, const HostCsr& mine, Index first_column) {
  Lists<Entry> sent(halo.starts.size() - 1);
  auto row = halo.sent_rows.begin();
  for (const Neighbour& neighbour : halo.neighbours)
    for (const auto last = row + neighbour.sent; row != last; ++row)
      for (const std::int32_t entry : mine.entries(*row))
        sent[neighbour.rank].push_back(
            {halo.first_row + *row, first_column + mine.columns[entry], mine.values[entry]});
  std::vector<Entry> received;
  for (const std::vector<Entry>& list : all_to_all(team, sent))
    received.insert(received.end(), list.begin(), list.end());
  return rows_of(received, halo.ghosts);
}

std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15U;
  return (bits ^ bits >> 29) * 0xd6e8feb86659fd93U;
}

} // namespace

std::vector<Index> starts_of(Team* team, Index rows) {
  std::vector<Index> starts = all_gather(team, std::vector{rows});
  starts.insert(starts.begin(), 0);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

Block make_block(Team* team, const std::vector<Index>& starts, const GlobalRows& rows) {
  Halo halo = make_halo(team, starts, rows.columns);
  return {localised(rows, halo, std::ssize(rows.offsets) - 1), std::move(halo)};
}

Block replicated(Team* team, const Block& block) {
  std::vector<Entry> mine;
  for (Index row = 0; row < block.rows(); ++row)
    for (const std::int32_t entry : block.matrix.entries(row))
      mine.push_back({block.global_column(row), block.global_column(block.matrix.columns[entry]),
                      block.matrix.values[entry]});
  const Index rows = block.global_rows();
  return make_block(nullptr, {0, rows},
                    rows_of(all_gather(team, mine), std::views::iota(Index{0}, rows)));
}

Block galerkin_product(Team* team, const HostCsr& restriction, const Block& block,
                       const HostCsr& prolongation) {
  const Index rows = prolongation.cols;
  const std::vector<Index> starts = starts_of(team, rows);
  if (team == nullptr) return {product_of(restriction, block.matrix, prolongation), {0, starts}};
  const GlobalRows fetched = fetch_ghost_rows(team, block.halo, prolongation, starts[team->rank()]);
  Halo halo = make_halo(team, starts, fetched.columns);
  const HostCsr extended = stacked({prolongation, localised(fetched, halo, rows)});
  return {product_of(restriction, block.matrix, extended), std::move(halo)};
}

Character character_of(Team* team, const Block& block) {
  // An entry's hash cancels its mirror image's, wherever that is.
  struct Tally {
    std::uint64_t asymmetry = 0;
    Index positive = 0;
    Index negative = 0;
  };
  std::vector<Tally> tallies(shares_for(block.rows()));
  in_parallel(block.rows(), std::ssize(tallies), [&](Index share, Index first, Index last) {
    Tally tally;
    for (Index row = first; row < last; ++row)
      for (const std::int32_t entry : block.matrix.entries(row)) {
        const Index i = block.global_column(row);
        const Index j = block.global_column(block.matrix.columns[entry]);
        const double value = block.matrix.values[entry];
        if (i == j) {
          tally.positive += value > 0 ? 1 : 0;
          tally.negative += value < 0 ? 1 : 0;
        } else if (value != 0) {
          const std::uint64_t hash = mix(mix(mix(std::min(i, j) + 1) + std::max(i, j)) +
                                         std::bit_cast<std::uint64_t>(value));
          tally.asymmetry += i < j ? hash : -hash;
        }
      }
    tallies[share] = tally;
  });
  Tally total;
  for (const Tally& tally : all_gather(team, tallies))
    total = {total.asymmetry + tally.asymmetry, total.positive + tally.positive,
             total.negative + tally.negative};
  return {total.asymmetry == 0, std::max(total.positive, total.negative) == block.global_rows()};
}

} // namespace weft::sparse::detail
