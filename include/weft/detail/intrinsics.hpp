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

/// Tells the profiler that a loop's dimensions have been put in memory's order.
void weft_permuted() noexcept;

/// A number that few of the threads now running share, in any kind of kernel. It says where to
/// start looking for a free slot, and nothing else may depend on it.
std::uint32_t weft_thread_hint() noexcept;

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
/// The last two for a *row*: the items that differ only on axis 0, whose size is a power of two.
/// Rows need not call them together. A row is one item or one subgroup, except on a GPU that
/// `allows_locks`, where it may be any part of a subgroup.
void weft_row_barrier() noexcept;
std::uint32_t weft_row_shuffle(std::uint32_t value, int lane) noexcept;
std::uint64_t weft_ballot(bool predicate) noexcept;
/// A bit for each lane whose `value` has the same low `bits` bits. `bits` is a constant, 1 to 32.
std::uint64_t weft_match(std::uint32_t value, int bits) noexcept;

using weft_words [[gnu::vector_size(16)]] = std::uint32_t;

/// A `MatrixLayout`. The next four may be reached only with the layouts that they are for, and
/// their flags and roles are constants.
int weft_matrix_layout() noexcept;
/// Adds `a b` to this lane's part of an accumulator, by matrix instructions.
void weft_add_product(bool is_bfloat, weft_words a, weft_words b, float* totals) noexcept;
/// NVIDIA's alone. Each 8 lanes give the rows of a square of 8 by 8 halves. A lane gets a pair from
/// each square, or from its transpose.
weft_words weft_spread_rows(weft_words row, bool transposes) noexcept;
/// Vulkan's alone. A byte for each of this lane's elements: its number in row-major order.
std::uint64_t weft_fragment_places(int role, bool is_bfloat) noexcept;
/// Likewise. This lane's part of a factor whose rows each start on a multiple of 16 bytes.
weft_words weft_load_fragment(int role, bool is_bfloat, const void* first, int row_stride) noexcept;

/// The next three may be reached only where this holds.
bool weft_has_panels() noexcept;
/// Adds `a b` to the 128 totals of each item in four subgroups. `a` is a `Panel` in local memory,
/// and `b` is four side by side.
void weft_multiply_panels(bool is_bfloat, const void* a, const void* b, float* totals) noexcept;
/// `run`, whose store to local memory need not be done until `weft_await_transit`.
weft_words weft_in_transit(weft_words run) noexcept;
/// Makes a batch of this item's stores since the last call, and waits for all batches but the
/// latest `pending`, which is a constant.
void weft_await_transit(int pending) noexcept;
}
