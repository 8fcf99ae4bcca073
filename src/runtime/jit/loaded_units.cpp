#include "runtime/jit/loaded_units.hpp"

#include "runtime/jit/unit_notes.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <span>

namespace weft::detail {
namespace {

using linking::StoredCode;

/// The program or a library.
struct Binary {
  std::string path; ///< Empty for the program.
  std::uintptr_t begin = ~std::uintptr_t{0};
  std::uintptr_t end = 0;
  std::optional<StoredCode> unit{}; ///< Its first that exports the name.

  bool holds(const void* address) const {
    return begin <= reinterpret_cast<std::uintptr_t>(address) &&
           reinterpret_cast<std::uintptr_t>(address) < end;
  }
};

/// In the order of loading.
std::vector<Binary> survey(const std::string& name) {
  struct Survey {
    const std::string& name;
    std::vector<Binary> binaries;
  } all{name, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* context) {
        auto& [wanted, binaries] = *static_cast<Survey*>(context);
        Binary& binary = binaries.emplace_back(Binary{info->dlpi_name});
        for (const ElfW(Phdr) & segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
          const std::uintptr_t start = info->dlpi_addr + segment.p_vaddr;
          if (segment.p_type != PT_LOAD) continue;
          binary.begin = std::min(binary.begin, start);
          binary.end = std::max(binary.end, start + segment.p_memsz);
        }
        for (const StoredCode& unit : units_of(*info))
          if (!binary.unit && unit.may_export(wanted)) binary.unit = unit;
        return 0;
      },
      &all);
  return std::move(all.binaries);
}

/// What `binary` and the libraries that it needs export as `name`. For the program, that is what
/// every library sees first.
const void* look_up(const Binary& binary, const std::string& name) {
  void* handle =
      dlopen(binary.path.empty() ? nullptr : binary.path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return nullptr;
  const void* address = dlsym(handle, name.c_str());
  dlclose(handle);
  return address;
}

/// A program that is not position-independent has its own stub for a library's function.
bool is_stand_in(const void* address) {
  Dl_info info;
  void* symbol = nullptr;
  return dladdr1(address, &info, &symbol, RTLD_DL_SYMENT) != 0 && symbol != nullptr &&
         static_cast<const ElfW(Sym)*>(symbol)->st_shndx == SHN_UNDEF;
}

} // namespace

std::vector<StoredCode> list_loaded_units(const void* address) {
  struct Listing {
    std::uintptr_t address;
    std::vector<StoredCode> units;
  } all{reinterpret_cast<std::uintptr_t>(address), {}};
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* context) {
        auto& [wanted, units] = *static_cast<Listing*>(context);
        const bool is_home = std::ranges::any_of(
            std::span(info->dlpi_phdr, info->dlpi_phnum), [&](const ElfW(Phdr) & segment) {
              return segment.p_type == PT_LOAD &&
                     wanted - info->dlpi_addr - segment.p_vaddr < segment.p_memsz;
            });
        const std::vector<StoredCode> more = units_of(*info);
        units.insert(is_home ? units.begin() : units.end(), more.begin(), more.end());
        return 0;
      },
      &all);
  return std::move(all.units);
}

std::optional<StoredCode> find_loaded_unit(const std::string& name, const StoredCode& from,
                                           const void* address) {
  const std::vector<Binary> binaries = survey(name);
  const auto holder = [&](const void* inside) {
    return std::ranges::find_if(binaries, [&](const Binary& it) { return it.holds(inside); });
  };
  const auto home = holder(from.bytes.data());
  if (home == binaries.end() ||
      std::ranges::none_of(binaries, [](const Binary& it) { return it.unit.has_value(); }))
    return std::nullopt;

  if (address == nullptr) {
    const void* own = look_up(*home, name);
    // Nothing can take the place of what is not exported.
    if (home->unit && !home->holds(own)) return home->unit;
    address = look_up(binaries.front(), name);
    if (address == nullptr) address = own;
  }
  if (address == nullptr || is_stand_in(address)) {
    // The definition is in the first library that exports one.
    const auto library = std::ranges::find_if(binaries, [&](const Binary& it) {
      return !it.path.empty() && it.holds(look_up(it, name));
    });
    return library != binaries.end() ? library->unit : std::nullopt;
  }
  const auto found = holder(address);
  return found != binaries.end() ? found->unit : std::nullopt;
}

} // namespace weft::detail
