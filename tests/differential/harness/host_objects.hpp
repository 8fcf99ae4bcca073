/// Host objects that a launch looks into: callees of every sort, vectors and a stray pointer.
#pragma once

#include "arguments.hpp"

#include <functional>
#include <vector>

namespace differential {

template <auto First, auto Second, auto Third> struct Callees;

/// The captures choose each target, so a kernel meets several.
template <class... P, u64 (*First)(P...), u64 (*Second)(P...), u64 (*Third)(P...)>
struct Callees<First, Second, Third> {
  using Pointer = u64 (*)(P...);

  struct Interface {
    virtual ~Interface() = default;
    virtual u64 call(P... given) const = 0;
    virtual u64 twice(P... given) const { return 2 * call(given...); }
    u64 negated(P... given) const { return 0 - call(given...); }
  };
  struct Padding {
    virtual ~Padding() = default;
    u64 salt = 0;
  };
  struct Plain : Interface {
    u64 call(P... given) const override { return First(given...); }
  };
  /// Its interface is not at its start.
  struct Salted : Padding, Interface {
    u64 call(P... given) const override { return Second(given...) ^ this->salt; }
    u64 twice(P... given) const override { return Third(given...) + this->salt; }
  };
  struct Wrapper : Interface {
    const Interface* inner = nullptr;
    u64 call(P... given) const override { return inner->twice(given...) + 1; }
  };

  explicit Callees(const Captures& captures) {
    salted.salt = captures.k2;
    wrapper.inner = captures.k3 ? static_cast<const Interface*>(&plain) : &salted;
    object = std::array<const Interface*, 3>{&plain, &salted, &wrapper}[u32(captures.k0) % 3];
    pointer = std::array{First, Second, Third}[captures.k4 % 3];
    member = std::array{&Interface::call, &Interface::twice, &Interface::negated}[captures.k1 % 3];
    const std::array<std::function<u64(P...)>, 3> functions{
        pointer, [k = captures.k4](P... given) { return Third(given...) + k; },
        [table = captures.table](P... given) { return u64(table[First(given...) % 6]); }};
    function = functions[u16(captures.k5) % 3];
  }

  Plain plain;
  Salted salted;
  Wrapper wrapper;
  const Interface* object = nullptr;
  Pointer pointer = nullptr;
  u64 (Interface::*member)(P...) const = nullptr;
  std::function<u64(P...)> function;
};

/// The captures choose the lengths too.
template <class View> struct Vectors {
  Vectors(const Captures& captures, const View& w0, const View& w1)
      : terms(1 + captures.k4 % 40), views(2 + captures.k1 % 4, w1) {
    for (u32 place = 0; i32& term : terms) term = i32(captures.k4 * ++place);
    views.front() = w0;
    nested = {terms, {captures.k0}};
  }

  std::vector<i32> terms;
  std::vector<View> views; ///< w0, then w1 once or more.
  std::vector<std::vector<i32>> nested;
};

/// Memory that no device can reach.
inline const i32* stray_pointer() {
  static const std::vector<i32> elements(1 << 16);
  return elements.data();
}

} // namespace differential
