#include "platform/loaded_objects.hpp"

#include <link.h>

namespace weft::detail {
namespace {

template <auto Counter> std::uint64_t loaders_count() {
  std::uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* found) {
        *static_cast<std::uint64_t*>(found) = object->*Counter;
        return 1;
      },
      &count);
  return count;
}

} // namespace

std::vector<std::filesystem::path> loaded_objects() {
  using Paths = std::vector<std::filesystem::path>;
  Paths paths;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* found) {
        static_cast<Paths*>(found)->emplace_back(object->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

std::uint64_t objects_ever_loaded() { return loaders_count<&dl_phdr_info::dlpi_adds>(); }
std::uint64_t objects_ever_unloaded() { return loaders_count<&dl_phdr_info::dlpi_subs>(); }

} // namespace weft::detail
