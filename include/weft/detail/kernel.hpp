/// How a lambda gets from a template to the runtime.
#pragma once

#include <weft/stream.hpp>

#include <atomic>
#include <cstddef>
#include <string_view>

namespace weft::detail {

/// The plugin makes one of these for each kernel.
struct KernelSite {
  const std::byte* record;
  std::atomic<const void*> kernel; ///< The runtime's, once it has read the record.
  const void* const* addresses;    ///< Of the variables and other files' functions that it names.
};

/// The plugin replaces each call with the site of `entry`. Without the plugin it returns null.
///
/// GCC would make kernels that cannot run, which the linker might choose over those that can.
extern "C"
#ifndef __clang__
    [[gnu::error("this file holds a kernel or calls one of Weft's algorithms, so it must be built "
                 "with `weft c++`, or in a CMake target that links weft::weft")]]
#endif
    KernelSite* weft_kernel_site(void (*entry)()) noexcept;

/// Where a kernel starts: with one to three indices, or else with an `Item`. That is no parameter,
/// since Arm would pass even an empty class as if it were an index.
template <class Body, class Item, class... Indices>
void kernel_entry(const Body* body, Indices... indices) {
  if constexpr (std::is_void_v<Item>)
    (*body)(indices...);
  else
    (*body)(Item{});
}

/// `First` is an `Item`, or the first of the indices.
template <class Body, class First, class... Rest>
[[gnu::always_inline]] inline KernelSite* site_of() {
  static_assert(std::is_class_v<Body>,
                "a kernel is a lambda or a function object: wrap a function in a lambda");
  using Entry = void (*)();
  if constexpr (std::is_class_v<First>)
    return weft_kernel_site(reinterpret_cast<Entry>(&kernel_entry<Body, First>));
  else
    return weft_kernel_site(reinterpret_cast<Entry>(&kernel_entry<Body, void, First, Rest...>));
}

struct KernelCall {
  KernelSite* site;
  const void* closure;
  std::string_view name; ///< Empty for the name of the function that holds the lambda.
};

/// Queues a call for each index of a box of rank 1 to 3. A `group_size` of 0 leaves it to Weft.
void run_loop(const Stream* stream, const KernelCall& call, int rank, const Index* begin,
              const Index* end, Index group_size);
void run_loop(const Stream* stream, const KernelCall& call, int rank, const Index* begin,
              const Index* end, Index group_size, bool reassociates);

/// Queues a grid of rank 1 to 3.
void run_grid(const Stream* stream, const KernelCall& call, int rank, const Index* groups,
              const Index* group_size, std::size_t local_bytes, int resident_groups);

/// The device that holds the kernel's arrays, or the default device if it has none.
Device device_of(const KernelCall& call);

/// Whether the kernel's body has loops of its own.
bool has_loops(const KernelCall& call);

/// The number of indices in a box. Throws `UsageError` if an `Index` cannot hold it.
Index count_indices(const char* operation, int rank, const Index* begin, const Index* end);
/// Likewise, and for a step of 0.
Index count_steps(const char* operation, const Range& range);

[[noreturn]] void refuse_narrow_index(const char* operation, Index begin, Index end,
                                      std::size_t bytes);
[[noreturn]] void refuse_arity(const char* operation, int extents, int parameters);

} // namespace weft::detail
