/// From a kernel's site in a program to its `Kernel`.
#pragma once

#include "runtime/jit/kernel.hpp"

namespace weft::detail {

/// A kernel under some assumptions, and where one program has the variables that it reads. It is
/// never destroyed.
struct BoundKernel {
  Kernel* kernel;
  std::vector<const void*> variables; ///< One for each of `Plan::variables`.
  /// Its pins have functions' addresses as their bits.
  contract::Assumptions assumptions{};
  /// The variables that its pins', questions' and receivers' routes start at.
  std::map<contract::SymbolPlace, const void*> starts{};
  std::uint64_t unloads = 0;         ///< `objects_ever_unloaded`, if it has pins.
  const BoundKernel* root = nullptr; ///< The one with no assumptions, unless this is that.

  /// The one that the site used last. Throws `UsageError` for a missing or incompatible record, and
  /// `CompileError` for a kernel that no device can run.
  static const BoundKernel& of(const KernelCall& call) {
    const void* known =
        call.site == nullptr ? nullptr : call.site->kernel.load(std::memory_order_acquire);
    return known != nullptr ? *static_cast<const BoundKernel*>(known) : bind(call);
  }

  /// Its site's kernel under other assumptions, which the site then uses. Throws likewise.
  const BoundKernel& assuming(const KernelCall& call, contract::Assumptions wanted) const;

  /// Whether a launch can use its closure as it is.
  bool is_plain() const {
    const contract::Plan& plan = kernel->plan();
    return root == nullptr && plan.objects.empty() && plan.variables.empty() &&
           kernel->analysis().questions.empty();
  }

  auto operator<=>(const BoundKernel&) const = default;

private:
  static const BoundKernel& bind(const KernelCall& call);
};

} // namespace weft::detail
