#include "runtime/copy/copy_layout.hpp"
#include "runtime/core/messages.hpp"
#include "runtime/core/overlap.hpp"
#include "runtime/device/device_state.hpp"

#include <weft/algorithm/detail/arguments.hpp>

#include <fmt/format.h>

#include <cmath>

namespace weft::detail {
namespace {

std::string shape_of(const Argument& argument) {
  const RawView& view = argument.view;
  return view.rank == 1 ? concat(argument.name, " has ", view.shape[0], " elements")
                        : concat(argument.name, " has the shape ", braced(view.rank, view.shape));
}

bool coincide(const RawView& a, const RawView& b) {
  if (a.data != b.data || a.element_size != b.element_size || a.rank != b.rank) return false;
  for (int dim = 0; dim < a.rank; ++dim)
    if (a.shape[dim] != b.shape[dim] || (a.shape[dim] > 1 && a.strides[dim] != b.strides[dim]))
      return false;
  return true;
}

} // namespace

void check_device(const char* operation, const Stream& stream,
                  std::initializer_list<Argument> arguments) {
  const DeviceState& device = stream.state().device();
  for (const Argument& argument : arguments)
    if (const Allocation* owner = argument.view.allocation; owner && &owner->device != &device)
      throw UsageError(concat("weft: ", operation, " would run on ", device.id(), ", but ",
                              argument.name, " is on ", owner->device.id(),
                              ". Its arrays and its stream must be on one device."));
}

void check_same_shape(const char* operation, const Argument& first, const Argument& second) {
  if (!std::equal(first.view.shape, first.view.shape + first.view.rank, second.view.shape))
    throw UsageError(concat("weft: in ", operation, ", ", shape_of(first), " and ",
                            shape_of(second), ". They must be equal."));
}

void check_not_empty(const char* operation, const Argument& argument) {
  if (count_of(argument.view) == 0)
    throw UsageError(concat("weft: ", operation, " has no answer for an empty array, and ",
                            shape_of(argument), ". Check empty() first."));
}

void check_extent(const char* operation, const Argument& argument, int dim, Index wanted,
                  const Argument& other) {
  if (argument.view.shape[dim] == wanted) return;
  const char* what = argument.view.rank == 1 ? " elements" : dim == 0 ? " rows" : " columns";
  throw UsageError(concat("weft: in ", operation, ", ", shape_of(argument), ", but it must have ",
                          wanted, what, ", since ", shape_of(other), "."));
}

void check_spectrum(const char* operation, const Argument& in, const Argument& out, Index first,
                    Index last) {
  // The squares of indices up to twice this fit in 64 bits.
  constexpr Index longest = Index{1} << 30;
  const bool is_real = in.view.element_size != out.view.element_size;
  const bool ends_real = out.view.element_size < in.view.element_size;
  const Argument& signal = ends_real ? out : in;
  const Argument& spectrum = ends_real ? in : out;
  for (int dim = 0; dim < signal.view.rank; ++dim) {
    const Index length = signal.view.shape[dim];
    const Index wanted = is_real && dim == last && length > 0 ? length / 2 + 1 : length;
    if (spectrum.view.shape[dim] != wanted)
      throw UsageError(concat("weft: in ", operation, ", ", shape_of(spectrum),
                              ", but it must have ", wanted, " along dimension ", dim, ", since ",
                              shape_of(signal), "."));
    if (dim >= first && dim <= last && length > longest)
      throw UsageError(concat("weft: in ", operation, ", ", shape_of(signal),
                              ", but the longest transform has ", longest, " elements."));
  }
}

void refuse_no_indices(const char* operation) {
  throw UsageError(concat("weft: ", operation, " was given no indices, so it has no answer."));
}

void check_length(const char* operation, const Argument& output, Index count) {
  if (output.view.shape[0] != count)
    throw UsageError(concat("weft: in ", operation, ", ", shape_of(output),
                            ", but it must have an element for each of the ", count, " indices."));
}

void check_distinct(const char* operation, const Argument& output) {
  if (overlaps_itself(output.view))
    throw UsageError(concat("weft: ", operation, " cannot write to ", output.name,
                            ", whose elements overlap each other: ", shape_of(output),
                            " and the strides ", braced(output.view.rank, output.view.strides),
                            "."));
}

void check_apart(const char* operation, const Argument& output, const Argument& input,
                 InPlace in_place) {
  check_distinct(operation, output);
  if (in_place == InPlace::allowed && coincide(output.view, input.view)) return;
  if (!views_overlap(output.view, input.view)) return;
  const auto distance =
      static_cast<Index>(address_of(output.view.data) - address_of(input.view.data));
  throw UsageError(concat("weft: in ", operation, ", ", output.name, " overlaps ", input.name, ": ",
                          shape_of(output), ", ", shape_of(input), ", and they start ",
                          std::abs(distance), " bytes apart. Use separate memory",
                          in_place == InPlace::allowed ? ", or the very same view." : "."));
}

void check_axis(const char* operation, int rank, Index axis) {
  if (axis < 0 || axis >= rank)
    throw UsageError(concat("weft: ", operation, " was given Axis{", axis,
                            "}, but an array of rank ", rank, " has axes 0 to ", rank - 1, "."));
}

void check_bins(Index bins, double low, double high) {
  constexpr Index most_bins = Index{1} << 30;
  if (bins < 1 || bins > most_bins)
    throw UsageError(
        concat("weft: histogram was given ", bins, " bins, but takes from 1 to ", most_bins, "."));
  const double step = (high - low) / static_cast<double>(bins);
  if (!std::isfinite(step) || !(low + step > low) || !(high - step < high))
    throw UsageError(
        fmt::format("weft: histogram cannot make {} bins from {} to {}. The range must "
                    "be finite and rising, and wide enough to tell its bins apart.",
                    bins, low, high));
}

} // namespace weft::detail
