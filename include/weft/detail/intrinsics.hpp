/// The calls that Weft's compiler replaces with device code. They have no meaning on the host.
///
/// An axis counts from the contiguous dimension: 0 is the last dimension of a grid.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {

/// `base` moved by `index * stride` elements, where `index` is meant to be below `extent`.
void* weft_step(const void* base, std::int64_t index, std::int64_t extent, std::int64_t stride,
                std::size_t element_size) noexcept;

/// Ends this item with a `KernelError`. `message` is a string literal.
[[noreturn]] void weft_fail(const char* message) noexcept;

/// Asks for the capture that `bits` comes from to be compiled in.
void weft_constant(std::uint64_t bits) noexcept;

/// `more`, as the condition of a loop whose iterations may run at once, like a `for_each`'s.
bool weft_independent(bool more) noexcept;

/// Shows where in the closure the kernel's `Traversal` lies.
void weft_traversal(const void* promise) noexcept;
/// `index`, for a kernel that is about to work on it. There is a call for each axis, from the last,
/// and `outer` is what the one before gave. Fusion runs earlier loops' bodies after axis 0's.
std::int64_t weft_visit(std::int64_t index, int axis, std::int64_t outer) noexcept;

std::int64_t weft_local_id(int axis) noexcept;
std::int64_t weft_group_id(int axis) noexcept;
std::int64_t weft_group_size(int axis) noexcept;
std::int64_t weft_group_count(int axis) noexcept;

/// Memory shared by a group, distinct for each call once everything is inlined. `bytes` may depend
/// on the group's size and the subgroup's.
void* weft_local_memory(std::size_t bytes, std::size_t alignment) noexcept;
void* weft_dynamic_local_memory() noexcept;
void weft_barrier() noexcept;

int weft_subgroup_size() noexcept;
void weft_subgroup_barrier() noexcept;
/// The `value` of the item in `lane`, which is below the subgroup's size.
std::uint32_t weft_shuffle(std::uint32_t value, int lane) noexcept;
std::uint64_t weft_ballot(bool predicate) noexcept;
/// A bit for each lane whose `value` has the same low `bits` bits. `bits` is a constant, 1 to 32.
std::uint64_t weft_match(std::uint32_t value, int bits) noexcept;

using weft_words [[gnu::vector_size(16)]] = std::uint32_t;
using weft_floats [[gnu::vector_size(16)]] = float;

/// A `MatrixLayout`. The next two may be reached only where that is not `emulated`.
int weft_matrix_layout() noexcept;
/// This lane's part of `c + a b`, by one matrix instruction. The flags of both are constants.
weft_floats weft_multiply_fragments(bool is_bfloat, weft_words a, weft_words b,
                                    weft_floats c) noexcept;
/// NVIDIA's alone. Each 8 lanes give the rows of a square of 8 by 8 halves. A lane gets a pair from
/// each square, or from its transpose.
weft_words weft_spread_rows(weft_words row, bool transposes) noexcept;
}
