/// Products of matrices that a wave holds.
#include "lanewise.hpp"

namespace weft::emulator {

namespace {

/// A register of an operand that has several. A constant stands for each of them.
Operand register_of(Operand operand, unsigned number) {
  operand.index += number;
  operand.registers = 1;
  return operand;
}

f32 from_half(u16 bits) { return static_cast<f32>(from_bits<f16>(bits)); }
f32 from_bfloat(u16 bits) { return from_bits<f32>(u32{bits} << 16); }

/// D = A B + C, all 16 by 16. Lane 16 q + r has four elements from 4 q on: of row r in A, and of
/// column r in the others.
template <f32 (*Widen)(u16)> void multiply(Wave& wave, const Instruction& instruction) {
  if (wave.exec() != ~u64{0}) throw Unsupported("a matrix instruction with inactive lanes");
  const auto& operands = instruction.operands;
  const std::array a{fetch<u32>(wave, register_of(operands[1], 0)),
                     fetch<u32>(wave, register_of(operands[1], 1))};
  const std::array b{fetch<u32>(wave, register_of(operands[2], 0)),
                     fetch<u32>(wave, register_of(operands[2], 1))};
  const auto element = [](const auto& factor, unsigned line, unsigned k) {
    return Widen(static_cast<u16>(factor[k / 2 % 2][k / 4 * 16 + line] >> k % 2 * 16));
  };
  std::array<Lanes<f32>, 4> sums;
  for (unsigned part = 0; part < 4; ++part) {
    sums[part] = fetch<f32>(wave, register_of(operands[3], part));
    for (unsigned lane = 0; lane < wave_size; ++lane)
      for (unsigned k = 0; k < 16; ++k)
        sums[part][lane] += element(a, lane / 16 * 4 + part, k) * element(b, lane % 16, k);
  }
  for (unsigned part = 0; part < 4; ++part) {
    Instruction one = instruction;
    one.operands[0] = register_of(operands[0], part);
    put(wave, one, sums[part]);
  }
}

} // namespace

void define_matrix_opcodes() {
  define("v_mfma_f32_16x16x16_f16", {multiply<from_half>, Family::vector});
  define("v_mfma_f32_16x16x16_bf16", {multiply<from_bfloat>, Family::vector});
}

} // namespace weft::emulator
