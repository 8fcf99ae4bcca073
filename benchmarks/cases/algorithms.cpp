#include "benchmarks/harness/data.hpp"
#include "benchmarks/harness/race.hpp"
#include "cases.hpp"

#include <weft/weft.hpp>

#include <algorithm>

namespace weft::detail::bench {
namespace {

constexpr Index bins = 256;

/// Noise, with one element that is less than all others.
constexpr int number_at(Index i, Index n) { return i == n / 3 ? -9 : noise(i, 0); }

/// Algorithms that read `x` and leave a scalar or an array.
class Algorithms {
public:
  Algorithms(const Session& session, Index n)
      : session_(&session), n_(n), x_(session.shared_array<float, 1>(n)),
        y_(session.shared_array<float, 1>(n)), real_(0, session.device), whole_(0, session.device),
        flag_(false, session.device) {}

  Race sum() const {
    const auto call = [this](Index) { weft::sum(x_, {.into = real_}); };
    return reduction("sum", call, real_, total([n = n_](Index i) { return number_at(i, n); }));
  }

  Race minimum() const {
    return reduction("minimum", [this](Index) { weft::minimum(x_, {.into = real_}); }, real_, -9);
  }

  Race argmin() const {
    return reduction(
        "argmin", [this](Index) { weft::argmin(x_, {.into = whole_}); }, whole_, n_ / 3);
  }

  Race dot() const {
    const auto term = [n = n_](Index i) { return number_at(i, n) * noise(i, 1); };
    Race result =
        reduction("dot", [this](Index) { weft::dot(x_, y_, {.into = real_}); }, real_, total(term));
    result.bytes_moved *= 2;
    return result;
  }

  Race norm() const {
    const double expected =
        std::sqrt(total([n = n_](Index i) { return number_at(i, n) * number_at(i, n); }));
    Race result = reduction("norm", [this](Index) { weft::norm(x_, {.into = real_}); }, real_, 0);
    // The peers add floats one after another, and lose digits.
    const auto within = [=, this](double tolerance) {
      return [=, this] {
        const double actual = real_.get();
        return std::abs(actual / expected - 1) < tolerance ? ""
                                                           : mismatch("the norm", actual, expected);
      };
    };
    result.check = within(1e-6);
    result.rivals[0].check = within(1e-2);
    return result;
  }

  Race count_if() const {
    const auto call = [this](Index) {
      weft::count_if(x_, [](float x) { return x > 0; }, {.into = whole_});
    };
    return reduction("count-if", call, whole_, positives());
  }

  Race any_of() const {
    const auto call = [this](Index) {
      weft::any_of(x_, [](float x) { return x > 8; }, {.into = flag_});
    };
    return reduction("any-of", call, flag_, false);
  }

  template <class T> Race scan() const {
    const auto in = Array<T>::borrow(reinterpret_cast<T*>(x_.data()), n_, x_.device());
    const auto out = Array<T>::borrow(reinterpret_cast<T*>(y_.data()), n_, x_.device());
    const auto is_wrong = [=](Index i) { return out[i] != (i == 0 ? 0 : out[i - 1]) + in[i]; };
    Race result = race(
        std::is_integral_v<T> ? "scan/int" : "scan/float", 2, 0.95,
        [=](Index) { weft::inclusive_scan(in, out); },
        [=, this] { return none_wrong(n_, is_wrong); });
    result.reset = [=] {
      weft::for_each(in.size(), [=](Index i) { in[i] = static_cast<T>(noise(i, 0)), out[i] = 0; });
    };
    return result;
  }

  Race copy_if() const {
    const auto call = [this](Index) { kept_ = weft::copy_if(x_, [](float x) { return x > 0; }); };
    return selection("copy-if", 0.95, call, [](int /*before*/, int value) { return value > 0; });
  }

  Race unique() const {
    const auto call = [this](Index) { kept_ = weft::unique(x_); };
    return selection("unique", 0.95, call, [](int before, int value) { return value != before; });
  }

  Race histogram() const {
    const auto value_at = [](Index i) {
      return static_cast<float>(random_bits(i) >> 40) * 0x1p-24F;
    };
    std::vector<Index> expected(bins);
    for (Index i = 0; i < n_; ++i) ++expected[random_bits(i) >> 56];
    const auto check = [=](const auto& counts) {
      return std::ranges::equal(counts.to_host(), expected) ? "" : "the counts differ";
    };
    Race result = race(
        "histogram", 1, 0.85, [this](Index) { counts_ = weft::histogram(x_, bins, 0, 1); },
        [=, this] { return check(counts_); });
    result.reset = [=, x = x_] { weft::for_each(x.size(), [=](Index i) { x[i] = value_at(i); }); };
    result.rivals[0].check = [=, this] {
      return check(Array<int>::borrow(reinterpret_cast<int*>(y_.data()), bins, y_.device()));
    };
    if (session_->on_cpu())
      result.rivals[0] = {"OpenMP", "histogram", {operands()}, {}, {}, result.rivals[0].check};
    return result;
  }

