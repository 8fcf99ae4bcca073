#include "platform/loaded_objects.hpp"

#include <link.h>

namespace weft::detail {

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

std::uint64_t objects_ever_loaded() {
  std::uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* found) {
        *static_cast<std::uint64_t*>(found) = object->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

} // namespace weft::detail
