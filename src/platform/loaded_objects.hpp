#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace weft::detail {

/// The program, whose path is empty, and then its shared libraries in the order of loading. Unlike
/// `dladdr` and `dlsym`, it does not wait for another thread's `dlopen` to finish.
std::vector<std::filesystem::path> loaded_objects();

/// It grows with each object that is loaded, and is quick to ask.
std::uint64_t objects_ever_loaded();
/// While it stays the same, no object has taken the place of another.
std::uint64_t objects_ever_unloaded();

} // namespace weft::detail
