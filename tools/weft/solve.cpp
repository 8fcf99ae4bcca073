// weft solve
#include "commands.hpp"
#include "support/installation.hpp"

#include <fmt/core.h>

namespace weft::detail::tool {

void solve(const SolveOptions& options) {
  become({{Installation::current().libraries() / "weft-solve", "matrix=" + options.matrix,
           "rhs=" + options.rhs, "output=" + options.output, "device=" + options.device,
           "method=" + options.method, "preconditioner=" + options.preconditioner,
           fmt::format("rtol={}", options.rtol),
           fmt::format("max-iterations={}", options.max_iterations),
           fmt::format("restart={}", options.restart), fmt::format("history={:d}", options.history),
           fmt::format("json={:d}", options.json)}});
}

} // namespace weft::detail::tool
