/// The checks and errors that the public templates leave out of line.
#include "runtime/copy/copy_layout.hpp"
#include "runtime/core/messages.hpp"
#include "runtime/memory/allocation.hpp"

#include <weft/detail/kernel.hpp>
#include <weft/detail/memory.hpp>

namespace weft::detail {

void refuse_host_access(const char* expression, const char* instead) {
  throw UsageError(concat("weft: ", expression, " works only inside a kernel, on every device. ",
                          "On the host, use ", instead, "."));
}

void refuse_index(const char* operation, const RawView& view, int dim, Index index) {
  throw UsageError(concat("weft: ", operation, " was given index ", index, " for dimension ", dim,
                          ", which is out of range: ", describe(view.allocation), " has the shape ",
                          braced(view.rank, view.shape), "."));
}

void refuse_range(const RawView& view, int dim, const Range& range) {
  const std::string given = concat("weft: slice was given Range{", range.begin, ", ", range.end,
                                   ", ", range.step, "} for dimension ", dim);
  if (range.step == 0) throw UsageError(concat(given, ", but a step cannot be 0."));
  const std::string rule = range.step > 0 ? concat("0 <= begin <= end <= ", view.shape[dim])
                                          : concat("-1 <= end <= begin < ", view.shape[dim]);
  throw UsageError(concat(given, ", which is out of range: ", describe(view.allocation),
                          " has the shape ", braced(view.rank, view.shape), ", so this step needs ",
                          rule, "."));
}

void refuse_dimension(const char* operation, int rank, Index dim) {
  throw UsageError(concat("weft: ", operation, " was given dimension ", dim,
                          ", but an array of rank ", rank, " has dimensions 0 to ", rank - 1, "."));
}

void refuse_empty_scalar(const char* operation) {
  throw UsageError(concat("weft: ", operation, " was called on an empty Scalar. Make one with a ",
                          "value, or assign it the result of a reduction."));
}

void refuse_narrow_index(const char* operation, Index begin, Index end, std::size_t bytes) {
  throw UsageError(concat("weft: ", operation, " has indices from ", begin, " to ", end - 1,
                          ", which its body's ", 8 * bytes,
                          "-bit parameter cannot hold. Make it a weft::Index."));
}

void refuse_arity(const char* operation, int extents, int parameters) {
  throw UsageError(concat("weft: ", operation, " was given ", extents,
                          " extents, but its body takes ", parameters,
                          " indices. Give it one weft::Index for each extent."));
}

Index count_steps(const char* operation, const Range& range) {
  const auto refuse = [&](std::string_view why) {
    throw UsageError(concat("weft: ", operation, " was given Range{", range.begin, ", ", range.end,
                            ", ", range.step, "}, but ", why));
  };
  if (range.step == 0) refuse("a step cannot be 0.");
  const __int128 span = __int128{range.end} - range.begin;
  if (span == 0 || (span > 0) != (range.step > 0)) return 0;
  const __int128 count = (span - (span > 0 ? 1 : -1)) / range.step + 1;
  if (count > std::numeric_limits<Index>::max() || range.begin == std::numeric_limits<Index>::max())
    refuse("its count and its indices must be below 2^63 - 1.");
  return static_cast<Index>(count);
}

void check_reshape(const RawView& view, int rank, const Index* shape) {
  const auto refuse = [&](std::string_view why) {
    throw UsageError(concat("weft: reshaped cannot turn ", describe(view.allocation), " of shape ",
                            braced(view.rank, view.shape), " into ", braced(rank, shape), ": ",
                            why));
  };
  Index count = 1;
  bool overflows = false;
  bool empty = false;
  for (int dim = 0; dim < rank; ++dim) {
    if (shape[dim] < 0) refuse("an extent cannot be negative.");
    empty = empty || shape[dim] == 0;
    overflows = __builtin_mul_overflow(count, shape[dim], &count) || overflows;
  }
  if ((overflows && !empty) || count != count_of(view))
    refuse(concat("the new shape must also have ", count_of(view), " elements."));
  if (!empty && !is_row_major(view))
    refuse("it is not contiguous in row-major order. Copy it first, with to(device).");
}

Index count_indices(const char* operation, int rank, const Index* begin, const Index* end) {
  Index count = 1;
  bool overflows = false;
  for (int dim = 0; dim < rank; ++dim) {
    if (end[dim] <= begin[dim]) return 0;
    Index extent = 0;
    overflows = __builtin_sub_overflow(end[dim], begin[dim], &extent) ||
                __builtin_mul_overflow(count, extent, &count) || overflows;
  }
  if (overflows)
    throw UsageError(concat("weft: ", operation, " was given the box from ", braced(rank, begin),
                            " to ", braced(rank, end),
                            ", which has more than 2^63 - 1 indices: their count overflows."));
  return count;
}

} // namespace weft::detail
