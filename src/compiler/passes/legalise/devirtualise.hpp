#pragma once

#include "compiler/optimiser.hpp"
#include "contract/request.hpp"

namespace weft::detail::compiler {

/// An object that a pinned function is called on. Until `extend_closure` gives it a place in the
/// closure, a variable stands for it.
struct Receiver {
  contract::Route route;
  contract::SymbolPlace callee; ///< Its symbol has the object's layout.
  std::string variable;
};

struct Devirtualised {
  std::vector<Receiver> receivers;
  std::vector<contract::Route> questions; ///< The words that the calls which are left depend on.
};

/// Devirtualisation by launch-time constants. It makes direct calls of those through virtual
/// tables, function and member pointers and `std::function`, and inlines them.
///
/// It replaces only the words that `request` has pins for. Those are in the closure or on the host,
/// where no kernel writes, and each launch checks them. Call it on a flattened body.
Devirtualised devirtualise(llvm::Function& body, const contract::AnalysisRequest& request,
                           Optimiser& optimiser);

/// Whether it stands for a `Receiver`.
bool is_receiver(const llvm::GlobalValue& global);

} // namespace weft::detail::compiler
