/// Finds the units that a kernel needs, without LLVM, so that a cached kernel never loads it.
#pragma once

#include "contract/request.hpp"
#include "linking/stored_code.hpp"

#include <functional>
#include <optional>

namespace weft::detail::linking {

/// The unit whose `name` is the one that `from` uses, if there is one. `address` is where the
/// running program has it, or null if that is unknown.
using UnitFinder = std::function<std::optional<StoredCode>(
    const std::string& name, const StoredCode& from, const void* address)>;

/// The units that could hold the function at `address`.
using UnitLister = std::function<std::vector<StoredCode>(const void* address)>;

struct LinkedKernel {
  contract::AnalysisRequest request;
  /// As `SymbolPlace::file` counts them. Their bytes are needed only while it is being linked.
  std::vector<StoredCode> files;

  /// Covers all of `request`, and stands for the kernel in caches.
  contract::Hash hash() const;
  /// Null if the program is not running, or the symbol has none.
  const void* address_of(contract::SymbolPlace place) const;
};

/// Throws `Unreadable` for a record or a unit that fails its check.
LinkedKernel link(const StoredCode& record, const UnitFinder& find_unit);

/// Gives `kernel` its assumptions, with the function, and all that it uses, for each pin that is
/// the address of one. Throws likewise.
void assume(LinkedKernel& kernel, contract::Assumptions assumptions, const UnitLister& list_units,
            const UnitFinder& find_unit);

} // namespace weft::detail::linking
