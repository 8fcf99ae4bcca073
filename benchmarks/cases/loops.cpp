// Loops that are written the obvious way, against peers that are tuned by hand.
#include "benchmarks/harness/data.hpp"
#include "benchmarks/harness/race.hpp"
#include "benchmarks/peers/loop_bodies.hpp"
#include "cases.hpp"

#include <weft/weft.hpp>

#include <numeric>

namespace weft::detail::bench {
namespace {

using Vector = Array<float>;
using Matrix = Array<float, 2>;
using Field = Array<float, 3>;

/// OpenMP is to be matched. `speed` is the target on a GPU.
Rival rival(const Session& session, const char* name, const std::string& kernel,
            const Operands& operands, double speed) {
  return {session.on_cpu() ? "OpenMP" : name,
          kernel,
          {operands},
          at_least(session.on_cpu() ? 0.95 : speed)};
}

/// Each element is its own number, as far as a float tells them apart.
float label(Index i) { return static_cast<float>(i % 16'777'213); }

template <class Source> Check holds_labels(const Vector& out, const Source& source_of) {
  return [=] {
    return check_on_device(out.device(), out.size(),
                           [=](Index i) { return out[i] != label(source_of(i)); });
  };
}

Race moving(const std::string& name, const Vector& in, const Vector& out,
            void (*loop)(const Vector&, const Vector&, Index), Index n) {
  return {
      .name = name,
      .elements = in.size(),
      .bytes_moved = 2.0 * sizeof(float) * static_cast<double>(in.size()),
      .reset = [=] { weft::for_each(in.size(), [=](Index i) { in[i] = label(i), out[i] = -1; }); },
      .weft = [=](Index) { loop(in, out, n); },
      .check = holds_labels(out, [](Index i) { return i; })};
}

// Copies of a cube, whose last index is not the contiguous one.

void copy_columns(const Vector& in, const Vector& out, Index n) {
  const Field from = in.reshaped<3>({n, n, n}).transposed();
  const Field to = out.reshaped<3>({n, n, n}).transposed();
  weft::for_each(to.shape(), [=](Index i, Index j, Index k) { to(i, j, k) = from(i, j, k); });
}

void copy_like_fortran(const Vector& in, const Vector& out, Index side) {
  const auto n = static_cast<int>(side);
  weft::for_each({n, n, n}, [from = in.data(), to = out.data(), n](int i, int j, int k) {
    to[i + n * (j + n * k)] = from[i + n * (j + n * k)];
  });
}

void copy_by_strides(const Vector& in, const Vector& out, Index n) {
  const std::array<Index, 3> strides{n, 1, n * n};
  weft::for_each({n, n, n}, [=](Index i, Index j, Index k) {
    const Index at = i * strides[0] + j * strides[1] + k * strides[2];
    out[at] = in[at];
  });
}

void race_order(const Session& session, const std::string& name,
                void (*loop)(const Vector&, const Vector&, Index)) {
  const Index n = session.choose(64, 320, 512);
  const auto in = session.shared_array<float, 1>(n * n * n);
  const auto out = session.shared_array<float, 1>(n * n * n);
  Race race = moving(name, in, out, loop, n);
  race.rivals = {
      rival(session, "copy", "copy", {in.data(), out.data(), {}, {}, in.size()}, 1 / 1.3)};
  if (session.on_cpu()) race.rivals[0].target = at_least(1 / 1.5);
  run_race(session, race);
}

// Transposes of square matrices.

void transpose_indices(const Vector& in, const Vector& out, Index n) {
  weft::for_each({n, n}, [from = in.reshaped<2>({n, n}), to = out.reshaped<2>({n, n})](
                             Index i, Index j) { to(i, j) = from(j, i); });
}

void transpose_pointers(const Vector& in, const Vector& out, Index n) {
  weft::for_each({n, n}, [from = in.data(), to = out.data(), n](Index i, Index j) {
    to[j * n + i] = from[i * n + j];
  });
}

void transpose_stack(const Vector& in, const Vector& out, Index n) {
  const Shape<3> shape{in.size() / (n * n), n, n};
  weft::for_each({n, n, shape[0]}, [from = in.reshaped(shape), to = out.reshaped(shape)](
                                       Index i, Index j, Index m) { to(m, i, j) = from(m, j, i); });
}

void race_transpose(const Session& session, const std::string& name,
                    void (*loop)(const Vector&, const Vector&, Index)) {
  const Index side = session.choose(512, 4096, 8192);
  const Index n = loop == transpose_stack ? side / 8 : side;
  const auto in = session.shared_array<float, 1>(side * side);
  const auto out = session.shared_array<float, 1>(side * side);
  Race race = moving(name, in, out, loop, n);
  race.rivals = {
      session.on_cpu()
          ? rival(session, "", "transpose", {in.data(), out.data(), {}, {}, n, in.size() / (n * n)},
                  0)
          : rival(session, "copy", "copy", {in.data(), out.data(), {}, {}, in.size()}, 0.8)};
  if (!session.on_cpu()) race.rivals[0].check = race.check;
  race.check =
      holds_labels(out, [n](Index i) { return i / (n * n) * n * n + i % n * n + i / n % n; });
  run_race(session, race);
}

// Tallies.

std::uint32_t sample_at(Index i) { return random_bits(i) >> 44; }

template <class Tally> void race_tally(const Session& session, const std::string& name) {
  using Cell = Tally::Cell;
  const Index n = session.choose(1 << 18, 1 << 24, 1 << 24);
  const auto samples = session.shared_array<std::uint32_t, 1>(n);
  const auto totals = session.shared_array<Cell, 1>(loops::bins);
  const auto one_sample = [=](Index i) {
    Tally::run(samples[i], [&](Index bin, Cell amount) { weft::atomic_add(totals[bin], amount); });
  };
  const auto loop = [&](Index) {
    if constexpr (std::is_same_v<Tally, loops::Weights>)
      weft::for_each({n / 512, 512}, [=](Index y, Index x) { one_sample(y * 512 + x); });
    else
      weft::for_each(n, one_sample);
  };
  std::array<Cell, loops::bins> wanted{};
  for (Index i = 0; i < n; ++i)
    Tally::run(sample_at(i), [&](Index bin, Cell amount) { wanted.at(bin) += amount; });
  const auto reset = [&] {
    weft::for_each(n, [=](Index i) { samples[i] = sample_at(i); });
    weft::fill(totals, Cell{});
  };
  const auto check = [&] {
    return std::ranges::equal(totals.to_host(), wanted) ? "" : "the bins' totals differ";
  };
  run_race(session, {.name = name,
                     .elements = n,
                     .bytes_moved = 4.0 * static_cast<double>(n),
                     .reset = reset,
                     .weft = loop,
                     .check = check,
                     .rivals = {rival(session, "CUDA", name.substr(name.rfind('/') + 1),
                                      {samples.data(), totals.data(), {}, {}, n}, 0.5)}});
}

// A matrix times a vector.

void rows_of_views(const Matrix& a, const Vector& x, const Vector& y, bool reassociate) {
  const auto row = [=](Index i) {
    float sum = 0;
    for (Index k = 0; k < a.shape(1); ++k) sum += a(i, k) * x[k];
    y[i] = sum;
  };
  weft::for_each(y.size(), row, {.reassociate = reassociate});
}

void rows_in_place(const Matrix& a, const Vector& x, const Vector& y, bool reassociate) {
  const auto n = static_cast<int>(x.size());
  const auto row = [a = a.data(), x = x.data(), y = y.data(), n](int i) {
    y[i] = 0;
    for (int k = 0; k < n; ++k) y[i] += a[i * n + k] * x[k];
  };
  weft::for_each(n, row, {.reassociate = reassociate});
}

void rows_by_library(const Matrix& a, const Vector& x, const Vector& y, bool reassociate) {
  const auto row = [=](Index i) {
    y[i] = std::inner_product(x.data(), x.data() + x.size(), &a(i, 0), 0.0F);
  };
  weft::for_each(y.size(), row, {.reassociate = reassociate});
}

void race_rows(const Session& session, const std::string& name, bool reassociate,
               void (*loop)(const Matrix&, const Vector&, const Vector&, bool)) {
  const Index n = session.choose(512, 4096, 8192);
  const auto a = session.shared_array<float, 2>({n, n});
  const auto x = session.shared_array<float, 1>(n);
  const auto y = session.shared_array<float, 1>(n);
  const auto expected = [n](Index i) {
    int sum = 0;
    for (Index k = 0; k < n; ++k) sum += noise(i * n + k, 0) * noise(k, 1);
    return static_cast<float>(sum);
  };
  const Operands on{a.data(), x.data(), y.data(), {}, n};
  run_race(session,
           {.name = name,
            .elements = n * n,
            .bytes_moved = 4.0 * static_cast<double>(n * n),
            .reset = [&] { fill_with_noise(a, 0), fill_with_noise(x, 1), weft::fill(y, 0.5F); },
            .weft = [&](Index) { loop(a, x, y, reassociate); },
            .check = [&] { return check_elements(y, expected); },
            .rivals = {reassociate ? rival(session, "cuBLAS", "rows/reassociated", on, 0.8)
                                   : rival(session, "CUDA", "rows/ordered", on, 0.9)}});
}

// Products in three loops.

void product_of_views(const Matrix& a, const Matrix& b, const Matrix& c) {
  weft::for_each(c.shape(), [=](Index i, Index j) {
    float sum = 0;
    for (Index k = 0; k < a.shape(1); ++k) sum += a(i, k) * b(k, j);
    c(i, j) = sum;
  });
}

void product_in_place(const Matrix& a, const Matrix& b, const Matrix& c) {
  const auto n = static_cast<int>(a.shape(0));
  weft::for_each({n, n}, [a = a.data(), b = b.data(), c = c.data(), n](int i, int j) {
    c[i * n + j] = 0;
    for (int k = 0; k < n; ++k) c[i * n + j] += a[i * n + k] * b[k * n + j];
  });
}

void product_by_columns(const Matrix& a, const Matrix& b, const Matrix& c) {
  product_of_views(b.transposed(), a.transposed(), c.transposed());
}

void race_product(const Session& session, const std::string& name,
                  void (*loop)(const Matrix&, const Matrix&, const Matrix&)) {
  const Index n = session.choose(128, 512, 2048);
  const auto a = session.shared_array<float, 2>({n, n});
  const auto b = session.shared_array<float, 2>({n, n});
  const auto c = session.shared_array<float, 2>({n, n});
  run_race(session,
           {.name = name,
            .elements = n * n,
            .bytes_moved = 12.0 * static_cast<double>(n * n),
            .reset = [&] { fill_with_noise(a, 0), fill_with_noise(b, 1), weft::fill(c, 0.5F); },
            .weft = [&](Index) { loop(a, b, c); },
            .check = [&] { return check_product(c.to_host(), n); },
            .rivals = {rival(session, "cuBLAS", "product", {a.data(), b.data(), c.data(), {}, n},
                             0.5)}});
}

// Stencils.

template <class Stencil> void on_views(const Field& in, const Field& out) {
  weft::for_each(in.box().shrunk(Stencil::radius), [=](Index z, Index y, Index x) {
    out(z, y, x) = Stencil::of([&](int dz, int dy, int dx) { return in(z + dz, y + dy, x + dx); });
  });
}

template <class Stencil> void on_pointers(const Field& in, const Field& out) {
  weft::for_each(in.box().shrunk(Stencil::radius), [u = in.data(), v = out.data(),
                                                    n = in.shape(0)](Index z, Index y, Index x) {
    const Index at = (z * n + y) * n + x;
    v[at] = Stencil::of([&](int dz, int dy, int dx) { return u[at + (dz * n + dy) * n + dx]; });
  });
}

template <class Stencil, void (*Loop)(const Field&, const Field&)>
void race_stencil(const Session& session, const std::string& name) {
  const Index n = session.choose(48, 256, 512);
  const auto in = session.shared_array<float, 3>({n, n, n});
  const auto out = session.shared_array<float, 3>({n, n, n});
  const auto is_wrong = [=](Index at) {
    const Shape<3> place{at / (n * n), at / n % n, at % n};
    for (const Index index : place)
      if (index < Stencil::radius || index >= n - Stencil::radius) return out.data()[at] != 0.5F;
    return out.data()[at] != Stencil::of([&](int dz, int dy, int dx) {
             return static_cast<float>(noise(at + (dz * n + dy) * n + dx, 0));
           });
  };
  run_race(session, {.name = name,
                     .elements = in.size(),
                     .bytes_moved = 8.0 * static_cast<double>(in.size()),
                     .reset = [&] { fill_with_noise(in, 0), weft::fill(out, 0.5F); },
                     .weft = [&](Index) { Loop(in, out); },
                     .check = [&] { return check_on_device(session.device, in.size(), is_wrong); },
                     .rivals = {rival(session, "CUDA", name.substr(name.rfind('/') + 1),
                                      {in.data(), out.data(), {}, {}, n}, 0.87)}});
}

} // namespace

void loop_cases(const Session& session) {
  FamilyPeer family(session, "loops");
  const auto add = [&](const std::string& name, const auto& race, const auto&... more) {
    session.run_case("loops/" + name,
                     [&](const std::string& whole) { race(family.session(), whole, more...); });
  };
  add("order/columns", race_order, &copy_columns);
  add("order/fortran", race_order, &copy_like_fortran);
  add("order/strides", race_order, &copy_by_strides);
  add("transpose/indices", race_transpose, &transpose_indices);
  add("transpose/pointers", race_transpose, &transpose_pointers);
  add("transpose/stack", race_transpose, &transpose_stack);
  add("tally/counts", race_tally<loops::Counts>);
  add("tally/weights", race_tally<loops::Weights>);
  add("tally/deposit", race_tally<loops::Deposit>);
  for (const bool reassociate : {false, true}) {
    const std::string kind = reassociate ? "rows/reassociated/" : "rows/ordered/";
    add(kind + "views", race_rows, reassociate, &rows_of_views);
    add(kind + "in-place", race_rows, reassociate, &rows_in_place);
    add(kind + "library", race_rows, reassociate, &rows_by_library);
  }
  add("product/views", race_product, &product_of_views);
  add("product/in-place", race_product, &product_in_place);
  add("product/columns", race_product, &product_by_columns);
  add("stencil/7", race_stencil<loops::Star<1>, on_pointers<loops::Star<1>>>);
  add("stencil/25", race_stencil<loops::Star<4>, on_views<loops::Star<4>>>);
  add("stencil/27", race_stencil<loops::Cube, on_views<loops::Cube>>);
}

} // namespace weft::detail::bench
