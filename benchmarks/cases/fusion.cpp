// Chains of four element-wise kernels, each written as another kind of user would.
#include "benchmarks/harness/by_hand.hpp"
#include "benchmarks/harness/data.hpp"
#include "cases.hpp"

#include <weft/weft.hpp>

#include <numeric>

namespace weft::detail::bench {
namespace {

template <class T> Array<T> noisy(const Session& session, Index n, int sequence) {
  const auto array = Array<T>::uninitialized(n, session.device);
  weft::for_each(n, [=](Index i) { array[i] = static_cast<T>(noise(i, sequence)); });
  return array;
}

/// Four loops whose results are all kept.
struct Kept {
  Array<float> a, b, t, u, v, y;

  Kept(const Session& session, Index n)
      : a(noisy<float>(session, n, 0)), b(noisy<float>(session, n, 1)), t(n, session.device),
        u(n, session.device), v(n, session.device), y(n, session.device) {}

  void apart() const {
    weft::for_each(y.size(), [t = t, a = a, b = b](Index i) { t[i] = a[i] + b[i]; });
    weft::for_each(y.size(), [u = u, t = t, a = a](Index i) { u[i] = t[i] * a[i]; });
    weft::for_each(y.size(), [v = v, u = u, b = b](Index i) { v[i] = u[i] - b[i]; });
    weft::for_each(y.size(), [y = y, v = v, t = t](Index i) { y[i] = 2 * v[i] + t[i]; });
  }
  void by_hand() const {
    weft::for_each(y.size(), [*this](Index i) {
      const float sum = a[i] + b[i];
      const float product = sum * a[i];
      const float difference = product - b[i];
      t[i] = sum;
      u[i] = product;
      v[i] = difference;
      y[i] = 2 * difference + sum;
    });
  }
  Array<float> result() const { return y; }
  static float expected(int p, int q) { return static_cast<float>(2 * ((p + q) * p - q) + p + q); }
};

/// An expression of matrices, each of whose operators returns a new one.
struct Expression {
  using Matrix = Array<float, 2>;
  Matrix a, b;
  mutable Matrix y;

  Expression(const Session& session, Index n)
      : a(as_matrix(noisy<float>(session, n, 0))), b(as_matrix(noisy<float>(session, n, 1))),
        y(a.shape(), session.device) {}

  static Matrix as_matrix(const Array<float>& flat) {
    const Index rows = std::gcd(flat.size(), Index{flat.size() > (1 << 20) ? 8192 : 128});
    return flat.reshaped<2>({rows, flat.size() / rows});
  }
  template <class Op> static Matrix zip(const Matrix& left, const Matrix& right, Op op) {
    const auto out = Matrix::uninitialized(left.shape(), left.device());
    weft::for_each(out.shape(), [=](Index i, Index j) { out(i, j) = op(left(i, j), right(i, j)); });
    return out;
  }
  static Matrix halve(const Matrix& in) {
    const auto out = Matrix::uninitialized(in.shape(), in.device());
    weft::transform(in, out, [](float x) { return 0.5F * x; });
    return out;
  }

  void apart() const {
    y = zip(halve(zip(zip(a, b, std::plus<>{}), a, std::multiplies<>{})), b, std::minus<>{});
  }
  void by_hand() const {
    y = zip(a, b, [](float p, float q) { return 0.5F * ((p + q) * p) - q; });
  }
  Array<float> result() const { return y.reshaped<1>(y.size()); }
  static float expected(int p, int q) {
    return 0.5F * static_cast<float>((p + q) * p) - static_cast<float>(q);
  }
};

/// A class with pointers and `int` indices, whose step has a fill and a copy.
struct Pointers {
  Array<double> a, b, work, y;
  const double *first, *second;
  double* sum;
  double weight = 3;

  Pointers(const Session& session, Index n)
      : a(noisy<double>(session, n, 0)), b(noisy<double>(session, n, 1)), work(n, session.device),
        y(n, session.device), first(a.data()), second(b.data()), sum(work.data()) {}

