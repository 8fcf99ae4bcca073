#include "runtime/fusion/log.hpp"

#include "platform/process_limits.hpp"
#include "runtime/jit/background.hpp"
#include "runtime/jit/settings.hpp"
#include "support/concat.hpp"

#include <set>

namespace weft::detail {

bool logs_fusion() {
  static constinit std::atomic<int> known{-1};
  if (known.load(std::memory_order_relaxed) < 0) known = logs("fusion") ? 1 : 0;
  return known.load(std::memory_order_relaxed) != 0;
}

void log_fusion(const std::function<std::string()>& make_line) noexcept {
  if (!logs_fusion()) return;
  constexpr std::size_t most_remembered = 1 << 14;
  try {
    const std::string line = concat("weft: ", make_line(), "\n");
    std::unique_lock lock(jit_mutex);
    static auto& printed = *new std::set<std::string>;
    if (printed.size() == most_remembered) printed.clear();
    if (!printed.insert(line).second) return;
    lock.unlock();
    print_now(stderr, line);
  } catch (const std::bad_alloc&) {
    // The work goes on.
  }
}

void log_obstacle(Command& command, const char* obstacle) {
  const Fusible* fusible = fusible_of(command);
  if (fusible == nullptr || !logs_fusion()) return;
  log_fusion([&] {
    const auto* launch = std::get_if<PreparedLaunch>(&command);
    return concat("did not fuse ", fusible->kernel->title(launch != nullptr ? launch->name : ""),
                  ": it ", obstacle);
  });
}

void log_end_of(const Chain& chain, std::span<const Part> parts) {
  if (chain.length == parts.size()) return;
  log_fusion([&] {
    return concat("did not fuse ", parts[chain.length - 1].title(), " and ",
                  parts[chain.length].title(), ": ", chain.obstacle);
  });
}

} // namespace weft::detail
