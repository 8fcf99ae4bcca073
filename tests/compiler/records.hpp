/// Takes kernels from built programs, and asks for their variants.
#pragma once

#include "contract/request.hpp"

namespace weft::detail::compiler::test {

/// The record whose header starts at `bytes`.
contract::Record record_at(const void* bytes);

contract::TargetSpec cuda(const std::string& architecture = "sm_90");
contract::TargetSpec cpu(const std::string& architecture = "native");

/// A launch of which nothing is known.
contract::CompileRequest generic(const contract::Analysis& analysis,
                                 const contract::TargetSpec& target);

/// A launch on small, distinct, aligned and row-major arrays.
contract::CompileRequest tuned(const contract::Analysis& analysis,
                               const contract::TargetSpec& target);

} // namespace weft::detail::compiler::test
