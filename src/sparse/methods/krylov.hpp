/// What the methods have in common. They only queue work: none looks at a result.
#pragma once

#include "sparse/control.hpp"
#include "sparse/problem.hpp"

#include <weft/copy.hpp>
#include <weft/scalar.hpp>

namespace weft::sparse::detail {

/// What a method works with, for one solve.
template <class T> struct Workspace {
  const Problem<T>& problem;
  Lane lane; ///< It stops when the cycle does.
  Lane open; ///< It never stops.
  Array<Control<T>> control;

  Array<T> vector() const { return lane.vector<T>(problem.rows); }
  /// For a vector that only a preconditioner writes.
  Array<T> preconditioned_vector() const { return problem.precondition ? vector() : Array<T>(); }
  template <class... Vectors> void zero(const Vectors&... vectors) const {
    (weft::fill(lane.stream, vectors, 0), ...);
  }
  template <class State> void reset(Scalar<State>& state) const {
    if (state.empty()) state = Scalar<State>::uninitialized(lane.stream);
    state.set(lane.stream, {});
  }
};

/// One cycle at a time, finds `d` with `A d = r`. It may overwrite `r`.
template <class T> class Krylov {
public:
  virtual ~Krylov() = default;

  virtual Index longest_cycle() const { return std::numeric_limits<Index>::max(); }
  virtual void start(const Array<T>& r, const Array<T>& d) = 0;
  virtual void iterate(Index step) = 0;
  /// After the cycle has stopped.
  virtual void finish() {}
};

template <class T> std::unique_ptr<Krylov<T>> make_method(const Workspace<T>& space);

template <class T> bool have_one_sign(T a, T b) { return (a < 0) == (b < 0); }

} // namespace weft::sparse::detail
