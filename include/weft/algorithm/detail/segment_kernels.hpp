/// Folds many stretches of memory, each to a value of its own.
///
/// `Segments` has `value_type`, `count()`, `at(number)`, which gives a `Segment`, and
/// `finish(number, total, op)`, which takes a `Running` that has not started if the segment is
/// empty. It may have `traversal(segments_per_group)` too.
#pragma once

#include <weft/algorithm/detail/serial_fold.hpp>
#include <weft/for_each.hpp>
#include <weft/launch.hpp>

namespace weft::detail {

/// Elements of type `E`, as a sequence of `T`.
template <class T, class E> struct Segment {
  using value_type = T;
  static constexpr int rank = 1;

  const E* first;
  Index stride;
  Index length;

  static Shape<1> position(Index linear) { return linear; }
  T at(const Shape<1>& where) const { return (*this)[where[0]]; }
  T operator[](Index i) const { return static_cast<T>(first[i * stride]); }
  static void advance(Shape<1>& where, Index count = 1) { where[0] += count; }
};

template <class Segments, class Op> struct SegmentFold {
  using T = typename Segments::value_type;

  Segments segments;
  Bits<Op> op;

  /// `sharers` is an `Item` or a `Subgroup`, all of whose items call this.
  template <class Sharers, class S>
  Running<T> fold_together(Sharers sharers, const S& values) const {
    if (values.length == 0) return {};
    const auto rest = [&](Index j) { return values[j + 1]; };
    if constexpr (commutes<Op, T>) {
      // Starting from the last keeps the others' loads aligned.
      const auto front = [&](Index j) { return values[j]; };
      return starting_at(
          sharers.transform_reduce(values.length - 1, values[values.length - 1], *op, front));
    } else {
      return starting_at(sharers.transform_reduce(values.length - 1, values[0], *op, rest));
    }
  }
};

/// For CPUs: a thread for each segment.
template <class Segments, class Op> struct ThreadSegments : SegmentFold<Segments, Op> {
  using T = typename Segments::value_type;

  void operator()(Index number) const {
    const auto values = this->segments.at(number);
    const auto fold = [&](Index first, Index count) {
      return fold_on_cpu(values, first, count, *this->op);
    };
    Running<T> total;
    if (values.length > 0) total = starting_at(fold_blocks<T>(values.length, *this->op, fold));
    this->segments.finish(number, total, *this->op);
  }
};

/// For GPUs: each subgroup has `per_subgroup` segments. A lane folds one of them alone if it is no
/// longer than `longest_alone`, and the whole subgroup folds each of the others.
template <class Segments, class Op> struct SubgroupSegments : SegmentFold<Segments, Op> {
  using T = typename Segments::value_type;

  Index per_subgroup;
  Index longest_alone;

  void operator()(Item<1> item) const {
    const Subgroup sub = item.subgroup();
    const Index first = (item.group_id() * sub.count() + sub.id()) * per_subgroup;
    const Index number = first + sub.lane();
    const bool owns = sub.lane() < per_subgroup && number < this->segments.count();
    Running<T> total;
    bool is_long = false;
    if (owns) {
      const auto values = this->segments.at(number);
      const auto fold = [&](Index start, Index count) {
        return fold_in_order(values, start, count, *this->op);
      };
      is_long = values.length > longest_alone;
      if (!is_long && values.length > 0)
        total = starting_at(fold_blocks<T>(values.length, *this->op, fold));
    }
    for (std::uint64_t waiting = sub.ballot(is_long); waiting != 0; waiting &= waiting - 1) {
      const int lane = std::countr_zero(waiting);
      const Running<T> shared = this->fold_together(sub, this->segments.at(first + lane));
      if (lane == sub.lane()) total = shared;
    }
    if (owns) this->segments.finish(number, total, *this->op);
  }
};

/// For GPUs: a group for each segment.
template <class Segments, class Op> struct GroupSegments : SegmentFold<Segments, Op> {
  void operator()(Item<1> item) const {
    const auto total = this->fold_together(item, this->segments.at(item.group_id()));
    if (item.local_id() == 0) this->segments.finish(item.group_id(), total, *this->op);
  }
};

/// Stands for the usual length where neighbouring segments lie side by side, like a matrix's
/// columns. A GPU then reads best with an item for each.
inline constexpr Index interleaved_segments = -1;

template <class Segments, class Op>
void fold_segments(const char* operation, const Stream& stream, const Segments& segments,
                   Index usual_length, const Op& op) {
  constexpr Index group_size = 256;
  const SegmentFold<Segments, Op> fold{segments, Bits<Op>(op)};
  const DeviceInfo& device = stream.device().info();
  const Index count = segments.count();
  const auto promising = [&]<class Kernel>(const Kernel& kernel, [[maybe_unused]] Index per_group) {
    if constexpr (requires { segments.traversal(per_group); })
      return Traversing<Kernel>{kernel, segments.traversal(per_group)};
    else
      return kernel;
  };
  if (!device.prefers_groups)
    return weft::for_each(stream, count, promising(ThreadSegments<Segments, Op>{fold}, 1),
                          {.name = operation});
  if (usual_length >= 8 * group_size)
    return weft::launch(stream, Grid<1>{count, group_size},
                        promising(GroupSegments<Segments, Op>{fold}, 1), {.name = operation});

  const Index width = device.subgroup_size;
  const Index per_subgroup = usual_length < width ? width : 1;
  const Index longest_alone = usual_length == interleaved_segments ? INT64_MAX
                              : per_subgroup == 1                  ? 1
                                                                   : 2 * width;
  const Index per_group = group_size / width * per_subgroup;
  weft::launch(
      stream, Grid<1>{ceil_div(count, per_group), group_size},
      promising(SubgroupSegments<Segments, Op>{fold, per_subgroup, longest_alone}, per_group),
      {.name = operation});
}

} // namespace weft::detail
