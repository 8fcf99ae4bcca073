/// Small matrices that a subgroup holds in its registers, and multiplies with matrix instructions.
#pragma once

#include <weft/half.hpp>
#include <weft/kernel/subgroup.hpp>

#include <bit>

namespace weft {

/// Every fragment has this many rows and columns.
inline constexpr int fragment_size = 16;

namespace detail {

/// What `weft_matrix_layout` gives. The vendors' instructions each fix which lane has which
/// element. Vulkan's cooperative matrices leave that to the driver, which has to be asked.
enum class MatrixLayout : int { emulated, nvidia, amd, cooperative };

inline MatrixLayout matrix_layout() { return static_cast<MatrixLayout>(weft_matrix_layout()); }

enum class FragmentRole : std::uint8_t { left, right, total };

inline constexpr int fragment_elements = fragment_size * fragment_size;

struct FragmentPlace {
  int row;
  int column;
};

inline FragmentPlace place_in_fragment(FragmentRole role, int lane, int slot) {
  if (matrix_layout() == MatrixLayout::emulated) {
    const int number = slot * weft_subgroup_size() + lane;
    return {number / fragment_size, number % fragment_size};
  }
  if (matrix_layout() == MatrixLayout::amd) {
    const int run = lane / 16 * 4 + slot;
    return role == FragmentRole::left ? FragmentPlace{lane % 16, run}
                                      : FragmentPlace{run, lane % 16};
  }
  // Each pair of slots is in one of four squares of 8, which go down and then across.
  const int top = slot / 2 % 2 * 8;
  const int left = slot / 4 * 8;
  const int pair = lane % 4 * 2 + slot % 2;
  return role == FragmentRole::right ? FragmentPlace{top + pair, left + lane / 4}
                                     : FragmentPlace{top + lane / 4, left + pair};
}

/// Calls `visit(slot, row, column)` for each element that this lane has. A fragment has room for
/// all elements, as a subgroup of one needs. What a device does not use costs nothing.
template <FragmentRole Role, class T, class Visit> void for_each_slot(const Visit& visit) {
  if (items_in_group() % weft_subgroup_size() != 0)
    weft_fail("a kernel with fragments needs a group size that is a multiple of the subgroup size");
  const int lane = Subgroup().lane();
  for (int slot = 0; slot < fragment_elements / weft_subgroup_size(); ++slot) {
    FragmentPlace place = place_in_fragment(Role, lane, slot);
    if (matrix_layout() == MatrixLayout::cooperative) {
      const auto number = static_cast<std::uint8_t>(
          weft_fragment_places(static_cast<int>(Role), std::is_same_v<T, BFloat16>) >> 8 * slot);
      place = {number / fragment_size, number % fragment_size};
    }
    visit(slot, place.row, place.column);
  }
}

} // namespace detail

class Accumulator;

namespace detail {

template <HalfPrecision T, FragmentRole Role> class FactorFragment {
public:
  /// Takes `element(row, column)` for each element. Each is called for once, by some lane.
  template <class Element> void generate(const Element& element) {
    for_each_slot<Role, T>([&](int slot, int row, int column) {
      const std::uint32_t bits = T(element(row, column)).bits;
      words_[slot / 2] = slot % 2 == 0 ? bits : words_[slot / 2] | bits << 16;
    });
  }

  void load(const T* first, Index row_stride, Index column_stride = 1) {
    generate([&](int row, int column) { return first[row * row_stride + column * column_stride]; });
  }

  /// The same for rows that each start on a multiple of 16 bytes. It is fastest from local memory.
  void load_aligned(const T* first, int row_stride) {
    const auto take = [&](weft_words own) {
      for_each_slot<Role, T>([&](int slot, int, int) { words_[slot / 2] = own[slot / 2]; });
    };
    if (matrix_layout() == MatrixLayout::cooperative)
      return take(weft_load_fragment(static_cast<int>(Role), std::is_same_v<T, BFloat16>, first,
                                     row_stride));
    if (matrix_layout() != MatrixLayout::nvidia) return load(first, row_stride);
    const int lane = Subgroup().lane();
    using Row [[gnu::may_alias]] = weft_words;
    take(weft_spread_rows(
        *reinterpret_cast<const Row*>(first + lane % 16 * row_stride + lane / 16 * 8),
        Role == FragmentRole::right));
  }

private:
  friend class weft::Accumulator;

  /// As the instructions take it. AMD's has only two words.
  weft_words operand() const {
    const bool is_whole = matrix_layout() != MatrixLayout::amd;
    return weft_words{words_[0], words_[1], is_whole ? words_[2] : 0, is_whole ? words_[3] : 0};
  }

  /// When emulated. `slot` is the same in all lanes.
  float from_lane(int slot, int lane) const {
    const std::uint32_t word = weft_shuffle(words_[slot / 2], lane);
    return std::bit_cast<T>(static_cast<std::uint16_t>(word >> slot % 2 * 16));
  }

  std::uint32_t words_[fragment_elements / 2];
};

} // namespace detail

/// The factors of a product, of `Half` or `BFloat16`. Every item of a subgroup must make the same
/// calls of a fragment, with the same arguments.
template <class T> using LeftFragment = detail::FactorFragment<T, detail::FragmentRole::left>;
template <class T> using RightFragment = detail::FactorFragment<T, detail::FragmentRole::right>;

/// A fragment of floats, which starts as zeros.
class Accumulator {
public:
  Accumulator() {
    for_each([](float& element, int, int) { element = 0; });
  }

  /// Calls `visit(element, row, column)` once for each element, in the lane that has it.
  template <class Visit> void for_each(const Visit& visit) {
    detail::for_each_slot<detail::FragmentRole::total, float>(
        [&](int slot, int row, int column) { visit(values_[slot], row, column); });
  }

  template <class T> void store(T* first, Index row_stride, Index column_stride = 1) {
    for_each([&](float element, int row, int column) {
      first[row * row_stride + column * column_stride] = static_cast<T>(element);
    });
  }

  /// Adds the product. Its terms are exact, and are summed in `float`, in an order and with a
  /// rounding that are the device's own.
  template <class T> void multiply_add(const LeftFragment<T>& a, const RightFragment<T>& b) {
    if (detail::matrix_layout() == detail::MatrixLayout::emulated) return emulate(a, b);
    weft_add_product(std::is_same_v<T, BFloat16>, a.operand(), b.operand(), values_);
  }

private:
  template <class T> void emulate(const LeftFragment<T>& a, const RightFragment<T>& b) {
    const int width = weft_subgroup_size();
    detail::for_each_slot<detail::FragmentRole::total, float>([&](int slot, int row, int column) {
      const auto first = detail::place_in_fragment(detail::FragmentRole::total, 0, slot);
      for (int k = 0; k < fragment_size; ++k)
        values_[slot] += a.from_lane((first.row * fragment_size + k) / width,
                                     (row * fragment_size + k) % width) *
                         b.from_lane((k * fragment_size + first.column) / width,
                                     (k * fragment_size + column) % width);
    });
  }

  float values_[detail::fragment_elements];
};

} // namespace weft
