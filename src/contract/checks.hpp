/// What a kernel that is compiled with checks tells the runtime.
#pragma once

#include "contract/layout.hpp"

namespace weft::detail::contract {

struct LaunchHeader;

enum class Checks : std::uint8_t {
  none,
  bounds, ///< Each index against its own dimension.
  all     ///< On the CPU, the kernel also calls a `Watcher`.
};

/// An index that is out of bounds fails its item, and leaves this in the report buffer.
struct BadIndex {
  static constexpr int max_rank = 8;

  std::uint64_t data; ///< The array's first element.
  struct {
    std::int64_t index;
    std::int64_t extent;
  } dimensions[max_rank];
};

/// A place in a kernel that calls the `Watcher` before it runs.
struct Watch {
  enum class Kind : std::uint8_t { access, acquire, barrier, subgroup_barrier };
  enum class Memory : std::uint8_t { array, local, unknown };

  Kind kind = Kind::access;
  Memory memory = Memory::unknown;
  bool reads = false;
  bool writes = false;
  bool is_atomic = false;
  bool may_be_padding = false; ///< It only moves a part of an element, which need have no value.
  std::string capture;         ///< As in "`x`", or "`x` or `y`".
  std::string place;

  auto fields() {
    return std::tie(kind, memory, reads, writes, is_atomic, may_be_padding, capture, place);
  }
};

/// `watch` is a position in `Plan::watches`. `x`, `y` and `z` are a loop's indices or a group's, by
/// axis, and `item` counts in row-major order within a group. A `watch` of `none`, with zeros after
/// it, says that the items of the thread's group are out of step.
using Watcher = void(const LaunchHeader* launch, std::uint32_t watch, const void* address,
                     std::uint64_t bytes, std::int64_t x, std::int64_t y, std::int64_t z,
                     std::int64_t item);

} // namespace weft::detail::contract
