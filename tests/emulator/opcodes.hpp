/// The table of what each mnemonic does. The meanings are those of the pseudo-code in AMD's
/// reference guides to the CDNA instruction sets.
#pragma once

#include "instruction.hpp"

#include <string_view>

namespace weft::emulator {

/// Decides which modifiers an opcode takes.
enum class Family { scalar, branch, wait, vector, packed, mixed, memory, indexing };

struct Opcode {
  Run run;
  Family family = Family::scalar;
  /// For vector arithmetic: where the sources start, and a bit for each operand that is real.
  u8 first_source = 1;
  u8 reals = 0;
  /// The result is also the last source.
  bool accumulates = false;
  /// It writes one half of a register and keeps the other. Most 16-bit opcodes clear that.
  bool keeps_half = false;
  /// For memory: each operand's slot, as the letters of "radebo". An atomic may lack the first.
  std::string_view slots{};
  Locate locate = nullptr;
};

/// Null if there is none. An integer opcode that saturates has " clamp" after its name.
const Opcode* find_opcode(const std::string& name);

/// For the functions below, which `find_opcode` calls once.
Opcode& define(std::string_view name, const Opcode& opcode);

void define_scalar_opcodes();
void define_control_opcodes();
void define_integer_opcodes();
void define_real_opcodes();
void define_division_opcodes();
void define_comparison_opcodes();
void define_packed_opcodes();
void define_lane_opcodes();
void define_matrix_opcodes();
void define_memory_opcodes();

} // namespace weft::emulator
