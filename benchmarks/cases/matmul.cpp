// Matrix products, by Weft's own kernels and through the vendor's library.
#include "benchmarks/harness/data.hpp"
#include "benchmarks/harness/race.hpp"
#include "cases.hpp"

#include <weft/weft.hpp>

namespace weft::detail::bench {
namespace {

struct Problem {
  const char* kernel; ///< The peer's.
  Index count, rows, inner, columns;
  std::optional<Target> target;
  MatmulOptions options{.use_blas = false};
};

template <class T>
void race(const Session& session, const std::string& name, const Problem& problem) {
  const auto a = session.shared_array<T, 3>({problem.count, problem.rows, problem.inner});
  const auto b = session.shared_array<T, 3>({problem.count, problem.inner, problem.columns});
  const auto c = session.shared_array<T, 3>({problem.count, problem.rows, problem.columns});
  // Sums of noise are exact, so only the result is rounded.
  const auto is_wrong = [=](Index at) {
    const Index matrix = at / (c.shape(1) * c.shape(2));
    const Index row = at / c.shape(2) % c.shape(1);
    const Index column = at % c.shape(2);
    float total = 0;
    for (Index k = 0; k < a.shape(2); ++k) total += a(matrix, row, k) * b(matrix, k, column);
    return c(matrix, row, column) != static_cast<T>(total);
  };
  const Operands on{a.data(), b.data(), c.data(), {}, problem.inner, problem.count};
  run_race(session,
           {.name = name,
            .elements = c.size(),
            .bytes_moved = static_cast<double>(sizeof(T) * (a.size() + b.size() + c.size())),
            .reset = [&] { fill_with_noise(a, 0), fill_with_noise(b, 1), weft::fill(c, T{0.5F}); },
            .weft = [&](Index) { weft::matmul(a, b, c, problem.options); },
            .check = [&] { return check_on_device(session.device, c.size(), is_wrong); },
            .rivals = {session.on_cpu() ? Rival{"OpenMP", problem.kernel, {on}}
                                        : Rival{"cuBLAS", problem.kernel, {on}, problem.target}}});
}

} // namespace

void matmul_cases(const Session& session) {
  FamilyPeer family(session, "algorithms");
  const auto add = [&](const std::string& ending, const auto& run, const Problem& problem) {
    session.run_case("algo/matmul" + ending,
                     [&](const std::string& name) { run(family.session(), name, problem); });
  };
  const Index n = session.choose(64, 1024, 4096);
  add("", race<float>, {"matmul", 1, n, n, n, at_least(0.7)});
  add("/blas", race<float>, {"matmul", 1, n, n, n, at_least(0.95), {}});
  if (!session.on_cuda()) return;
  add("/half", race<Half>, {"matmul/half", 1, n, n, n, at_least(0.55)});
  add("/half/blas", race<Half>, {"matmul/half", 1, n, n, n, at_least(0.95), {}});
  add("/bfloat16", race<BFloat16>, {"matmul/bfloat16", 1, n, n, n, at_least(0.55)});
  add("/stack", race<float>, {"matmul", 512, 64, 64, 64, at_least(0.8)});
  add("/column", race<float>, {"matmul/column", 1, 2 * n, 2 * n, 1, std::nullopt});
  add("/row", race<float>, {"matmul/row", 1, 1, 2 * n, 2 * n, std::nullopt});
}

} // namespace weft::detail::bench
