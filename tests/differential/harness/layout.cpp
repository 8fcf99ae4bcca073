#include "layout.hpp"

namespace differential {
namespace {

using Shape = std::array<Index, 3>;

Shape loop_shape(int rank, Index indices, Dice& dice, Domain& domain) {
  const bool is_large = indices >= whole_tiles;
  Shape shape{1, 1, 1};
  for (int dim = 0; dim < rank; ++dim) {
    Index& extent = shape[dim];
    if (dim < rank - 1) {
      const bool is_tall = is_large && dim == rank - 2 && dice.one_in(2);
      extent = is_tall ? 17 + dice.below(24) : 1 + dice.below(is_large ? 2 : 5);
      indices /= extent;
    } else {
      extent = indices * (6 + dice.below(5)) / 10 + 8;
      if (dice.one_in(2)) extent = (extent + 15) / 16 * 16;
    }
    const bool trims = extent > 7 && dice.one_in(2);
    domain.begin[dim] = trims ? dice.below(4) : 0;
    domain.end[dim] = extent - (trims ? dice.below(4) : 0);
  }
  if (dice.one_in(5)) domain.options.group_size = dice.among({1, 32, 96, 256});
  return shape;
}

Shape nest_shape(int rank, Index indices, Dice& dice, Domain& domain) {
  constexpr Index rim = 2;
  const auto side = static_cast<Index>(std::pow(static_cast<double>(indices), 1.0 / rank));
  Shape shape{1, 1, 1};
  for (int dim = 0; dim < rank; ++dim) {
    Index& extent = shape[dim];
    extent = side / 2 + dice.below(side) + 2 * rim + 1;
    if (!dice.one_in(4)) extent = (extent + 3) / 4 * 4;
    domain.begin[dim] = rim;
    domain.end[dim] = extent - rim;
  }
  if (dice.one_in(8)) domain.options.group_size = dice.among({1, 32, 96, 256});
  return shape;
}

Shape grid_shape(const Kernel& kernel, Dice& dice, Domain& domain) {
  const bool is_fixed = kernel.form == Form::groups_of_64;
  Index room = is_fixed ? 64 : dice.among({1, 7, 16, 32, 33, 48, 64, 64, 100, 128, most_items});
  for (int dim = 0; dim < kernel.rank; ++dim) {
    Index& size = domain.group_size[dim];
    size = dim == kernel.rank - 1 ? room : is_fixed ? 1 : std::min(room, 1 + dice.below(4));
    room /= size;
    domain.end[dim] = size * (1 + dice.below(3));
  }
  return domain.end;
}

/// Views that share no element.
void add_views(std::initializer_list<View*> views, int rank, const Shape& shape, Element element,
               bool are_odd, bool is_nest, Memory& memory, Dice& dice) {
  enum Manner { apart, one_after_another, interleaved };
  const Index count = std::ssize(views);
  const Index manner = are_odd ? dice.below(3) : apart;
  const Index lead = are_odd ? dice.below(5) : 0;
  const Index padding = are_odd ? dice.below(4) : 0;
  const bool by_columns = (are_odd || is_nest) && dice.one_in(3);

  View next{.shape = shape};
  Index span = manner == interleaved ? count : 1;
  for (int k = 0; k < rank; ++k) {
    const int dim = by_columns ? k : rank - 1 - k;
    next.strides[dim] = span;
    span *= shape[dim] + padding;
  }
  next.offset = lead;
  for (View* view : views) {
    if (next.buffer == nullptr || manner == apart)
      next.buffer =
          memory.add(lead + span * (manner == one_after_another ? count : 1) + 8, element, dice);
    *view = next;
    for (int dim = 0; dim < rank; ++dim)
      if (are_odd && dice.one_in(5)) view->flip(dim);
    next.offset += manner == apart ? 0 : manner == one_after_another ? span : 1;
  }
}

} // namespace

Layout lay_out(const Kernel& kernel, Index indices, bool are_odd, Dice& dice) {
  Layout layout;
  auto& [memory, domain, views] = layout;
  const bool is_nest = kernel.form == Form::nest;
  const Shape shape = kernel.has_groups() ? grid_shape(kernel, dice, domain)
                      : is_nest           ? nest_shape(kernel.rank, indices, dice, domain)
                                          : loop_shape(kernel.rank, indices, dice, domain);
  add_views({&views.w0, &views.w1, &views.r0, &views.g0}, kernel.rank, shape, kernel.first, are_odd,
            is_nest, memory, dice);
  add_views({&views.w2, &views.r1, &views.g1}, kernel.rank, shape, kernel.second, are_odd, is_nest,
            memory, dice);
  if (are_odd || dice.one_in(3)) {
    if (dice.one_in(3)) views.w1 = views.w0;
    if (dice.one_in(2)) views.r0 = dice.one_in(2) ? views.w0 : views.w1;
    if (dice.one_in(2)) views.r1 = views.w2;
  }
  if (are_odd && dice.one_in(6)) views.g0.strides[kernel.rank - 1] = 0;
  views.cells = {memory.add(24, {sizeof(u32), 0}, dice), 0, {24, 1, 1}, {1, 0, 0}};
  views.unnamed = views.w0;
  views.unnamed.buffer =
      memory.add(std::ssize(views.w0.buffer->host) / kernel.first.size, kernel.first, dice);
  return layout;
}

} // namespace differential
