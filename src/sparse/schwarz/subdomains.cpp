#include "sparse/schwarz/subdomains.hpp"

#include <cmath>
#include <numeric>

namespace weft::sparse::detail {
namespace {

/// One thread's work, a subdomain at a time.
class Cutter {
public:
  Cutter(const HostCsr& matrix, const SchwarzOptions& options, bool keeps_definite)
      : matrix_(matrix), options_(options), keeps_definite_(keeps_definite),
        local_of_(matrix.cols, -1) {}

  void add(const std::vector<std::int32_t>& own, Subdomains& to) {
    choose_rows(own);
    extract();
    is_own_.assign(rows_.size(), 0);
    for (const std::int32_t row : own) is_own_[local_of_[row]] = 1;
    for (const std::int32_t row : rows_) local_of_[row] = -1;
    if (local_.rows() <= options_.exact_rows) return emit_whole(to.small);
    factor();
    emit_in_levels(to.large);
  }

private:
  /// Without the limit, one dense row would make every subdomain the whole matrix.
  void choose_rows(const std::vector<std::int32_t>& own) {
    const Index limit = 8 * std::ssize(own) + 256;
    rows_ = own;
    for (const std::int32_t row : own) local_of_[row] = 0;
    for (Index layer = 0, next = 0; layer < options_.overlap; ++layer)
      for (const Index last = std::ssize(rows_); next < last; ++next)
        for (const std::int32_t entry : matrix_.entries(rows_[next])) {
          const std::int32_t row = matrix_.columns[entry];
          if (row >= matrix_.rows() || std::ssize(rows_) >= limit) break;
          if (local_of_[row] >= 0 || matrix_.length(row) > limit) continue;
          local_of_[row] = 0;
          rows_.push_back(row);
        }
    std::ranges::sort(rows_);
    for (std::int32_t local = 0; const std::int32_t row : rows_) local_of_[row] = local++;
  }

  /// Every row gets a diagonal entry.
  void extract() {
    local_.offsets.resize(1);
    local_.columns.clear();
    local_.values.clear();
    diagonals_.clear();
    for (std::int32_t local = 0; const std::int32_t row : rows_) {
      std::int32_t entry = matrix_.offsets[row];
      const std::int32_t last = matrix_.offsets[row + 1];
      const auto take_below = [&](Index end) {
        for (; entry < last && matrix_.columns[entry] < end; ++entry)
          if (const std::int32_t column = local_of_[matrix_.columns[entry]]; column >= 0)
            local_.add(column, matrix_.values[entry]);
      };
      take_below(row);
      diagonals_.push_back(static_cast<std::int32_t>(local_.nnz()));
      const bool has_diagonal = entry < last && matrix_.columns[entry] == row;
      local_.add(local++, has_diagonal ? matrix_.values[entry++] : 0);
      take_below(matrix_.rows());
      local_.end_row();
    }
  }

  /// ILU(0), in place, with each pivot's inverse on the diagonal.
  void factor() {
    Bulk<double>& values = local_.values;
    entry_of_.assign(rows_.size(), -1);
    for (Index row = 0; row < local_.rows(); ++row) {
      const double diagonal = values[diagonals_[row]];
      double size = 0;
      for (const std::int32_t entry : local_.entries(row)) {
        entry_of_[local_.columns[entry]] = entry;
        size = std::max(size, std::abs(values[entry]));
      }
      for (std::int32_t entry = local_.offsets[row]; entry < diagonals_[row]; ++entry) {
        const std::int32_t above = local_.columns[entry];
        const double factor = values[entry] *= values[diagonals_[above]];
        for (std::int32_t at = diagonals_[above] + 1; at < local_.offsets[above + 1]; ++at)
          if (const std::int32_t mine = entry_of_[local_.columns[at]]; mine >= 0)
            values[mine] -= factor * values[at];
      }
      double& pivot = values[diagonals_[row]];
      const bool has_turned = keeps_definite_ && (pivot < 0) != (diagonal < 0);
      if (has_turned || !(std::abs(pivot) > 1e-12 * size))
        pivot = std::copysign(size > 0 ? size : 1, diagonal);
      pivot = 1 / pivot;
      for (const std::int32_t entry : local_.entries(row)) entry_of_[local_.columns[entry]] = -1;
    }
  }

  void emit_whole(Batch& batch) const {
    batch.rows.insert(batch.rows.end(), rows_.begin(), rows_.end());
    batch.is_own.insert(batch.is_own.end(), is_own_.begin(), is_own_.end());
    for (Index row = 0; row < local_.rows(); ++row) {
      for (const std::int32_t entry : local_.entries(row))
        batch.lower.add(batch.places() + local_.columns[entry], local_.values[entry]);
      batch.lower.end_row();
    }
    batch.starts.push_back(static_cast<std::int32_t>(batch.rows.size()));
  }

