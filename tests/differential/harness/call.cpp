#include "call.hpp"

#include <weft/copy.hpp>

#include <cstdio>
#include <sstream>

namespace differential {
namespace {

constexpr u64 first_digest = 0x400000003;

template <class T, int N> void bind(weft::Array<T, N>& array, const View& view) {
  weft::detail::View<T, N> bound{
      reinterpret_cast<T*>(view.device_data()), view.buffer->device.view().owner, {}, {}};
  for (int dim = 0; dim < N; ++dim) {
    bound.shape[dim] = view.shape[dim];
    bound.strides[dim] = view.strides[dim];
  }
  array = weft::Array<T, N>(bound);
}

void bind(HostView& array, const View& view) {
  array = {view.host_data(), view.shape, view.strides};
}

template <class Side, int N> struct Bound : ArgumentsAndTables<Side, u8, u8, N> {
  std::array<u8*, 4> row_pointers;
};

template <class Side, int N>
std::shared_ptr<const Captures> bind_all(const Views& views, const Values& values) {
  const auto bound = std::make_shared<Bound<Side, N>>();
  static_cast<Captures&>(*bound) = values.captures;
  bind(bound->w0, views.w0);
  bind(bound->w1, views.w1);
  bind(bound->r0, views.r0);
  bind(bound->g0, views.g0);
  bind(bound->w2, views.w2);
  bind(bound->r1, views.r1);
  bind(bound->g1, views.g1);
  bind(bound->cells, views.cells);
  bound->both = {bound->w0, bound->w1};

  Buffer& home = *views.w0.buffer;
  const View anchor{&home, std::ssize(home.host) / home.element.size - 1, {1, 1, 1}, {1, 0, 0}};
  bind(bound->anchor, anchor);
  bound->hop = views.w0.offset - anchor.offset;

  const auto data = std::is_same_v<Side, Host> ? &View::host_data : &View::device_data;
  bound->row_pointers = {nullptr, (views.w0.*data)(), (views.unnamed.*data)(), (views.g0.*data)()};
  if constexpr (std::is_same_v<Side, Host>)
    bound->rows = {{static_cast<void*>(bound->row_pointers.data()), {4, 1, 1}, {1, 0, 0}}};
  else
    bound->rows = weft::to_device(bound->row_pointers);

  // Each differs from the global table of its name.
  std::ranges::reverse_copy(values.tables.low, bound->low);
  std::ranges::reverse_copy(values.tables.high, bound->high);
  std::ranges::reverse_copy(values.tables.last, bound->last);
  bound->tables = &values.tables;
  return bound;
}

template <class Side>
std::shared_ptr<const Captures> bind_all(int rank, const Views& views, const Values& values) {
  return std::array{bind_all<Side, 1>, bind_all<Side, 2>, bind_all<Side, 3>}[rank - 1](views,
                                                                                       values);
}

} // namespace

Index HostView::offset(Index i, Index j, Index k) const {
  if (i < 0 || j < 0 || k < 0 || i >= extents[0] || j >= extents[1] || k >= extents[2]) {
    std::puts("the generator made an index that is out of range");
    std::abort();
  }
  return i * steps[0] + j * steps[1] + k * steps[2];
}

template <int N> weft::Box<N> Domain::box() const {
  weft::Box<N> box;
  for (int dim = 0; dim < N; ++dim) {
    box.begin[dim] = begin[dim];
    box.end[dim] = end[dim];
  }
  return box;
}

weft::Box<4> Domain::widened(int place) const {
  weft::Box<4> box;
  for (int dim = 0, own = 0; dim < 4; ++dim) {
    box.begin[dim] = dim == place ? -1 : begin[own];
    box.end[dim] = dim == place ? 1 : end[own++];
  }
  return box;
}

template <int N> weft::Grid<N> Domain::grid() const {
  weft::Grid<N> grid{{}, {}, sizeof(u64) * most_items};
  for (int dim = 0; dim < N; ++dim) {
    grid.groups[dim] = end[dim] / group_size[dim];
    grid.group_size[dim] = group_size[dim];
  }
  return grid;
}

template weft::Box<1> Domain::box() const;
template weft::Box<2> Domain::box() const;
template weft::Box<3> Domain::box() const;
template weft::Grid<1> Domain::grid() const;
template weft::Grid<2> Domain::grid() const;
template weft::Grid<3> Domain::grid() const;

Call::Call(const Kernel& kernel, const Domain& domain, const Views& views, const Values& values)
    : kernel_(&kernel), domain_(domain), views_(views), values_(std::make_shared<Values>(values)),
      on_device_(bind_all<Device>(kernel.rank, views, *values_)),
      on_host_(bind_all<Host>(kernel.rank, views, *values_)) {
  domain_.begin[kernel.rank - 1] += values.captures.origin;
  domain_.end[kernel.rank - 1] += values.captures.origin;
}

u64 Call::run_on_host() const {
  values_->set_globals();
  u64 result = first_digest;
  const auto run_item = [&](Index i, Index j, Index k) {
    (*on_host_.*kernel_->run_item)(i, j, k, result);
  };
  const auto& [begin, end, size, options] = domain_;
  if (kernel_->has_groups()) {
    run_groups_on_host({end[0] / size[0], end[1] / size[1], end[2] / size[2]}, size,
                       weft::default_device().info().subgroup_size, [&] { run_item(0, 0, 0); });
    return result;
  }
  for (Index i = begin[0]; i < end[0]; ++i)
    for (Index j = begin[1]; j < end[1]; ++j)
      for (Index k = begin[2]; k < end[2]; ++k) run_item(i, j, k);
  return result;
}

u64 Call::launch(const weft::Stream& stream) const {
  values_->set_globals();
  u64 result = first_digest;
  (*on_device_.*kernel_->launch)(stream, domain_, result);
  return result;
}

std::string Call::describe() const {
  std::ostringstream text;
  const int rank = kernel_->rank;
  text << "indices";
  for (int dim = 0; dim < rank; ++dim)
    text << ' ' << domain_.begin[dim] << ".." << domain_.end[dim];
  text << "; group size";
  if (kernel_->has_groups())
    for (int dim = 0; dim < rank; ++dim) text << ' ' << domain_.group_size[dim];
  else
    text << ' ' << domain_.options.group_size;
  for (const auto& [name, view] : {std::pair{"w0", views_.w0},
                                   {"w1", views_.w1},
                                   {"r0", views_.r0},
                                   {"g0", views_.g0},
                                   {"w2", views_.w2},
                                   {"r1", views_.r1},
                                   {"g1", views_.g1}})
    text << "; " << name << ": " << view.describe(rank);
  const Captures& captures = values_->captures;
  text << "; k0 to k5: " << captures.k0 << ' ' << +captures.k1 << ' ' << captures.k2 << ' '
       << captures.k3 << ' ' << captures.k4 << ' ' << captures.k5;
  return text.str();
}

} // namespace differential
