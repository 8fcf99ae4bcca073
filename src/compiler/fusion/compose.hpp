#pragma once

#include "contract/composition.hpp"

namespace weft::detail::compiler {

/// Joins the parts' bodies into one kernel, which is then compiled like any other. It is legal when
/// `runtime/fusion/chain.hpp` says so. Contraction is already fixed, so no result changes.
contract::Analysis compose(const contract::CompositionRequest& request);

} // namespace weft::detail::compiler
