/// How descriptions get from the plugin's front end to its pass. They travel in the IR, so the two
/// halves may run in different processes.
#pragma once

#include "contract/layout.hpp"

#include <llvm/ADT/DenseMap.h>

#include <string>
#include <string_view>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace weft::detail::plugin {

/// Starts the annotation on a kernel's entry. An encoded `contract::Description` follows it.
inline constexpr std::string_view annotation_prefix = "weft.kernel:";
/// Follows that instead on a function that `Variables` knows by this label, and not by its symbol.
inline constexpr std::string_view label_prefix = "weft.label:";

using EncodedDescriptions = llvm::DenseMap<llvm::Function*, std::string>;

/// Removes Weft's annotations from `module`, and returns them by entry. The user's own stay.
EncodedDescriptions take_descriptions(llvm::Module& module);

/// The global and static variables that a file uses, and by their functions' symbols, the objects
/// that it makes calls through pointers on.
struct Variables {
  struct Variable {
    std::string symbol;
    std::uint32_t layout = contract::none;

    auto fields() { return std::tie(symbol, layout); }
  };

  std::vector<Variable> variables;
  std::vector<contract::Layout> layouts;

  auto fields() { return std::tie(variables, layouts); }
};

/// A comment for the module's assembly. A variable of another file takes no annotation.
std::string comment_for(const Variables& variables);

/// Removes those comments, of which a precompiled header brings one more, and returns their sum.
Variables take_variables(llvm::Module& module, const EncodedDescriptions& annotated);

} // namespace weft::detail::plugin
