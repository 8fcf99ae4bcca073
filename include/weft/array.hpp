#pragma once

#include <weft/detail/bits.hpp>
#include <weft/detail/intrinsics.hpp>
#include <weft/detail/memory.hpp>
#include <weft/detail/slice.hpp>
#include <weft/mapping.hpp>

#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace weft {

enum class Layout {
  row_major,   ///< The last index is contiguous.
  column_major ///< The first index is contiguous.
};

struct ArrayOptions {
  Memory memory = Memory::device;
  Layout layout = Layout::row_major;
};

/// A handle to `N`-dimensional memory on one device.
///
/// Copies share the memory, which lives until the last handle is gone and the work that uses it is
/// done. A const handle can still write: `Array<const T>` is the one that cannot. Kernels may use
/// indexing, iterators, the shape and strides, `data`, `box`, `slice` and `transposed`.
template <class T, int N = 1> class Array {
  // Fixed-size Eigen types copy as bytes but don't say so, so the copy constructor goes unchecked.
  static_assert(std::is_trivially_destructible_v<T>,
                "an Array's elements must be trivial to copy-construct and destroy");

public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  static constexpr int rank = N;

  /// An empty array.
  Array() = default;
  // Every closure copies its arrays. Calls build much faster than that code inlined.
  [[gnu::noinline]] Array(const Array&) = default;
  Array& operator=(const Array&) = default;
  [[gnu::noinline]] ~Array() = default;

  /// An array of zero bytes.
  explicit Array(const Shape<N>& shape, Device device = default_device(), ArrayOptions options = {})
      : Array(uninitialized(shape, device, options)) {
    detail::fill(nullptr, view_.raw(), nullptr);
  }

  /// An array of copies of `value`.
  Array(const Shape<N>& shape, const value_type& value, Device device = default_device(),
        ArrayOptions options = {})
      : Array(uninitialized(shape, device, options)) {
    detail::fill(nullptr, view_.raw(), std::addressof(value));
  }

  template <class U>
    requires(std::is_const_v<T> && std::same_as<U, value_type>)
  Array(const Array<U, N>& other)
      : view_{other.view().data, other.view().owner, other.view().shape, other.view().strides} {}

  static Array uninitialized(const Shape<N>& shape, Device device = default_device(),
                             ArrayOptions options = {}) {
    return uninitialized(default_stream(device), shape, options);
  }

  /// May reuse memory that earlier work on `stream` is finishing with.
  static Array uninitialized(const Stream& stream, const Shape<N>& shape,
                             ArrayOptions options = {}) {
    const detail::Storage storage =
        detail::allocate(stream, detail::element_type<T>, N, shape.begin(), options.memory);
    const Shape<N> strides =
        options.layout == Layout::row_major
            ? detail::row_major_strides(shape)
            : detail::reversed(detail::row_major_strides(detail::reversed(shape)));
    return Array(detail::View<T, N>{static_cast<T*>(storage.data), storage.owner, shape, strides});
  }

  /// A view of memory on `device` that someone else owns, and must keep until its work is done.
  static Array borrow(T* pointer, const Shape<N>& shape, const Shape<N>& strides,
                      Device device = default_device()) {
    detail::View<T, N> view{pointer, {}, shape, strides};
    view.owner = detail::borrow(device, view.raw(), alignof(T));
    return Array(view);
  }

  static Array borrow(T* pointer, const Shape<N>& shape, Device device = default_device()) {
    return borrow(pointer, shape, detail::row_major_strides(shape), device);
  }

  /// An element, inside a kernel. On the host, use `get`, `set` or `map`.
  template <detail::Integer... I>
    requires(sizeof...(I) == N)
  T& operator()(I... indices) const {
    if (!in_kernel()) detail::refuse_host_access("indexing an Array", "get(), set() or map()");
    return element(std::make_integer_sequence<int, N>{}, static_cast<Index>(indices)...);
  }

  /// The same by position, for code that serves every rank.
  T& operator()(const Shape<N>& position) const {
    return at(position, std::make_integer_sequence<int, N>{});
  }

  template <detail::Integer I>
    requires(N == 1)
  T& operator[](I index) const {
    return (*this)(index);
  }

  /// In row-major order, inside a kernel. On the host, use those of `map`.
  detail::ElementIterator<T, N, false> begin() const { return {view_, 0}; }
  detail::ElementIterator<T, N, false> end() const { return {view_, size()}; }

  Index size() const { return view_.shape.count(); }
  bool empty() const { return size() == 0; }
  Shape<N> shape() const { return view_.shape; }
  Index shape(Index dim) const { return view_.shape[checked_dimension("shape", dim)]; }
  /// Strides count elements.
  Shape<N> strides() const { return view_.strides; }
  Index stride(Index dim) const { return view_.strides[checked_dimension("stride", dim)]; }
  Box<N> box() const { return {{}, view_.shape}; }
  /// The first element's address on the device. Weft does not order what others do with it.
  T* data() const { return view_.data; }
  Device device() const { return detail::device_of(view_.owner.get()); }

  /// Whether the elements lie side by side in row-major order.
  bool is_contiguous() const {
    const Shape<N> dense = detail::row_major_strides(view_.shape);
    for (int dim = 0; dim < N; ++dim)
      if (view_.shape[dim] != 1 && view_.strides[dim] != dense[dim]) return empty();
    return true;
  }

  /// A view with, for each dimension, `weft::all`, a `Range`, or an index that removes it.
  template <detail::Slicer... S>
    requires(sizeof...(S) == N && detail::sliced_rank<S...> >= 1)
  Array<T, detail::sliced_rank<S...>> slice(const S&... slicers) const {
    return Array<T, detail::sliced_rank<S...>>(detail::slice(view_, slicers...));
  }

  /// A view with the dimensions in reverse order.
  Array transposed() const {
    return Array(detail::View<T, N>{view_.data, view_.owner, detail::reversed(view_.shape),
                                    detail::reversed(view_.strides)});
  }

  /// A view of a contiguous array under another shape of the same size.
  template <int M> Array<T, M> reshaped(const Shape<M>& shape) const {
    detail::check_reshape(view_.raw(), M, shape.begin());
    return Array<T, M>(
        detail::View<T, M>{view_.data, view_.owner, shape, detail::row_major_strides(shape)});
  }

  /// A view of each element as the `U`s that its bytes make, along one more dimension: a complex
  /// number's two parts, or anything's bytes.
  template <class U>
    requires(sizeof(T) % sizeof(U) == 0 && alignof(U) <= alignof(T) &&
             (std::is_const_v<U> || !std::is_const_v<T>))
  Array<U, N + 1> reinterpreted() const {
    constexpr Index parts = sizeof(T) / sizeof(U); // NOLINT(bugprone-sizeof-expression)
    detail::View<U, N + 1> view{reinterpret_cast<U*>(view_.data), view_.owner, {}, {}};
    for (int dim = 0; dim < N; ++dim) {
      view.shape[dim] = view_.shape[dim];
      view.strides[dim] = view_.strides[dim] * parts;
    }
    view.shape[N] = parts;
    view.strides[N] = 1;
    return Array<U, N + 1>(view);
  }

  /// A row-major copy on `target`, which may be this array's own device.
  Array<value_type, N> to(Device target) const { return to(default_stream(target), target); }

  Array<value_type, N> to(const Stream& stream, Device target) const {
    auto result = Array<value_type, N>::uninitialized(view_.shape, target);
    detail::copy(&stream, view_.raw(), result.view().raw());
    return result;
  }

  /// A new array that keeps the elements whose indices it still has. The others are zero.
  Array<value_type, N> resized(const Shape<N>& shape) const {
    return resized(default_stream(device()), shape);
  }

  Array<value_type, N> resized(const Stream& stream, const Shape<N>& shape) const {
    auto result = Array<value_type, N>::uninitialized(stream, shape);
    detail::View<T, N> from = view_;
    detail::View<value_type, N> to = result.view();
    for (int dim = 0; dim < N; ++dim)
      from.shape[dim] = to.shape[dim] = shape[dim] < from.shape[dim] ? shape[dim] : from.shape[dim];
    if (to.shape != shape) detail::fill(&stream, result.view().raw(), nullptr);
    detail::copy(&stream, from.raw(), to.raw());
    return result;
  }

  /// Gives the memory a name for messages, and returns this handle.
  Array named(std::string_view name) const {
    detail::set_name(view_.owner.get(), name);
    return *this;
  }

  /// Waits, and returns the elements in row-major order.
  std::vector<value_type> to_host() const {
    const auto count = static_cast<std::size_t>(size());
    if constexpr (std::is_default_constructible_v<value_type> && !std::same_as<value_type, bool>) {
      std::vector<value_type> host(count);
      detail::read("to_host", nullptr, view_.raw(), host.data(), size());
      return host;
    } else {
      std::vector<detail::Bits<value_type>> staged(count);
      detail::read("to_host", nullptr, view_.raw(), staged.data(), size());
      const auto* first = reinterpret_cast<const value_type*>(staged.data());
      return std::vector<value_type>(first, first + count);
    }
  }

  /// Waits, and returns one element.
  template <detail::Integer... I>
    requires(sizeof...(I) == N)
  value_type get(I... indices) const {
    return get(Shape<N>{indices...});
  }

  value_type get(const Shape<N>& position) const {
    detail::Bits<value_type> value;
    detail::read("get", nullptr, detail::element_at("get", view_, position), &value, 1);
    return *value;
  }

  /// Queues a write of one element: `set(i, j, value)`.
  template <class... Arguments>
    requires(sizeof...(Arguments) == N + 1 && !std::is_const_v<T>)
  void set(const Arguments&... indices_then_value) const {
    set_element(nullptr, Shape<N>{}, indices_then_value...);
  }

  template <class... Arguments>
    requires(sizeof...(Arguments) == N + 1 && !std::is_const_v<T>)
  void set(const Stream& stream, const Arguments&... indices_then_value) const {
    set_element(&stream, Shape<N>{}, indices_then_value...);
  }

  /// Waits, and gives the host the elements for a scope. Copies only where it must.
  [[nodiscard]] Mapping<T, N> map() const { return Mapping<T, N>(view_); }

  explicit Array(const detail::View<T, N>& view) : view_(view) {}
  const detail::View<T, N>& view() const { return view_; }

private:
  template <int... Dim, class... I>
  T& element(std::integer_sequence<int, Dim...> /*dims*/, I... indices) const {
    void* address = const_cast<value_type*>(view_.data);
    ((address = weft_step(address, indices, view_.shape[Dim], view_.strides[Dim], sizeof(T))), ...);
    return *static_cast<T*>(address);
  }

  template <int... Dim>
  T& at(const Shape<N>& position, std::integer_sequence<int, Dim...> /*dims*/) const {
    return (*this)(position[Dim]...);
  }

  static Index checked_dimension(const char* operation, Index dim) {
    if (!in_kernel() && (dim < 0 || dim >= N)) detail::refuse_dimension(operation, N, dim);
    return dim;
  }

  template <detail::Integer I, class Next, class... Rest>
  void set_element(const Stream* stream, Shape<N> position, I index, const Next& next,
                   const Rest&... rest) const {
    position[N - 1 - static_cast<int>(sizeof...(Rest))] = static_cast<Index>(index);
    if constexpr (sizeof...(Rest) > 0) {
      set_element(stream, position, next, rest...);
    } else {
      const auto value = static_cast<value_type>(next);
      detail::write("set", stream, std::addressof(value), 1,
                    detail::element_at("set", view_, position));
    }
  }

  detail::View<T, N> view_;
};

} // namespace weft
