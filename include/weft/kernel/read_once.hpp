#pragma once

#include <type_traits>

namespace weft {

/// The value of `cell`, with a hint that no item will read it again soon. A GPU then keeps its
/// caches for what is read often. It changes no result.
template <class T>
  requires std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8)
T read_once(const T& cell) {
#if __has_builtin(__builtin_nontemporal_load)
  return __builtin_nontemporal_load(&cell);
#else
  return cell;
#endif
}

} // namespace weft
