/// Finds units in the program and the libraries that are loaded now.
#pragma once

#include "linking/link.hpp"

namespace weft::detail {

/// A `linking::UnitFinder` that chooses as the system's loader has. It takes the loader's lock.
std::optional<linking::StoredCode>
find_loaded_unit(const std::string& name, const linking::StoredCode& from, const void* address);

/// A `linking::UnitLister`. An inline function's unit may be in any binary that has a copy.
std::vector<linking::StoredCode> list_loaded_units(const void* address);

} // namespace weft::detail
