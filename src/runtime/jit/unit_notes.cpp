#include "runtime/jit/unit_notes.hpp"

#include "platform/elf_file.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <span>
#include <utility>

namespace weft::detail {
namespace {

/// Where a note says that a unit and its table of addresses are.
struct Noted {
  std::uintptr_t unit;
  std::uintptr_t addresses;
};

void read_notes(const char* notes, const ElfW(Phdr) & segment, std::vector<Noted>& found) {
  const auto padded = [grain = std::max<std::size_t>(segment.p_align, 4)](std::size_t size) {
    return (size + grain - 1) / grain * grain;
  };
  for (std::size_t next = 0; next + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
    ElfW(Nhdr) note;
    std::memcpy(&note, notes + next, sizeof note);
    const std::string_view owner(notes + next + sizeof note, std::max(note.n_namesz, 1U) - 1);
    const std::size_t contents = padded(next + sizeof note + note.n_namesz);
    next = padded(contents + note.n_descsz);
    if (next > segment.p_memsz || owner != contract::unit_note || !contract::can_read(note.n_type))
      continue;
    contract::UnitNote distances;
    std::memcpy(&distances, notes + contents, sizeof distances);
    const auto origin = reinterpret_cast<std::uintptr_t>(notes + contents);
    found.push_back({origin + distances.unit, origin + distances.addresses});
  }
}

bool starts_unit(const dl_phdr_info& binary, std::uintptr_t address) {
  constexpr auto magic = contract::unit_magic;
  const auto holds = [&](const ElfW(Phdr) & segment) {
    const std::uintptr_t offset = address - binary.dlpi_addr - segment.p_vaddr;
    return segment.p_type == PT_LOAD && (segment.p_flags & PF_R) != 0 && offset < segment.p_memsz &&
           offset + magic.size() <= segment.p_memsz;
  };
  return std::ranges::any_of(std::span(binary.dlpi_phdr, binary.dlpi_phnum), holds) &&
         std::memcmp(reinterpret_cast<const void*>(address), magic.data(), magic.size()) == 0;
}

/// Package managers edit programs with patchelf, which may move all the notes and leave their
/// distances as they were. The file still says where the first unit is.
std::uintptr_t read_correction(const dl_phdr_info& binary, std::span<const Noted> all) {
  const ElfFile file(*binary.dlpi_name != '\0' ? binary.dlpi_name : "/proc/self/exe");
  return binary.dlpi_addr + file.address_of(contract::unit_section) -
         std::ranges::min(all, {}, &Noted::unit).unit;
}

/// Reads each file once, until a library is unloaded and another could take its place.
std::uintptr_t correction(const dl_phdr_info& binary, std::span<const Noted> all) {
  static constinit std::mutex mutex;
  static constinit unsigned long long unloads = 0;
  static constinit std::map<const void*, std::uintptr_t>* known = nullptr;
  // The loader runs one survey at a time, so only the child of a fork can find this taken.
  const std::unique_lock lock(mutex, std::try_to_lock);
  if (!lock) return read_correction(binary, all);
  if (known == nullptr) known = new std::map<const void*, std::uintptr_t>;
  if (std::exchange(unloads, binary.dlpi_subs) != binary.dlpi_subs) known->clear();
  if (const auto found = known->find(binary.dlpi_phdr); found != known->end()) return found->second;
  return known->emplace(binary.dlpi_phdr, read_correction(binary, all)).first->second;
}

/// Empty unless every note leads to a unit, once `shift` is added.
std::vector<linking::StoredCode> units_at(const dl_phdr_info& binary, std::span<const Noted> all,
                                          std::uintptr_t shift) {
  std::vector<linking::StoredCode> units;
  for (const auto& [unit, addresses] : all) {
    if (!starts_unit(binary, unit + shift)) return {};
    units.push_back(
        linking::StoredCode::at(reinterpret_cast<const void*>(unit + shift),
                                reinterpret_cast<const void* const*>(addresses + shift)));
  }
  return units;
}

} // namespace

std::vector<linking::StoredCode> units_of(const dl_phdr_info& binary) {
  std::vector<Noted> all;
  for (const ElfW(Phdr) & segment : std::span(binary.dlpi_phdr, binary.dlpi_phnum))
    if (segment.p_type == PT_NOTE)
      read_notes(reinterpret_cast<const char*>(binary.dlpi_addr + segment.p_vaddr), segment, all);

  std::vector<linking::StoredCode> units = units_at(binary, all, 0);
  if (units.size() == all.size()) return units;
  try {
    return units_at(binary, all, correction(binary, all));
  } catch (const ElfFile::Error&) {
    return {};
  }
}

} // namespace weft::detail
