/// What the passes that prepare a kernel for SPIR-V and the emitter agree on.
#pragma once

#include "compiler/intrinsics.hpp"

#include <llvm/ADT/StringRef.h>

#include <compare>
#include <cstdint>

namespace weft::detail::compiler::spirv {

/// `i32 (i32 which, i32 axis)`: one of SPIR-V's built-in variables.
inline constexpr llvm::StringLiteral built_in_call = "weft.built_in";
/// `i32 ()`: a zero that no driver can fold.
inline constexpr llvm::StringLiteral opaque_zero_call = "weft.opaque_zero";
/// `<n x i32> (i32 use, i1 is_bfloat, ptr first, i32 stride)`: a lane's part of a cooperative
/// matrix. The name goes on, with the address space and `n`.
inline constexpr llvm::StringLiteral load_matrix_call = "weft.load_matrix";
/// `<8 x float> (i1 is_bfloat, <4 x i32> a, <4 x i32> b, <8 x float> c)`: its part of `c + a b`.
inline constexpr llvm::StringLiteral multiply_matrices_call = "weft.multiply_matrices";
/// The attribute that holds a local variable's offset.
inline constexpr llvm::StringLiteral offset_attribute = "weft.offset";

inline constexpr unsigned matrix_side = 16;
inline constexpr unsigned matrix_slots = 8; ///< The elements in each lane.

struct MatrixKind {
  /// SPIR-V numbers the uses as `FragmentRole` does.
  static constexpr unsigned accumulator = 2;

  unsigned use = 0;
  bool is_bfloat = false;

  /// A call that takes a kind has it in its first two arguments.
  static MatrixKind of(const llvm::CallBase& call) {
    return {static_cast<unsigned>(constant_argument(call, 0)), constant_argument(call, 1) != 0};
  }

  bool is_accumulator() const { return use == accumulator; }
  unsigned words() const { return is_accumulator() ? matrix_slots : matrix_slots / 2; }
  auto operator<=>(const MatrixKind&) const = default;
};

/// Vulkan has no pointer that can reach every kind of memory. A flat pointer is a global address,
/// or has one of these in its high half, which no address has.
inline constexpr std::uint64_t local_tag = 0x7a00'0000;
inline constexpr std::uint64_t private_tag = 0x7b00'0000;
/// The low half, at the start of local or private memory. It keeps the pointers apart from null,
/// and in order when they stray a little before the start.
inline constexpr std::uint32_t origin = 0x8000'0000;

} // namespace weft::detail::compiler::spirv
