/// The parallel loop.
#pragma once

#include <weft/detail/fold_dimensions.hpp>
#include <weft/detail/kernel.hpp>

#include <string_view>

namespace weft {

struct ForEachOptions {
  /// The kernel's name in messages. By default, that of the function that holds the lambda.
  std::string_view name{};
  /// Threads in a GPU group. By default Weft chooses. It never changes which indices run.
  Index group_size = 0;
  /// Lets Weft reorder the floating-point sums that the body's own loops accumulate. Their last
  /// bits may then differ from one launch to the next.
  bool reassociate = false;
};

namespace detail {

template <class Body, class Dims> inline constexpr std::nullptr_t loop_entry = nullptr;
template <class Body, int... Dim>
inline constexpr auto loop_entry<Body, std::integer_sequence<int, Dim...>> =
    &kernel_entry<Body, void, IndexAt<Dim>...>;

/// All that does not depend on the body's type, so that a file's kernels share its code.
template <class Signature, int N>
[[gnu::noinline]] void queue_loop(const Stream* stream, const Box<N>& box, KernelSite* site,
                                  const void* closure, const ForEachOptions& options) {
  detail::check_parameters("for_each", box, Signature{});
  run_loop(stream, {site, closure, options.name}, N, box.begin.begin(), box.end.begin(),
           options.group_size, options.reassociate);
}

/// This is instantiated for every kernel. Inlined at once, it is not optimised alone too.
template <int N, class Body>
[[gnu::always_inline]] inline void run_for_each(const Stream* stream, const Box<N>& box,
                                                const Body& body, const ForEachOptions& options) {
  static_assert(TakesIndices<Body, N>,
                "for_each's body takes one weft::Index for each dimension, and is not mutable");
  static_assert(__is_class(Body),
                "a kernel is a lambda or a function object: wrap a function in a lambda");
  if constexpr (N <= 3) {
    detail::queue_loop<SignatureOf<Body>>(
        stream, box, weft_kernel_site(reinterpret_cast<void (*)()>(loop_entry<Body, Dims<N>>)),
        __builtin_addressof(body), options);
  } else {
    detail::check_indices_fit<Body>("for_each", box);
    detail::fold_dimensions(box, body, options.name, [&](const Box<3>& folded, const auto& kernel) {
      detail::run_for_each(stream, folded, kernel, options);
    });
  }
}

template <class Body>
void run_for_each(const Stream* stream, const Range& range, const Body& body,
                  const ForEachOptions& options) {
  detail::with_steps("for_each", range, body, [&](const auto& indices, const auto& kernel) {
    detail::run_for_each(stream, detail::to_box(indices), kernel, options);
  });
}

} // namespace detail

/// Queues one call of `body` for each index of a count, a `Shape`, a `Box` or a `Range`. The calls
/// may run in any order or at once, and see the captures as they are now.
template <detail::Domain D, class Body>
[[gnu::always_inline]] inline void for_each(const Stream& stream, const D& indices,
                                            const Body& body, const ForEachOptions& options = {}) {
  if constexpr (std::is_same_v<D, Range>)
    detail::run_for_each(&stream, indices, body, options);
  else
    detail::run_for_each(&stream, detail::to_box(indices), body, options);
}

template <detail::Domain D, class Body>
[[gnu::always_inline]] inline void for_each(const D& indices, const Body& body,
                                            const ForEachOptions& options = {}) {
  if constexpr (std::is_same_v<D, Range>)
    detail::run_for_each(nullptr, indices, body, options);
  else
    detail::run_for_each(nullptr, detail::to_box(indices), body, options);
}

template <class Body>
[[gnu::always_inline]] inline void for_each(const Stream& stream,
                                            const detail::BracedExtents& extents, const Body& body,
                                            const ForEachOptions& options = {}) {
  weft::for_each(stream, extents.shape_for<Body>("for_each"), body, options);
}

template <class Body>
[[gnu::always_inline]] inline void for_each(const detail::BracedExtents& extents, const Body& body,
                                            const ForEachOptions& options = {}) {
  weft::for_each(extents.shape_for<Body>("for_each"), body, options);
}

} // namespace weft
