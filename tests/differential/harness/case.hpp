/// How a generated program hands its kernels to the harness.
#pragma once

#include "arguments.hpp"
#include "host_group.hpp"
#include "stage.hpp"

#include <weft/for_each.hpp>
#include <weft/launch.hpp>

#include <span>

namespace differential {

/// The indices of one launch. Dimensions beyond the kernel's rank have one.
struct Domain {
  std::array<Index, 3> begin{0, 0, 0}, end{1, 1, 1};
  std::array<Index, 3> group_size{1, 1, 1};
  weft::ForEachOptions options{};

  template <int N> weft::Box<N> box() const;
  /// With one more dimension at `place`, which has the indices -1 and 0.
  weft::Box<4> widened(int place) const;
  template <int N> weft::Grid<N> grid() const;
};

struct Element {
  int size;
  int real_size; ///< Of the floating-point numbers that it is made of, or 0.
};

enum class Form {
  loop,
  shifted_loop, ///< Its last index starts at `origin`.
  nest,         ///< Its box is near a cube and leaves a rim of two, and its arrays differ in order.
  groups,
  groups_of_64 ///< As precompiled code needs to know.
};

/// Both are members of a class derived from `Arguments`. A reduction leaves its digest in `result`.
using OnDevice = void (Captures::*)(const weft::Stream&, const Domain&, u64& result) const;
using OnHost = void (Captures::*)(Index i, Index j, Index k, u64& result) const;

struct Kernel {
  Form form;
  int rank;
  Element first, second; ///< `T` and `U`.
  bool has_loops;
  bool is_reduction;
  OnDevice launch;
  OnHost run_item;

  bool has_groups() const { return form == Form::groups || form == Form::groups_of_64; }
};

class Sequence;

/// One kernel, a script of several, or stages for the harness's own scripts.
struct Case {
  const char* name;
  u64 seed;
  const Kernel* kernel; ///< In a script, all have its rank and elements.
  void (*script)(Sequence&) = nullptr;
  std::span<const Stage> stages{};
};

/// A generated program's `main`. It takes [--phases N] [--cut PIECE,...] [--seconds N] [--hang N]
/// [NAME...], and prints "start NAME" and then a verdict for each case.
int run_cases(std::span<const Case> cases, int argc, char** argv);

} // namespace differential
