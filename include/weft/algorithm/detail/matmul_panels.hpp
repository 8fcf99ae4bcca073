/// The product of large matrices of half precision, with instructions that read local memory.
#pragma once

#include <weft/algorithm/detail/matmul_fragments.hpp>

namespace weft::detail {

/// A square of halves, as those instructions want it. It starts on a multiple of 1,024 bytes.
template <class T> struct Panel {
  static constexpr int side = 64;

  /// The runs of 8 in each row are permuted, so that a column lies in different banks.
  T& run_at(int row, int column) { return cells[row][column ^ row % 8 * 8]; }

  T cells[side][side];
};

/// Each half of a group makes 64 rows of a block of `c`. Two later slabs are on their way while one
/// is multiplied. A device that lacks the instructions multiplies fragments instead.
template <class T, class Out> struct PanelProduct : FragmentProduct<T, Out, 256, Panel<T>::side> {
  static constexpr int width = 256;
  static constexpr int side = Panel<T>::side;
  using Fragments = FragmentProduct<T, Out, width, side>;

  void run_on(const Stream& stream) const {
    constexpr std::size_t bytes = stages * sizeof(Stage) + alignment;
    const bool has_room = stream.device().info().local_memory_bytes > bytes;
    this->template launch_as<lanes>(stream, *this, has_room ? bytes : Fragments::local_bytes);
  }

  void operator()(Item<3> item) const {
    if (!weft_has_panels()) return Fragments::operator()(item);
    const Block block = this->block_of(item);
    const bool interior = this->is_interior(block);
    const Index inner = this->b.shape(1);
    auto* room = item.dynamic_local<std::byte>();
    auto* ring =
        reinterpret_cast<Stage*>(room + -reinterpret_cast<std::uintptr_t>(room) % alignment);
    const auto fetch = [&](Index first, int stage) {
      if (interior && first + side <= inner)
        fetch_slabs<true>(block, first, ring[stage]);
      else if (first < inner)
        fetch_slabs<false>(block, first, ring[stage]);
    };
    fetch(0, 0);
    weft_await_transit(1);
    fetch(side, 1);

    const int half = item_in_group() / (side / fragment_size * lanes);
    float totals[width / 2]{};
    int stage = 0;
    for (Index first = 0; first < inner; first += side, stage = (stage + 1) % stages) {
      const auto multiply = [&] {
        weft_multiply_panels(std::is_same_v<T, BFloat16>, &ring[stage].a[half], ring[stage].b,
                             totals);
      };
      weft_await_transit(1);
      item.barrier();
      // One half keeps the matrix units busy while the other fetches.
      if (half == 0) multiply();
      fetch(first + Index{2} * side, (stage + 2) % stages);
      if (half != 0) multiply();
    }
    const Block corner{block.matrix, block.top + item.subgroup().id() * fragment_size, block.left};
    if (interior)
      write<true>(totals, corner, item.subgroup().lane());
    else
      write<false>(totals, corner, item.subgroup().lane());
  }

private:
  using Block = Fragments::Block;
  static constexpr int lanes = 32;
  static constexpr int stages = 3;
  static constexpr std::size_t alignment = 1024;

  struct Stage {
    Panel<T> a[Fragments::height / side];
    Panel<T> b[width / side];
  };

  template <bool Whole> void fetch_slabs(const Block& block, Index first, Stage& to) const {
    this->template each_run<Fragments::height, side>([&](int, int i, int j) {
      this->as_run(to.a[i / side].run_at(i % side, j)) = weft_in_transit(
          this->template run_at<Whole>(this->a, block.matrix, block.top + i, first + j));
    });
    this->template each_run<side, width>([&](int, int i, int j) {
      this->as_run(to.b[j / side].run_at(i, j % side)) = weft_in_transit(
          this->template run_at<Whole>(this->b, block.matrix, first + i, block.left + j));
    });
  }

  /// A subgroup's totals lie as in a row of accumulators.
  template <bool Whole>
  void write(const float (&totals)[width / 2], const Block& corner, int lane) const {
    constexpr int slots = fragment_elements / lanes;
#pragma unroll
    for (int number = 0; number < width / 2; ++number) {
      const FragmentPlace place = place_in_fragment(FragmentRole::total, lane, number % slots);
      this->template write_one<Whole>(totals[number], corner, place.row,
                                      number / slots * fragment_size + place.column);
    }
  }
};

} // namespace weft::detail
