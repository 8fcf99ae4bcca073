#pragma once

#include "compiler/analysis/points_to.hpp"
#include "contract/request.hpp"

namespace weft::detail::compiler {

inline constexpr llvm::StringLiteral device_memory_mark = "amdgpu.no.fine.grained.memory";
inline constexpr llvm::StringLiteral any_denormals_mark = "amdgpu.ignore.denormal.mode";

/// Lets AMD's back end use its own instruction for an atomic, in place of a compare-and-swap loop.
///
/// Those instructions do nothing to fine-grained memory, such as the host's. So this is legal only
/// where every array that the atomic may reach is claimed to be `in_device_memory`. The instruction
/// that adds a `float` flushes denormals, as CUDA's does.
void mark_device_atomics(llvm::Function& body, const PointsTo& points_to,
                         const contract::CompileRequest& request);

} // namespace weft::detail::compiler
