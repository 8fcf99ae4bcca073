#include "opcodes.hpp"

#include <mutex>
#include <unordered_map>

namespace weft::emulator {

namespace {

/// Never destroyed, since a thread may load code while the process exits.
auto& table = *new std::unordered_map<std::string, Opcode>;

} // namespace

Opcode& define(std::string_view name, const Opcode& opcode) {
  const auto [entry, is_new] = table.emplace(name, opcode);
  if (!is_new) throw std::logic_error(entry->first + " is defined twice");
  return entry->second;
}

const Opcode* find_opcode(const std::string& name) {
  static std::once_flag defined;
  std::call_once(defined, [] {
    define_scalar_opcodes();
    define_control_opcodes();
    define_integer_opcodes();
    define_real_opcodes();
    define_division_opcodes();
    define_comparison_opcodes();
    define_packed_opcodes();
    define_lane_opcodes();
    define_matrix_opcodes();
    define_memory_opcodes();
  });
  const auto found = table.find(name);
  return found == table.end() ? nullptr : &found->second;
}

} // namespace weft::emulator
