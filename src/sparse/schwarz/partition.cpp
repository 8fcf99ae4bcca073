/// METIS's time grows with the graph that it is given, so it gets clusters of rows.
#include "sparse/schwarz/partition.hpp"

#include <metis.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <mutex>
#include <numeric>

namespace weft::sparse::detail {
namespace {

constexpr Index clusters_per_part = 24;

/// Grows each cluster breadth first, from a row that has none yet.
RowLists clusters_of(const HostCsr& matrix, Index size, std::vector<std::int32_t>& cluster_of) {
  RowLists clusters;
  cluster_of.assign(matrix.rows(), -1);
  std::vector<std::int32_t> members;
  for (std::int32_t seed = 0; seed < matrix.rows(); ++seed) {
    if (cluster_of[seed] >= 0) continue;
    const auto number = static_cast<std::int32_t>(clusters.size());
    std::int32_t beside = number - 1;
    members.assign(1, seed);
    cluster_of[seed] = number;
    for (std::size_t next = 0; next < members.size() && std::ssize(members) < size; ++next)
      for (const std::int32_t entry : matrix.entries(members[next])) {
        const std::int32_t row = matrix.columns[entry];
        if (row >= matrix.rows() || std::ssize(members) == size) break;
        if (cluster_of[row] < 0) {
          cluster_of[row] = number;
          members.push_back(row);
        } else if (cluster_of[row] != number) {
          beside = cluster_of[row];
        }
      }
    // A scrap joins a neighbour, or failing that the last cluster.
    const auto has_room = [&](std::int32_t other) {
      return other >= 0 && std::ssize(clusters[other]) < 2 * size;
    };
    if (!has_room(beside)) beside = number - 1;
    if (3 * std::ssize(members) > size || !has_room(beside)) {
      clusters.push_back(members);
      continue;
    }
    for (const std::int32_t row : members) cluster_of[row] = beside;
    clusters[beside].insert(clusters[beside].end(), members.begin(), members.end());
  }
  return clusters;
}

/// Symmetric, with no loops, as METIS needs. An edge's weight counts the entries that it stands
/// for.
HostCsr graph_of(const HostCsr& matrix, const RowLists& clusters,
                 const std::vector<std::int32_t>& cluster_of) {
  const Index count = std::ssize(clusters);
  const HostCsr out = build_rows(count, count, [&](Index cluster, RowBuilder& builder) {
    for (const std::int32_t row : clusters[cluster])
      for (const std::int32_t entry : matrix.entries(row))
        if (const Index other = matrix.columns[entry];
            other < matrix.rows() && cluster_of[other] != cluster)
          builder.add(cluster_of[other], 1);
  });
  const HostCsr in = transposed(out);
  return build_rows(count, count, [&](Index cluster, RowBuilder& builder) {
    for (const HostCsr* half : {&out, &in})
      for (const std::int32_t entry : half->entries(cluster))
        builder.add(half->columns[entry], half->values[entry] / 2);
  });
}

/// METIS seeds and draws from the C library's `rand`, which belongs to the program.
class BorrowedRandomness {
public:
  BorrowedRandomness() : theirs_(initstate(1, state_.data(), state_.size())) {}
  BorrowedRandomness(const BorrowedRandomness&) = delete;
  BorrowedRandomness& operator=(const BorrowedRandomness&) = delete;
  ~BorrowedRandomness() { setstate(theirs_); }

private:
  static inline std::mutex mutex;
  std::scoped_lock<std::mutex> lock_{mutex};
  alignas(8) std::array<char, 128> state_{};
  char* theirs_;
};

/// Asks METIS for one cut at a time. Asked for many parts, it may print, or leave some empty.
class Bisector {
public:
  Bisector(const HostCsr& graph, const RowLists& clusters, Index part_rows)
      : graph_(graph), clusters_(clusters), part_rows_(part_rows), place_(graph.rows(), -1) {}

  void divide(std::span<std::int32_t> vertices, RowLists& parts) {
    Index rows = 0;
    for (const std::int32_t vertex : vertices) rows += std::ssize(clusters_[vertex]);
    const Index wanted = (rows + part_rows_ / 2) / part_rows_;
    if (wanted > 1 && vertices.size() > 1) {
      const Index first = wanted / 2;
      const std::size_t cut = bisect(vertices, static_cast<real_t>(first) / wanted);
      divide(vertices.first(cut), parts);
      return divide(vertices.subspan(cut), parts);
    }
    std::vector<std::int32_t>& part = parts.emplace_back();
    for (const std::int32_t vertex : vertices)
      part.insert(part.end(), clusters_[vertex].begin(), clusters_[vertex].end());
  }

private:
  /// Moves one side to the front, and returns its size.
  std::size_t bisect(std::span<std::int32_t> vertices, real_t share) {
    for (idx_t next = 0; const std::int32_t vertex : vertices) place_[vertex] = next++;
    std::vector<idx_t> offsets{0}, neighbours, edge_weights, weights;
    for (const std::int32_t vertex : vertices) {
      for (const std::int32_t entry : graph_.entries(vertex))
        if (const idx_t other = place_[graph_.columns[entry]]; other >= 0) {
          neighbours.push_back(other);
          edge_weights.push_back(static_cast<idx_t>(std::ceil(graph_.values[entry])));
        }
      offsets.push_back(static_cast<idx_t>(neighbours.size()));
      weights.push_back(static_cast<idx_t>(clusters_[vertex].size()));
    }

    std::vector<idx_t> sides(vertices.size());
    if (!neighbours.empty()) {
      auto count = static_cast<idx_t>(vertices.size());
      idx_t constraints = 1;
      idx_t two = 2;
      idx_t cut = 0;
      std::array<real_t, 2> shares{share, 1 - share};
      real_t tolerance = 1.05F;
      if (METIS_PartGraphRecursive(&count, &constraints, offsets.data(), neighbours.data(),
                                   weights.data(), nullptr, edge_weights.data(), &two,
                                   shares.data(), &tolerance, nullptr, &cut,
                                   sides.data()) != METIS_OK)
        throw OutOfMemory(concat("weft: METIS could not divide a graph of ", count, " vertices."));
    }
    const auto second = std::ranges::partition(
        vertices, [&](std::int32_t vertex) { return sides[place_[vertex]] == 0; });
    for (const std::int32_t vertex : vertices) place_[vertex] = -1;
    const std::size_t cut = vertices.size() - second.size();
    return cut == 0 || second.empty() ? vertices.size() / 2 : cut;
  }

  const HostCsr& graph_;
  const RowLists& clusters_;
  Index part_rows_;
  std::vector<idx_t> place_;
};

} // namespace

RowLists partition(const HostCsr& matrix, Index part_rows) {
  RowLists parts;
  if (matrix.rows() == 0) return parts;
  std::vector<std::int32_t> cluster_of;
  const RowLists clusters =
      clusters_of(matrix, std::max<Index>(part_rows / clusters_per_part, 1), cluster_of);
  const HostCsr graph = graph_of(matrix, clusters, cluster_of);
  std::vector<std::int32_t> vertices(clusters.size());
  std::iota(vertices.begin(), vertices.end(), 0);
  const BorrowedRandomness randomness;
  Bisector(graph, clusters, part_rows).divide(vertices, parts);
  return parts;
}

} // namespace weft::sparse::detail