  Race transform() const {
    const auto is_wrong = [x = x_, y = y_](Index i) { return y[i] != 2 * x[i]; };
    const auto call = [this](Index) { weft::transform(x_, y_, [](float x) { return 2 * x; }); };
    return race("transform", 2, std::nullopt, call, [=, this] { return none_wrong(n_, is_wrong); });
  }

  Race reverse() const {
    const auto is_wrong = [x = x_, n = n_](Index i) {
      return x[i] != static_cast<float>(number_at(n - 1 - i, n));
    };
    return race(
        "reverse", 2, std::nullopt, [this](Index) { weft::reverse(x_); },
        [=, this] { return none_wrong(n_, is_wrong); });
  }

private:
  template <class Term> Index total(const Term& term) const {
    Index sum = 0;
    for (Index i = 0; i < n_; ++i) sum += term(i);
    return sum;
  }

  Index positives() const {
    return total([n = n_](Index i) { return number_at(i, n) > 0; });
  }

  template <class IsWrong> std::string none_wrong(Index count, const IsWrong& is_wrong) const {
    return check_on_device(session_->device, count, is_wrong);
  }

  Operands operands() const {
    return {.a = x_.data(), .b = y_.data(), .total = whole_.data(), .length = n_};
  }

  /// `passes` counts the reads and writes of a whole array.
  Race race(const std::string& kernel, double passes, std::optional<double> against_cub,
            const std::function<void(Index)>& call, const Check& check) const {
    const auto reset = [x = x_, y = y_, real = real_, whole = whole_, flag = flag_](Index i) {
      x[i] = static_cast<float>(number_at(i, x.size()));
      y[i] = static_cast<float>(noise(i, 1));
      if (i == 0) *real = 0.5F, *whole = -1, *flag = true;
    };
    return {.elements = n_,
            .bytes_moved = passes * sizeof(float) * static_cast<double>(n_),
            .reset = [=, this] { weft::for_each(n_, reset); },
            .weft = call,
            .check = check,
            .rivals = {library_rival(*session_, kernel, {operands()}, against_cub)}};
  }

  /// On a CPU the peer's result is on the host, so Weft's is waited for.
  template <class T>
  Race reduction(const std::string& kernel, const std::function<void(Index)>& call,
                 const Scalar<T>& into, Index expected) const {
    Race result = race(kernel, 1, 0.97, call, [=] {
      const T actual = into.get();
      return actual == static_cast<T>(expected) ? "" : mismatch("the result", actual, expected);
    });
    result.waits_after_each_call = session_->on_cpu();
    result.rivals[0].operands[0].total = into.data();
    return result;
  }

  /// Both sides bring the count to the host.
  template <class Keeps>
  Race selection(const std::string& kernel, std::optional<double> against_cub,
                 const std::function<void(Index)>& call, Keeps keeps) const {
    const auto expected = std::make_shared<std::vector<float>>();
    for (Index i = 0; i < n_; ++i)
      if (keeps(i == 0 ? 0 : number_at(i - 1, n_), number_at(i, n_)))
        expected->push_back(static_cast<float>(number_at(i, n_)));
    const auto check = [=](const Array<float>& kept) {
      if (kept.size() != std::ssize(*expected))
        return mismatch("the length", kept.size(), expected->size());
      return check_elements(kept, [&](Index i) { return (*expected)[i]; });
    };
    Race result = race(kernel, 1 + static_cast<double>(expected->size()) / n_, against_cub, call,
                       [=, this] { return check(kept_); });
    result.rivals[0].check = [=, this] { return check(y_.slice(Range{0, whole_.get()})); };
    return result;
  }

  const Session* session_;
  Index n_;
  Array<float> x_, y_;
  Scalar<float> real_;
  Scalar<Index> whole_;
  Scalar<bool> flag_;
  mutable Array<float> kept_;
  mutable Array<Index> counts_;
};

} // namespace

void algorithm_cases(const Session& session) {
  FamilyPeer family(session, "algorithms");
  for (const Size& size : session.settings.algorithm_sizes()) {
    std::optional<Algorithms> algorithms; // Made by the first case that runs.
    for (const auto& [kernel, describe] : {std::pair{"sum", &Algorithms::sum},
                                           {"minimum", &Algorithms::minimum},
                                           {"argmin", &Algorithms::argmin},
                                           {"dot", &Algorithms::dot},
                                           {"norm", &Algorithms::norm},
                                           {"count-if", &Algorithms::count_if},
                                           {"any-of", &Algorithms::any_of},
                                           {"scan/int", &Algorithms::scan<int>},
                                           {"scan/float", &Algorithms::scan<float>},
                                           {"copy-if", &Algorithms::copy_if},
                                           {"unique", &Algorithms::unique},
                                           {"histogram", &Algorithms::histogram},
                                           {"transform", &Algorithms::transform},
                                           {"reverse", &Algorithms::reverse}})
      session.run_case(std::string("algo/") + kernel + "/" + size.name,
                       [&](const std::string& name) {
                         if (!algorithms) algorithms.emplace(family.session(), size.elements);
                         Race race = ((*algorithms).*describe)();
                         race.name = name;
                         run_race(family.session(), race);
                       });
  }
}

} // namespace weft::detail::bench
