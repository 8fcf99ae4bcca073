/// What the calls that Weft's compiler replaces do if host code reaches them.
#include <weft/detail/intrinsics.hpp>
#include <weft/detail/kernel.hpp>

#include <cstdio>
#include <exception>

bool weft::in_kernel() noexcept { return false; }

weft::detail::KernelSite* weft::detail::weft_kernel_site(void (* /*entry*/)()) noexcept {
  return nullptr;
}

// Only a kernel is given an Item. Code that makes its own sees one group of one item, with no local
// memory.
extern "C" {

void* weft_step(const void* base, std::int64_t index, std::int64_t /*extent*/, std::int64_t stride,
                std::size_t element_size) noexcept {
  return static_cast<char*>(const_cast<void*>(base)) +
         index * stride * static_cast<std::int64_t>(element_size);
}

/// Weft's headers call it only under `in_kernel()`, and it can neither return nor throw.
void weft_fail(const char* message) noexcept {
  static_cast<void>(std::fprintf(stderr, "weft: weft_fail outside a kernel: %s\n", message));
  std::terminate();
}

void weft_constant(std::uint64_t /*bits*/) noexcept {}
bool weft_independent(bool more) noexcept { return more; }

void weft_traversal(const void* /*promise*/) noexcept {}
std::int64_t weft_visit(std::int64_t index, int /*axis*/, std::int64_t /*outer*/) noexcept {
  return index;
}
void weft_permuted() noexcept {}

std::uint32_t weft_thread_hint() noexcept { return 0; }
std::int64_t weft_local_id(int /*axis*/) noexcept { return 0; }
std::int64_t weft_group_id(int /*axis*/) noexcept { return 0; }
std::int64_t weft_group_size(int /*axis*/) noexcept { return 1; }
std::int64_t weft_group_count(int /*axis*/) noexcept { return 1; }

void* weft_local_memory(std::size_t /*bytes*/, std::size_t /*alignment*/) noexcept {
  return nullptr;
}
void* weft_dynamic_local_memory() noexcept { return nullptr; }
void weft_barrier() noexcept {}

int weft_subgroup_size() noexcept { return 1; }
void weft_subgroup_barrier() noexcept {}
std::uint32_t weft_shuffle(std::uint32_t value, int /*lane*/) noexcept { return value; }
void weft_row_barrier() noexcept {}
std::uint32_t weft_row_shuffle(std::uint32_t value, int /*lane*/) noexcept { return value; }
std::uint64_t weft_ballot(bool predicate) noexcept { return predicate ? 1 : 0; }
std::uint64_t weft_match(std::uint32_t /*value*/, int /*bits*/) noexcept { return 1; }

int weft_matrix_layout() noexcept { return 0; }
void weft_add_product(bool /*is_bfloat*/, weft_words /*a*/, weft_words /*b*/,
                      float* /*totals*/) noexcept {}
weft_words weft_spread_rows(weft_words row, bool /*transposes*/) noexcept { return row; }
std::uint64_t weft_fragment_places(int /*role*/, bool /*is_bfloat*/) noexcept { return 0; }
weft_words weft_load_fragment(int /*role*/, bool /*is_bfloat*/, const void* /*first*/,
                              int /*row_stride*/) noexcept {
  return weft_words{};
}

bool weft_has_panels() noexcept { return false; }
void weft_multiply_panels(bool /*is_bfloat*/, const void* /*a*/, const void* /*b*/,
                          float* /*totals*/) noexcept {}
weft_words weft_in_transit(weft_words run) noexcept { return run; }
void weft_await_transit(int /*pending*/) noexcept {}
}
