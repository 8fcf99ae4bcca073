#include "linking/link.hpp"

#include "cache/entry.hpp"
#include "support/serial.hpp"

#include <algorithm>
#include <set>

namespace weft::detail::linking {
namespace {

using contract::SymbolKind;
using contract::SymbolPlace;

/// A unit is read once, however many of its exports are used.
std::uint32_t file_for(const StoredCode& unit, LinkedKernel& kernel) {
  const auto known = std::ranges::find(kernel.files, unit.bytes.data(),
                                       [](const StoredCode& file) { return file.bytes.data(); });
  if (known != kernel.files.end()) return static_cast<std::uint32_t>(known - kernel.files.begin());
  unit.check(contract::unit_magic);
  kernel.request.units.push_back(serial::decode<contract::Code>(unit.bytes));
  kernel.files.push_back(unit);
  return static_cast<std::uint32_t>(kernel.request.units.size());
}

std::optional<SymbolPlace> resolve(SymbolPlace import, const UnitFinder& find_unit,
                                   LinkedKernel& kernel) {
  const std::string name = kernel.request.file(import.file).symbols[import.symbol].name;
  const std::optional<StoredCode> unit =
      find_unit(name, kernel.files[import.file], kernel.address_of(import));
  if (!unit) return std::nullopt;
  const std::uint32_t file = file_for(*unit, kernel);
  for (std::uint32_t number = 0;
       const contract::Symbol& symbol : kernel.request.file(file).symbols) {
    if (symbol.kind == SymbolKind::exported && symbol.name == name)
      return SymbolPlace{file, number};
    if (symbol.kind == SymbolKind::alias && symbol.name == name)
      return SymbolPlace{file, symbol.uses.at(0)};
    ++number;
  }
  return std::nullopt;
}

void link_all_used(std::vector<SymbolPlace> pending, const UnitFinder& find_unit,
                   LinkedKernel& kernel) {
  std::set<SymbolPlace> seen(pending.begin(), pending.end());
  for (const contract::Link& link : kernel.request.links) seen.insert(link.from);
  const auto reach = [&](SymbolPlace place) {
    if (seen.insert(place).second) pending.push_back(place);
  };
  while (!pending.empty()) {
    const SymbolPlace place = pending.back();
    pending.pop_back();
    const contract::Symbol& symbol = kernel.request.file(place.file).symbols.at(place.symbol);
    for (const std::uint32_t used : symbol.uses) reach({place.file, used});
    if (symbol.kind != SymbolKind::imported) continue;
    if (const std::optional<SymbolPlace> definition = resolve(place, find_unit, kernel)) {
      kernel.request.links.push_back({place, *definition});
      reach(*definition);
    }
  }
}

std::optional<std::uint32_t> function_at(const void* address, const StoredCode& unit) {
  unit.check(contract::unit_magic);
  // The symbols come before the bitcode, which is most of the unit.
  std::tuple<decltype(contract::Code::exports), decltype(contract::Code::symbols)> start;
  std::string_view bytes = unit.bytes;
  std::apply([&](auto&... field) { (serial::read(bytes, field), ...); }, start);
  for (std::uint32_t number = 0; const contract::Symbol& symbol : std::get<1>(start)) {
    const bool is_function =
        symbol.kind == SymbolKind::inner || symbol.kind == SymbolKind::exported ||
        (symbol.kind == SymbolKind::imported && symbol.layout == contract::none);
    if (is_function && symbol.address != contract::none &&
        unit.addresses[symbol.address] == address)
      return number;
    ++number;
  }
  return std::nullopt;
}

} // namespace

contract::Hash LinkedKernel::hash() const {
  if (files.size() == 1 && request.assumptions == contract::Assumptions{} &&
      request.checks == contract::Checks::none && !request.keeps_loops)
    return files.front().header.hash;
  std::string parts = serial::encode(request.links) + serial::encode(request.assumptions) +
                      serial::encode(request.checks) + serial::encode(request.keeps_loops);
  for (const StoredCode& file : files) parts += cache::bytes_of(file.header.hash);
  return cache::hash_of(parts);
}

const void* LinkedKernel::address_of(SymbolPlace place) const {
  const std::uint32_t number = request.file(place.file).symbols.at(place.symbol).address;
  const void* const* addresses = files.at(place.file).addresses;
  return addresses != nullptr && number != contract::none ? addresses[number] : nullptr;
}

LinkedKernel link(const StoredCode& record, const UnitFinder& find_unit) {
  record.check(contract::record_magic);
  LinkedKernel kernel{{.record = serial::decode<contract::Record>(record.bytes)}, {record}};
  std::vector<SymbolPlace> roots(kernel.request.record.code.symbols.size());
  for (std::uint32_t number = 0; number < roots.size(); ++number) roots[number] = {0, number};
  link_all_used(roots, find_unit, kernel);
  return kernel;
}

void assume(LinkedKernel& kernel, contract::Assumptions assumptions, const UnitLister& list_units,
            const UnitFinder& find_unit) {
  for (contract::Pin& pin : assumptions.pins) {
    const auto* address = reinterpret_cast<const void*>(pin.bits);
    if (address == nullptr) continue;
    for (const StoredCode& unit : list_units(address)) {
      const std::optional<std::uint32_t> symbol = function_at(address, unit);
      if (!symbol) continue;
      std::optional place = SymbolPlace{file_for(unit, kernel), *symbol};
      // One file may take the address of another's function.
      if (kernel.request.file(place->file).symbols[*symbol].kind == SymbolKind::imported)
        place = resolve(*place, find_unit, kernel);
      if (!place) continue;
      pin.function = *place;
      pin.bits = 0;
      link_all_used({pin.function}, find_unit, kernel);
      break;
    }
  }
  kernel.request.assumptions = std::move(assumptions);
}

} // namespace weft::detail::linking
