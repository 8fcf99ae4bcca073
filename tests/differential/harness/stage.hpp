/// The kernels that a generated program gives to scripts that aim at fusion.
#pragma once

#include "vocabulary.hpp"

#include <weft/algorithm/reduce.hpp>
#include <weft/for_each.hpp>

#include <exception>
#include <vector>

namespace differential {

/// A launch that would race, leave a view, or read what was never written.
struct Illegal : std::exception {};

/// An allocation on the host, which watches one launch's accesses.
struct WatchedMemory {
  static constexpr Index nobody = -1;
  static constexpr Index several = -2;

  struct Element {
    u32 value = 0;
    bool is_defined = false;
    Index writer = nobody;
    Index reader = nobody;
  };

  std::vector<Element> elements;
  weft::Shape<2> shape;
};

/// As much of an `Array<u32, 2>` as stages use. It throws `Illegal`.
struct WatchedView {
  struct Reference {
    WatchedMemory::Element& element;
    Index item;

    operator u32() const;
    void operator=(u32 value) const; // NOLINT(misc-unconventional-assign-operator)
  };
  struct Pointer {
    const WatchedView& view;

    Reference operator[](Index distance) const;
  };

  Reference operator()(Index i, Index j) const;
  Pointer data() const { return {*this}; }
  Index stride(int dim) const { return strides[dim]; }
  Index shape(int dim) const { return extents[dim]; }

  WatchedMemory* memory;
  Index offset;
  weft::Shape<2> extents, strides;
  const Index* item; ///< The one that is running.
};

template <class View> struct Operands {
  View out, a, b;
  Index shift;
  Index columns;
  u32 salt;
};
using DeviceOperands = Operands<weft::Array<u32, 2>>;

struct Stage {
  enum class Form {
    cells, ///< A loop over the box.
    rows,  ///< A loop over its rows.
    total  ///< A sum over it, of what the body returns.
  };

  Form form;
  /// In a flat case, the box has just row 0, and the launch has one dimension.
  bool is_flat;
  void (*launch)(const weft::Stream&, const DeviceOperands&, const weft::Box<2>&,
                 const weft::Scalar<u32>& total);
  u32 (*run_item)(const Operands<WatchedView>&, Index i, Index j);
};

/// `Body::run` takes the operands and two indices.
template <class Body, Stage::Form Form, bool IsFlat> constexpr Stage stage_of() {
  const auto launch = [](const weft::Stream& stream, const DeviceOperands& x,
                         const weft::Box<2>& box, const weft::Scalar<u32>& total) {
    const auto run = [&](const auto& indices, const auto& body) {
      if constexpr (Form == Stage::Form::total)
        weft::transform_reduce(stream, indices, u32{0}, std::plus<u32>{}, body, {.into = total});
      else
        weft::for_each(stream, indices, body);
    };
    if constexpr (Form == Stage::Form::rows)
      run(weft::Box<1>{{box.begin[0]}, {box.end[0]}}, [x](Index i) { return Body::run(x, i, 0); });
    else if constexpr (IsFlat)
      run(weft::Box<1>{{box.begin[1]}, {box.end[1]}}, [x](Index j) { return Body::run(x, 0, j); });
    else
      run(box, [x](Index i, Index j) { return Body::run(x, i, j); });
  };
  return {Form, IsFlat, launch, Body::template run<WatchedView>};
}

} // namespace differential
