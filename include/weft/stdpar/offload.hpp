/// Chooses where an algorithm runs.
#pragma once

#include <weft/stdpar/on_device.hpp>
#include <weft/stdpar/on_host.hpp>

#include <atomic>

namespace weft::detail::stdpar {

/// Whether `F` can be called on what the iterators give without changing itself.
template <class F, class... It>
inline constexpr bool is_const_on = std::is_invocable_v<const F&, std::iter_reference_t<It>...>;

/// Once for each `Site`.
template <class Site> void warn_once(const char* algorithm, std::string_view why) {
  static constinit std::atomic<bool> has_warned{false};
  if (!has_warned.exchange(true)) warn_of_host(algorithm, why);
}

/// Waits, so that results are there on return.
template <class Plan> auto run_on_device(const Plan& plan) {
  require_shared_heap();
  const StrictPointers strict;
  const Stream& stream = default_stream();
  auto result = plan(OnDevice(stream));
  stream.synchronize();
  return result;
}

/// Gives `plan(where)`, on the default device if that can run it, and else on the host. Only a
/// plan's last step may write to the program's memory, so that it can start again.
///
/// A function object that is not `const` may keep state, so the host does not share it out.
template <bool IsConst, class Plan> auto offload(const char* algorithm, const Plan& plan) {
  if (in_kernel() || is_sharing()) return plan(OnHost(true));
  try {
    return stdpar::run_on_device(plan);
  } catch (const KernelError&) {
    throw;
  } catch (const DeviceLost&) {
    throw;
  } catch (const Error& error) {
    stdpar::warn_once<Plan>(algorithm, error.what());
  }
  await_all_work();
  return plan(OnHost(!IsConst));
}

/// An algorithm that is one loop.
template <bool IsConst = true, class Body>
void offload_loop(const char* algorithm, Index count, const Body& body) {
  stdpar::offload<IsConst>(algorithm, [&](const auto& where) {
    where.loop(count, body);
    return true;
  });
}

template <bool IsConst, class T, class Op, class Body>
T offload_reduce(const char* algorithm, Index count, T& init, Op& op, const Body& body) {
  return stdpar::offload<IsConst>(algorithm, [&](const auto& where) -> T {
    // Only the host moves from it.
    return where.template reduce<T>(count, std::move(init), op, body);
  });
}

} // namespace weft::detail::stdpar
