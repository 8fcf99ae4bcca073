/// Slots that one item holds for a while: those of `UniqueToken`, and the states of a random pool.
#pragma once

#include <weft/kernel/atomic.hpp>
#include <weft/kokkos/memory_space.hpp>

#include <Kokkos_UniqueToken.hpp>

namespace weft::detail::kokkos {

/// Takes the first free lock from one that few other threads start at. It spins until there is one.
template <class LockAt> std::uint32_t take_any(std::uint32_t count, const LockAt& lock_at) {
  std::uint32_t slot = weft_thread_hint() % count;
  // Long steps leave a crowd behind. Short ones, after many tries, are sure to reach every lock.
  constexpr std::uint32_t long_step = 7919;
  for (std::uint32_t tries = 0; weft::atomic_compare_exchange(lock_at(slot), 0, 1) != 0; ++tries)
    slot = (slot + (tries < 256 ? long_step : 1)) % count;
  acquire_fence();
  return slot;
}

} // namespace weft::detail::kokkos

namespace Kokkos {

namespace Impl {

template <class DeviceType> struct Random_UniqueIndex;

/// Kokkos's own gives every item of an unknown device the same state.
template <class Space> struct Random_UniqueIndex<Kokkos::Device<Weft, Space>> {
  template <class Locks> static std::uint32_t get_state_idx(const Locks& locks) {
    if (!weft::in_kernel()) return 0;
    return weft::detail::kokkos::take_any(
        static_cast<std::uint32_t>(locks.extent(0)),
        [&](std::uint32_t slot) -> int& { return locks(slot, 0); });
  }
};

} // namespace Impl

namespace Experimental {

template <> class UniqueToken<Weft, UniqueTokenScope::Global> {
public:
  using execution_space = Weft;
  using size_type = int;

  explicit UniqueToken(const Weft& /*space*/ = Weft())
      : locks_(weft::detail::kokkos::session().token_locks) {}

  size_type size() const noexcept { return static_cast<size_type>(locks_.size()); }

  size_type acquire() const {
    if (!weft::in_kernel()) return 0;
    return static_cast<size_type>(weft::detail::kokkos::take_any(
        size(), [&](std::uint32_t slot) -> int& { return locks_[slot]; }));
  }

  void release(size_type token) const noexcept {
    if (!weft::in_kernel()) return;
    weft::release_fence();
    weft::atomic_store(locks_[token], 0);
  }

protected:
  UniqueToken(size_type count, const Weft& space) : locks_(count, space.stream().device()) {}

private:
  weft::Array<int> locks_;
};

template <>
class UniqueToken<Weft, UniqueTokenScope::Instance>
    : public UniqueToken<Weft, UniqueTokenScope::Global> {
public:
  explicit UniqueToken(const Weft& space = Weft()) : UniqueToken(Weft::concurrency(), space) {}
  explicit UniqueToken(size_type count, const Weft& space = Weft())
      : UniqueToken<Weft, UniqueTokenScope::Global>(count, space) {}
};

} // namespace Experimental

} // namespace Kokkos
