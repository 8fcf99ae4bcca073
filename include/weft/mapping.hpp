#pragma once

#include <weft/detail/element_iterator.hpp>
#include <weft/detail/memory.hpp>
#include <weft/detail/slice.hpp>

#include <type_traits>
#include <utility>

namespace weft {

/// Host access to an array's elements for a scope, from `Array::map`. Changes reach the array by
/// the time the mapping is destroyed. Until then, queue no work that touches those elements.
template <class T, int N> class Mapping {
public:
  explicit Mapping(const detail::View<T, N>& view) : view_(view) {
    const detail::OpenMapping open =
        detail::open_mapping(view.raw(), alignof(T), !std::is_const_v<T>);
    view_.data = static_cast<T*>(open.data);
    for (int dim = 0; dim < N; ++dim) view_.strides[dim] = open.strides[dim];
    state_ = open.state;
  }
  Mapping(Mapping&& other) noexcept
      : view_(other.view_), state_(std::exchange(other.state_, nullptr)) {}
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  Mapping& operator=(Mapping&&) = delete;
  ~Mapping() { detail::close_mapping(state_); }

  /// Throws `UsageError` for an index out of range.
  template <detail::Integer... I>
    requires(sizeof...(I) == N)
  T& operator()(I... indices) const {
    return *static_cast<T*>(detail::element_at("map", view_, Shape<N>{indices...}).data);
  }

  template <detail::Integer I>
    requires(N == 1)
  T& operator[](I index) const {
    return (*this)(index);
  }

  /// In row-major order.
  detail::ElementIterator<T, N, true> begin() const { return {view_, 0}; }
  detail::ElementIterator<T, N, true> end() const { return {view_, size()}; }

  Index size() const { return view_.shape.count(); }
  const Shape<N>& shape() const { return view_.shape; }
  /// The strides of `data()`, which need not be the array's.
  const Shape<N>& strides() const { return view_.strides; }
  T* data() const { return view_.data; }

private:
  detail::View<T, N> view_;
  detail::MappingState* state_ = nullptr;
};

} // namespace weft
