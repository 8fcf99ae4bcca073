#pragma once

#include <weft/detail/slice.hpp>

#include <compare>
#include <iterator>

namespace weft::detail {

/// Goes through a view's elements in row-major order. It holds no reference to the memory, and
/// outlives the handle that made it. One that is not `OnHost` is for kernels.
template <class T, int N, bool OnHost> class ElementIterator {
public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using difference_type = Index;
  using pointer = T*;
  using reference = T&;

  ElementIterator() = default;
  ElementIterator(const View<T, N>& view, Index place)
      : data_(view.data), shape_(view.shape), strides_(view.strides), place_(place) {}

  T& operator*() const {
    if (!OnHost && !in_kernel())
      refuse_host_access("iterating over an Array", "map() or to_host()");
    return element(std::make_integer_sequence<int, N>{});
  }
  T* operator->() const { return __builtin_addressof(**this); }
  T& operator[](Index count) const { return *(*this + count); }

  ElementIterator& operator+=(Index count) {
    place_ += count;
    return *this;
  }
  ElementIterator& operator-=(Index count) { return *this += -count; }
  ElementIterator& operator++() { return *this += 1; }
  ElementIterator& operator--() { return *this -= 1; }
  ElementIterator operator++(int) { return ++*this - 1; }
  ElementIterator operator--(int) { return --*this + 1; }

  friend ElementIterator operator+(ElementIterator it, Index count) { return it += count; }
  friend ElementIterator operator+(Index count, ElementIterator it) { return it += count; }
  friend ElementIterator operator-(ElementIterator it, Index count) { return it -= count; }
  friend Index operator-(const ElementIterator& a, const ElementIterator& b) {
    return a.place_ - b.place_;
  }
  friend bool operator==(const ElementIterator& a, const ElementIterator& b) {
    return a.place_ == b.place_;
  }
  friend std::strong_ordering operator<=>(const ElementIterator& a, const ElementIterator& b) {
    return a.place_ <=> b.place_;
  }

private:
  template <int... Dim> T& element(std::integer_sequence<int, Dim...> /*dims*/) const {
    const Shape<N> where = position_at<N>({}, shape_, place_);
    if constexpr (OnHost) return data_[((where[Dim] * strides_[Dim]) + ...)];
    void* address = const_cast<value_type*>(data_);
    ((address = weft_step(address, where[Dim], shape_[Dim], strides_[Dim], sizeof(T))), ...);
    return *static_cast<T*>(address);
  }

  T* data_ = nullptr;
  Shape<N> shape_;
  Shape<N> strides_;
  Index place_ = 0;
};

} // namespace weft::detail
