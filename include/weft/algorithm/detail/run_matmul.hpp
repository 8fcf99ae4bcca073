/// Chooses a matrix product's route.
#pragma once

#include <weft/algorithm/detail/arguments.hpp>
#include <weft/algorithm/detail/matmul_panels.hpp>
#include <weft/copy.hpp>
#include <weft/detail/blas.hpp>

namespace weft::detail {

template <class T> constexpr BlasType blas_type_of() {
  if constexpr (std::is_same_v<T, Half>) return BlasType::half;
  if constexpr (std::is_same_v<T, BFloat16>) return BlasType::bfloat16;
  if constexpr (std::is_same_v<T, float>) return BlasType::float32;
  if constexpr (std::is_same_v<T, double>) return BlasType::float64;
  return BlasType::none;
}

/// A matrix, or a stack of one, as a stack of `count` that are all the same. Others stay as they
/// are.
template <class T, int N> Array<T, 3> as_stack(const Array<T, N>& array, Index count) {
  const View<T, N>& view = array.view();
  const Index step = N == 3 && view.shape[0] > 1 ? view.strides[0] : 0;
  return Array<T, 3>(View<T, 3>{view.data,
                                view.owner,
                                {count, view.shape[N - 2], view.shape[N - 1]},
                                {step, view.strides[N - 2], view.strides[N - 1]}});
}

template <class T> Array<T, 3> each_transposed(const Array<T, 3>& stack) {
  View<T, 3> view = stack.view();
  std::swap(view.shape[1], view.shape[2]);
  std::swap(view.strides[1], view.strides[2]);
  return Array<T, 3>(view);
}

/// Into the top left of `to`, whose other elements become zeros.
template <class From, class To>
void convert_stack(const Stream& stream, const Array<From, 3>& from, const Array<To, 3>& to) {
  const auto convert = [from, to](Index m, Index i, Index j) {
    to(m, i, j) = i < from.shape(1) && j < from.shape(2) ? static_cast<To>(from(m, i, j)) : To{};
  };
  weft::for_each(stream, to.shape(), convert, {.name = "matmul"});
}

/// A row-major copy with `rows` and `columns`, which has one matrix if all are the same.
template <class To, class From>
Array<const To, 3> repacked(const Stream& stream, const Array<const From, 3>& from, Index rows,
                            Index columns) {
  const Index count = from.stride(0) == 0 ? 1 : from.shape(0);
  const auto to = Array<To, 3>::uninitialized({count, rows, columns}, stream.device());
  convert_stack(stream, from, to);
  return as_stack(to, from.shape(0));
}

template <class T, class Out> bool is_thin(const Product<T, Out>& product) {
  constexpr Index thin = 4;
  constexpr Index long_sum = 4096;
  const Index inner = product.a.shape(2);
  return inner >= ThinProduct<T>::group_size / 8 &&
         (lesser(product.c.shape(1), product.c.shape(2)) <= thin ||
          (inner >= long_sum && product.c.size() <= long_sum));
}

template <class T> void multiply_in_groups(const Stream& stream, const Product<T>& product) {
  using Large = GroupProduct<T, 2>;
  if (is_thin(product)) return ThinProduct<T>{product}.run_on(stream);
  const Index blocks = product.blocks_of(Large::side, Large::side).count();
  const bool is_wasteful = 2 * lesser(product.c.shape(1), product.c.shape(2)) <= Large::side;
  if (is_wasteful || blocks < stream.device().info().compute_units)
    return GroupProduct<T, 1>{product}.run_on(stream);
  Large{product}.run_on(stream);
}

template <class T> void multiply_plainly(const Stream& stream, const Product<T>& product) {
  const auto one_element = [product](Index m, Index i, Index j) {
    Bits<T> total{};
    for (Index k = 0; k < product.a.shape(2); ++k)
      *total += product.a(m, i, k) * product.b(m, k, j);
    store(product.c(m, i, j), *total);
  };
  weft::for_each(stream, product.c.shape(), one_element, {.name = "matmul"});
}

template <class T, class Out>
void multiply_fragments(const Stream& stream, Product<T, Out> product) {
  using Wide = PanelProduct<T, Out>;
  using Narrow = FragmentProduct<T, Out, 128, 32>;
  const auto has_whole_runs = [](const Array<const T, 3>& factor) {
    const Index offsets = factor.stride(0) | factor.stride(1) | factor.shape(2);
    return factor.stride(2) == 1 && offsets % Wide::run == 0 &&
           reinterpret_cast<std::uintptr_t>(factor.data()) % wide_load_bytes == 0;
  };
  for (Array<const T, 3>* factor : {&product.a, &product.b})
    if (!has_whole_runs(*factor))
      *factor = repacked<T>(stream, *factor, factor->shape(1),
                            ceil_div(factor->shape(2), Wide::run) * Wide::run);
  const DeviceInfo& info = stream.device().info();
  if (info.subgroup_size == 64) return Narrow{product}.template run_on<64>(stream);
  if (info.local_memory_bytes > Wide::local_bytes &&
      product.blocks_of(Wide::height, Wide::width).count() >= info.compute_units)
    return Wide{{product}}.run_on(stream);
  Narrow{product}.template run_on<32>(stream);
}

template <class T, class Out>
void run_matmul(const Stream& stream, const Product<T, Out>& product, bool may_use_blas) {
  const auto& [a, b, c] = product;
  if (c.empty()) return;
  if (a.empty()) return weft::fill(stream, c, *Bits<Out>{});
  if constexpr (blas_type_of<T>() != BlasType::none) {
    // The kernels are fastest along rows. For other types, a b may differ from b a.
    if (c.shape(1) > 1 && c.shape(2) > 1 && c.stride(1) == 1 && c.stride(2) != 1)
      return run_matmul<T, Out>(
          stream, {each_transposed(b), each_transposed(a), each_transposed(c)}, may_use_blas);
    if (may_use_blas && multiply_by_blas(stream, blas_type_of<T>(), blas_type_of<Out>(),
                                         a.view().raw(), b.view().raw(), c.view().raw()))
      return;
  }
  if constexpr (HalfPrecision<T>) {
    if (stream.device().info().has_matrix_instructions && !is_thin(product))
      return multiply_fragments(stream, product);
    Product<float> wide{repacked<float>(stream, a, a.shape(1), a.shape(2)),
                        repacked<float>(stream, b, b.shape(1), b.shape(2))};
    if constexpr (std::is_same_v<Out, float>)
      wide.c = c;
    else
      wide.c = Array<float, 3>::uninitialized(c.shape(), stream.device());
    run_matmul(stream, wide, may_use_blas);
    if constexpr (!std::is_same_v<Out, float>) convert_stack<const float>(stream, wide.c, c);
  } else {
    // Tiles of larger elements would fit in neither registers nor local memory.
    if constexpr (sizeof(T) <= 16) {
      // Tiles of a tiny matrix would be mostly padding.
      constexpr Index tiny = 256;
      const bool is_tiny = c.shape(1) * c.shape(2) <= tiny && a.shape(2) < tiny;
      if (uses_groups(stream) && !is_tiny) return multiply_in_groups(stream, product);
      // Only a CPU's thread has a cache of its own to pack panels into.
      if (stream.device().info().kind == DeviceKind::cpu && !is_tiny && c.shape(2) > 1)
        return ThreadProduct<T>{product}.run_on(stream);
    }
    multiply_plainly(stream, product);
  }
}

} // namespace weft::detail
