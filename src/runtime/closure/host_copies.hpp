/// Extends a closure with what its kernel reads on the host.
#pragma once

#include "platform/readable_pages.hpp"
#include "runtime/jit/bound_kernel.hpp"

#include <optional>

namespace weft::detail {

/// A launch whose closure holds all that its kernel reads, Arrays' elements aside.
struct ExtendedCall {
  const BoundKernel* bound;
  KernelCall call;
  const contract::PointerUse* missing = nullptr; ///< A null pointer that every item would follow.

  Kernel& kernel() const { return *bound->kernel; }
};

/// It keeps its room from launch to launch.
class HostCopies {
public:
  /// Finds the kernel whose assumptions hold of `call`. The closure is good until the next call.
  /// Throws as `BoundKernel::of` does, and `UsageError` for a pointer that leads nowhere.
  ExtendedCall extend(const KernelCall& call) {
    const BoundKernel& bound = BoundKernel::of(call);
    return bound.is_plain() ? ExtendedCall{&bound, call} : settle(bound, call);
  }

  /// The same again, now that `bound`'s pointer with this path has turned out to be stray.
  ExtendedCall extend_with_stray(const BoundKernel& bound, const KernelCall& call,
                                 const std::string& path);

private:
  /// Assumptions that may be right, in place of those that are not. A kernel's are found one step
  /// at a time, so one that is false takes it back to none.
  using Correction = std::optional<contract::Assumptions>;

  ExtendedCall settle(const BoundKernel& first, const KernelCall& call);
  Correction check_pins(const BoundKernel& bound, const KernelCall& call);
  Correction copy(const BoundKernel& bound, const KernelCall& call, ExtendedCall& extended);
  Correction copy_object(const BoundKernel& bound, const contract::HostObject& object,
                         ExtendedCall& extended);
  Correction copy_vector(const BoundKernel& bound, const contract::HostObject& vector,
                         ExtendedCall& extended);

  std::vector<std::byte> closure_;
  ReadablePages known_pages_;
};

} // namespace weft::detail