  void apart() const {
    weft::fill(work, 1.0);
    weft::for_each(y.size(), [this](int i) { sum[i] += weight * first[i]; });
    weft::for_each(y.size(), [this](int i) { sum[i] *= second[i]; });
    weft::copy(work, y);
  }
  void by_hand() const {
    weft::for_each(y.size(),
                   [this](int i) { y[i] = sum[i] = (1 + weight * first[i]) * second[i]; });
  }
  Array<double> result() const { return y; }
  static double expected(int p, int q) { return (1 + 3 * p) * q; }
};

template <class Program>
void race_chain(const Session& session, const std::string& name, Index n, double most) {
  const Program program(session, n);
  const auto check = [&] {
    return check_elements(program.result(),
                          [](Index i) { return Program::expected(noise(i, 0), noise(i, 1)); });
  };
  race_against_unfused(
      session,
      {.name = name,
       .elements = n,
       .reset = [&] { weft::fill(program.result(), 0); },
       .weft = [&](Index) { program.apart(); },
       .check = check},
      "by hand", [&] { program.by_hand(); }, at_most(most));
}

/// Against the same launches apart, since a kernel by hand would add in another order.
void race_softmax(const Session& session, const std::string& name, Shape<2> shape) {
  const auto x = noisy<float>(session, shape.count(), 0).reshaped(shape);
  const Array<float, 2> y(shape, session.device);
  const auto softmax = [&] {
    const Array<float> most = weft::maximum(x, Axis(1));
    weft::for_each(shape, [=](Index i, Index j) { y(i, j) = std::exp(x(i, j) - most[i]); });
    const Array<float> total = weft::sum(y, Axis(1));
    weft::for_each(shape, [=](Index i, Index j) { y(i, j) /= total[i]; });
  };
  const auto check = [&] {
    const Array<float> totals = weft::sum(y, Axis(1));
    return check_on_device(session.device, shape[0],
                           [=](Index i) { return !(std::abs(totals[i] - 1) < 1e-4F); });
  };
  race_against_unfused(session,
                       {.name = name,
                        .elements = shape.count(),
                        .reset = [&] { weft::fill(y, 0); },
                        .weft = [&](Index) { softmax(); },
                        .check = check},
                       "unfused", softmax, std::nullopt);
}

/// A stencil that fuses with nothing.
void race_lone_launch(const Session& session, const std::string& name, bool is_waited) {
  const Index n = session.on_cpu() ? 32 : 4096; // A GPU would run shorter ones in one group.
  const Array<float> u(n + 2, 1.0F, session.device);
  const Array<float> v(n + 2, 1.0F, session.device);
  const auto smooth = [](const Array<float>& from, const Array<float>& to) {
    weft::for_each(to.size() - 2, [=](Index i) { to[i + 1] = 0.5F * (from[i] + from[i + 2]); });
  };
  const auto step = [&] {
    smooth(u, v);
    if (!is_waited) smooth(v, u);
  };
  race_against_unfused(session,
                       {.name = name,
                        .elements = n,
                        .waits_after_each_call = is_waited,
                        .reset = [&] { weft::fill(v.slice(Range{1, n + 1}), 0); },
                        .weft = [&](Index) { step(); },
                        .check = [&] { return check_elements(v, [](Index) { return 1.0F; }); }},
                       "unfused", step, at_most(1.05));
}

} // namespace

void fusion_cases(const Session& session) {
  const Index large = session.settings.sizes.back().elements / 2;
  const auto add = [&](const std::string& title, auto race) {
    session.run_case("fusion/chain/" + title + "/large",
                     [&](const std::string& name) { race(session, name, large, 1.1); });
    session.run_case("fusion/chain/" + title + "/2^14",
                     [&](const std::string& name) { race(session, name, 1 << 14, 1.5); });
  };
  add("kept", race_chain<Kept>);
  add("expression", race_chain<Expression>);
  add("pointers", race_chain<Pointers>);
  for (const Index columns : {256, 4096})
    session.run_case("fusion/softmax/" + std::to_string(columns), [&](const std::string& name) {
      race_softmax(session, name, {std::max<Index>(large / columns, 1), columns});
    });
  for (const bool is_waited : {false, true})
    session.run_case(is_waited ? "fusion/none/waited" : "fusion/none/queued",
                     [&](const std::string& name) { race_lone_launch(session, name, is_waited); });
}

} // namespace weft::detail::bench
