/// Matrices in compressed sparse rows, and their product with a vector.
#pragma once

#include <weft/array.hpp>
#include <weft/error.hpp>

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <type_traits>

namespace weft::sparse {

/// The most rows, columns or entries that one `Csr` can have.
inline constexpr Index max_size = (Index{1} << 31) - 4096;

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

template <Real T> struct Triplet {
  Index row;
  Index column;
  T value;
};

namespace detail {

struct Pattern;

/// An array of 32-bit or 64-bit integers, as their words.
struct Indices {
  template <std::integral I>
    requires(sizeof(I) == 4 || sizeof(I) == 8)
  Indices(const Array<I>& array) : words(array.template reinterpreted<const std::int32_t>()) {}

  Array<const std::int32_t, 2> words;
};

} // namespace detail

/// A cheap, copyable handle to a sparse matrix on one device. Making one waits.
template <Real T> class Csr {
public:
  using value_type = T;

  /// A matrix with no rows or columns.
  Csr() = default;

  /// Shares the three arrays. Row `i` has the entries from `offsets[i]` up to `offsets[i + 1]`, in
  /// any order, and entries in the same place add up. Offsets and columns are integers of 32 or 64
  /// bits, and must not change afterwards. The values may.
  Csr(const detail::Indices& offsets, const detail::Indices& columns, const Array<const T>& values,
      Index cols);

  /// The triplets may come in any order. Those in the same place become one entry, their sum.
  static Csr from_triplets(Index rows, Index cols, std::span<const Triplet<T>> triplets,
                           Device device = default_device());
  static Csr from_triplets(Index rows, Index cols, std::initializer_list<Triplet<T>> triplets,
                           Device device = default_device()) {
    return from_triplets(rows, cols, std::span(triplets.begin(), triplets.size()), device);
  }

  Index rows() const;
  Index cols() const;
  /// The entries that are stored, whatever their values.
  Index nnz() const { return values_.size(); }
  Device device() const;

  /// Of an array of 64-bit integers, these view the low halves.
  Array<const std::int32_t> offsets() const;
  Array<const std::int32_t> columns() const;
  Array<const T> values() const { return values_; }

  Csr(std::shared_ptr<const detail::Pattern> pattern, const Array<const T>& values)
      : pattern_(std::move(pattern)), values_(values) {}
  const detail::Pattern* pattern() const { return pattern_.get(); }

private:
  std::shared_ptr<const detail::Pattern> pattern_;
  Array<const T> values_;
};

/// Queues `y = a x`. The vectors may have any strides, and may overlap. One device gives the same
/// bits on every run.
template <Real T>
void multiply(const Stream& stream, const Csr<T>& a, const std::type_identity_t<Array<const T>>& x,
              const Array<T>& y);

template <Real T>
void multiply(const Csr<T>& a, const std::type_identity_t<Array<const T>>& x, const Array<T>& y) {
  sparse::multiply(default_stream(a.device()), a, x, y);
}

} // namespace weft::sparse
