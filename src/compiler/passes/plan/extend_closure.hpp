#pragma once

#include "compiler/passes/legalise/devirtualise.hpp"
#include "compiler/refusal.hpp"
#include "contract/request.hpp"

#include <llvm/IR/Function.h>

#include <optional>

namespace weft::detail::compiler {

/// Where one of an extended closure's pointers came from.
struct PointerOrigin {
  std::string path;
  std::optional<Problem> problem{}; ///< Why its object cannot be copied.
};

/// Makes a kernel read copies, at the end of its closure, in place of global variables, of the
/// objects behind `this`, references and pointers, and of the vectors that `request` assumes. Only
/// the addresses of reads change: a pointer that is compared or stored keeps its value.
///
/// It fills in `analysis.description`, and the plan's part on the host. A pointer whose object
/// cannot be copied is left to be followed, which a launch refuses unless it leads to the device's
/// memory. Returns an origin for each of `Description::pointers`.
std::vector<PointerOrigin> extend_closure(llvm::Function& body,
                                          const contract::AnalysisRequest& request,
                                          llvm::ArrayRef<Receiver> receivers,
                                          contract::Analysis& analysis);

} // namespace weft::detail::compiler
