#include "dynamic/random/draw.hpp"

#include "dynamic/algorithms/checks.hpp"
#include "dynamic/random/samplers.hpp"

#include <weft/for_each.hpp>

namespace weft::detail::dynamic {
namespace {

template <class T>
constexpr Type type_of = std::same_as<T, float>    ? Type::float32
                         : std::same_as<T, double> ? Type::float64
                         : std::is_signed_v<T>     ? Type::int64
                                                   : Type::uint64;

struct Drawing {
  algorithms::Checks checks;
  std::uint64_t seed;
  std::uint64_t first;
  std::span<const Array> parameters;
  const Array& out;

  template <class T> weft::Array<const T> parameter(std::size_t number) const {
    if (number >= parameters.size()) checks.refuse({"out", out}, "lacks a parameter");
    const algorithms::Named named{"a parameter", parameters[number]};
    checks.input(named);
    checks.type(named, type_of<T>);
    checks.shape(named, out.extents());
    return parameters[number].as<const T>();
  }

  /// `sample(random, i)` gives an element.
  template <class Sample> void run(const Sample& sample) const {
    using T = std::invoke_result_t<Sample, Random&, Index>;
    checks.output({"out", out}, type_of<T>);
    checks.rank({"out", out}, 1);
    const auto body = [sample, key = seed, start = first, to = out.as<T>()](Index i) {
      Random random(key, start + i);
      to[i] = sample(random, i);
    };
    weft::for_each(checks.stream, out.size(), body, {.name = "random"});
  }

  template <class T> void run_real(Distribution distribution) const {
    if (distribution == Distribution::uniform)
      return run([](Random& random, Index) { return random.uniform<T>(); });
    if (distribution == Distribution::normal)
      return run([](Random& random, Index) { return random.normal<T>(); });
    run([shape = parameter<T>(0)](Random& random, Index i) {
      return draw_gamma(random, shape[i]);
    });
  }
};

} // namespace

void draw(const Stream& stream, Distribution distribution, std::uint64_t seed, std::uint64_t first,
          std::span<const Array> parameters, const Array& out) {
  const Drawing drawing{{"random", stream}, seed, first, parameters, out};
  switch (distribution) {
  case Distribution::integer:
    return drawing.run([most = drawing.parameter<std::uint64_t>(0)](Random& random, Index i) {
      return draw_up_to(random, most[i]);
    });
  case Distribution::poisson:
    return drawing.run([mean = drawing.parameter<double>(0)](Random& random, Index i) {
      return draw_poisson(random, mean[i]);
    });
  case Distribution::binomial:
    return drawing.run([trials = drawing.parameter<std::int64_t>(0),
                        chance = drawing.parameter<double>(1)](Random& random, Index i) {
      return draw_binomial(random, trials[i], chance[i]);
    });
  default:
    if (out.type == Type::float32) return drawing.run_real<float>(distribution);
    drawing.run_real<double>(distribution);
  }
}

} // namespace weft::detail::dynamic
