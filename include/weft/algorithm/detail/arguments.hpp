/// Checks of an algorithm's arguments. Each throws a `UsageError` that gives the numbers.
#pragma once

#include <weft/array.hpp>

#include <initializer_list>

namespace weft::detail {

/// An array, and what the manual calls it.
struct Argument {
  template <class T, int N>
  Argument(const char* called, const Array<T, N>& array) : name(called), view(array.view().raw()) {}

  const char* name;
  RawView view;
};

/// That all the arrays are on the stream's device.
void check_device(const char* operation, const Stream& stream,
                  std::initializer_list<Argument> arguments);
void check_same_shape(const char* operation, const Argument& first, const Argument& second);
void check_not_empty(const char* operation, const Argument& argument);
[[noreturn]] void refuse_no_indices(const char* operation);
/// That `output` has an element for each of `count` indices.
void check_length(const char* operation, const Argument& output, Index count);

/// That `argument` has the extent `wanted` in dimension `dim`, to suit `other`.
void check_extent(const char* operation, const Argument& argument, int dim, Index wanted,
                  const Argument& other);

enum class InPlace : bool { refused, allowed };

/// That no two of `output`'s elements share a byte with each other or with an element of `input`.
/// In place, each may be the very element of `input` that has its index.
void check_apart(const char* operation, const Argument& output, const Argument& input,
                 InPlace in_place = InPlace::refused);
void check_distinct(const char* operation, const Argument& output);

void check_axis(const char* operation, int rank, Index axis);
/// That one of them has the shape of the other's transform along the dimensions from `first` to
/// `last`. The one with smaller elements is real, and the other is halved along `last`.
void check_spectrum(const char* operation, const Argument& in, const Argument& out, Index first,
                    Index last);
void check_bins(Index bins, double low, double high);

/// Whether algorithms should use group kernels, rather than give each thread a part.
inline bool uses_groups(const Stream& stream) { return stream.device().info().prefers_groups; }

} // namespace weft::detail