  /// An entry on either side of the diagonal parts two rows, so one order serves both triangles.
  void emit_in_levels(Batch& batch) const {
    std::vector<std::int32_t> levels(rows_.size());
    for (Index row = 0; row < local_.rows(); ++row)
      for (const std::int32_t entry : local_.entries(row))
        if (const Index other = local_.columns[entry]; other != row) {
          std::int32_t& later = levels[std::max(row, other)];
          later = std::max(later, levels[std::min(row, other)] + 1);
        }
    std::vector<std::int32_t> next(std::ranges::max(levels) + 2);
    for (const std::int32_t level : levels) ++next[level + 1];
    next[0] = batch.starts.back();
    std::partial_sum(next.begin(), next.end(), next.begin());
    batch.level_starts.insert(batch.level_starts.end(), next.begin() + 1, next.end());
    batch.first_levels.push_back(static_cast<std::int32_t>(batch.level_starts.size() - 1));

    std::vector<std::int32_t> places(rows_.size());
    std::vector<std::int32_t> order(rows_.size());
    for (std::int32_t row = 0; row < local_.rows(); ++row) {
      places[row] = next[levels[row]]++;
      order[places[row] - batch.places()] = row;
    }
    for (const std::int32_t row : order) {
      for (const std::int32_t entry : local_.entries(row))
        if (entry != diagonals_[row])
          (entry < diagonals_[row] ? batch.lower : batch.upper)
              .add(places[local_.columns[entry]], local_.values[entry]);
      batch.lower.end_row();
      batch.upper.end_row();
      batch.inverse_pivots.push_back(local_.values[diagonals_[row]]);
      batch.rows.push_back(rows_[row]);
      batch.is_own.push_back(is_own_[row]);
    }
    batch.starts.push_back(static_cast<std::int32_t>(batch.rows.size()));
  }

  const HostCsr& matrix_;
  const SchwarzOptions& options_;
  bool keeps_definite_;
  std::vector<std::int32_t> local_of_;
  std::vector<std::int32_t> rows_, diagonals_, entry_of_;
  std::vector<std::uint8_t> is_own_;
  HostCsr local_;
};

template <class List> void extend(List& list, const List& more) {
  list.insert(list.end(), more.begin(), more.end());
}

void extend_starts(std::vector<std::int32_t>& starts, const std::vector<std::int32_t>& more) {
  const std::int32_t end = starts.back();
  for (const std::int32_t start : more | std::views::drop(1)) starts.push_back(end + start);
}

/// Room that is never touched costs nothing, and growing would copy.
void reserve(Batch& batch, Index entries) {
  for (HostCsr* triangle : {&batch.lower, &batch.upper}) {
    triangle->columns.reserve(entries);
    triangle->values.reserve(entries);
  }
}

Batch joined(std::vector<Subdomains>& shares, Batch Subdomains::* kind) {
  Batch whole;
  std::vector<HostCsr> lowers, uppers;
  std::vector<std::int32_t> shifts;
  for (Subdomains& share : shares) {
    Batch& more = share.*kind;
    check_size("Solver", whole.places() + more.places(), "rows in its subdomains");
    shifts.push_back(whole.starts.back());
    lowers.push_back(std::move(more.lower));
    uppers.push_back(std::move(more.upper));
    extend(whole.rows, more.rows);
    extend(whole.is_own, more.is_own);
    extend(whole.inverse_pivots, more.inverse_pivots);
    extend_starts(whole.starts, more.starts);
    extend_starts(whole.first_levels, more.first_levels);
    extend_starts(whole.level_starts, more.level_starts);
  }
  whole.lower = stacked(std::move(lowers), shifts);
  whole.upper = stacked(std::move(uppers), shifts);
  return whole;
}

} // namespace

Subdomains make_subdomains(const HostCsr& matrix, const RowLists& parts,
                           const SchwarzOptions& options, bool keeps_definite) {
  std::vector<Subdomains> shares(shares_for(matrix.rows()));
  in_parallel(std::ssize(parts), std::ssize(shares), [&](Index share, Index first, Index last) {
    Cutter cutter(matrix, options, keeps_definite);
    Subdomains mine;
    reserve(mine.large, matrix.nnz() / std::ssize(shares));
    for (Index part = first; part < last; ++part) cutter.add(parts[part], mine);
    shares[share] = std::move(mine);
  });
  return {joined(shares, &Subdomains::large), joined(shares, &Subdomains::small)};
}

} // namespace weft::sparse::detail
