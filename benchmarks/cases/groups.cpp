#include "benchmarks/harness/data.hpp"
#include "benchmarks/harness/race.hpp"
#include "cases.hpp"

#include <weft/weft.hpp>

namespace weft::detail::bench {
namespace {

struct alignas(16) Body {
  float x, y, z, mass;
};

constexpr float softening = 0.5F;

// The peers have these four kernels line for line. Sizes are multiples of the tiles.

void transpose(const Array<float, 2>& in, const Array<float, 2>& out) {
  const Grid<2> grid{.groups = {in.shape(0) / 32, in.shape(1) / 32}, .group_size = {8, 32}};
  weft::launch(grid, [=](Item<2> it) {
    auto* tile = it.local<float[33], 32>();
    const Index y = it.local_id(0);
    const Index x = it.local_id(1);
    const Index top = it.group_id(0) * 32;
    const Index left = it.group_id(1) * 32;
    for (int k = 0; k < 32; k += 8) tile[y + k][x] = in(top + y + k, left + x);
    it.barrier();
    for (int k = 0; k < 32; k += 8) out(left + y + k, top + x) = tile[x][y + k];
  });
}

void attract(const Body& me, const Body& other, Body& pull) {
  const float dx = other.x - me.x;
  const float dy = other.y - me.y;
  const float dz = other.z - me.z;
  const float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + softening);
  const float strength = other.mass * inverse * inverse * inverse;
  pull.x += dx * strength;
  pull.y += dy * strength;
  pull.z += dz * strength;
}

void n_body(const Array<Body>& bodies, const Array<Body>& pulls) {
  weft::launch(Grid<1>{.groups = bodies.size() / 256, .group_size = 256}, [=](Item<1> it) {
    auto* tile = it.local<Body, 256>();
    const Body me = bodies[it.global_id()];
    Body pull{};
    for (Index first = 0; first < bodies.size(); first += 256) {
      tile[it.local_id()] = bodies[first + it.local_id()];
      it.barrier();
      for (int j = 0; j < 256; ++j) attract(me, tile[j], pull);
      it.barrier();
    }
    pulls[it.global_id()] = pull;
  });
}

void tree_sum(const Array<float>& values, const Array<float>& totals) {
  weft::launch(Grid<1>{.groups = totals.size(), .group_size = 256}, [=](Item<1> it) {
    auto* cells = it.local<float, 256>();
    const Index me = it.local_id();
    cells[me] = values[it.global_id()];
    for (Index half = it.group_size() / 2; half > 0; half /= 2) {
      it.barrier();
      if (me < half) cells[me] += cells[me + half];
    }
    if (me == 0) totals[it.group_id()] = cells[0];
  });
}

void multiply(const Array<float, 2>& a, const Array<float, 2>& b, const Array<float, 2>& c) {
  const Grid<2> grid{.groups = {c.shape(0) / 16, c.shape(1) / 16}, .group_size = {16, 16}};
  weft::launch(grid, [=](Item<2> it) {
    auto* a_tile = it.local<float[16], 16>();
    auto* b_tile = it.local<float[16], 16>();
    const Index y = it.local_id(0);
    const Index x = it.local_id(1);
    float total = 0;
    for (Index first = 0; first < a.shape(1); first += 16) {
      a_tile[y][x] = a(it.global_id(0), first + x);
      b_tile[y][x] = b(first + y, it.global_id(1));
      it.barrier();
      for (int k = 0; k < 16; ++k) total += a_tile[y][k] * b_tile[k][x];
      it.barrier();
    }
    c(it.global_id(0), it.global_id(1)) = total;
  });
}

Array<float> flat(const Array<float, 2>& array) { return array.reshaped<1>(array.size()); }

/// Runs a race against the same kernel in OpenCL C or CUDA.
void run_against_peer(const Session& session, Race race, const Operands& operands) {
  const double speed = session.on_cpu() ? 1 : session.on_gpu() ? 0.98 : 0.9;
  race.rivals = {{session.on_gpu() ? "CUDA" : "PoCL",
                  race.name,
                  {operands},
                  race.bytes_moved > 0 ? at_least(speed) : at_most(1 / speed)}};
  run_race(session, race);
}

void race_transpose(const Session& session, const std::string& name) {
  const Index n = session.choose(256, 4096, 8192);
  const auto in = session.shared_array<float, 2>({n, n});
  const auto out = session.shared_array<float, 2>({n, n});
  const auto expected = [&](Index at) { return static_cast<float>(noise(at % n * n + at / n, 0)); };
  run_against_peer(session,
                   {.name = name,
                    .elements = n * n,
                    .bytes_moved = 2.0 * sizeof(float) * n * n,
                    .reset = [&] { fill_with_noise(in, 0), weft::fill(out, 0.0F); },
                    .weft = [&](Index) { transpose(in, out); },
                    .check = [&] { return check_elements(flat(out), expected); }},
                   {.a = in.data(), .b = out.data(), .length = n});
}

Body body_at(Index i) {
  const auto number = [&](int sequence) { return static_cast<float>(noise(i, sequence)); };
  return {number(0), number(1), number(2), 8 + number(3)};
}

std::string check_pulls(const std::vector<Body>& pulls) {
  const auto n = static_cast<Index>(pulls.size());
  for (Index i = 0; i < n; i += n / 64 - 1) {
    Body pull{};
    for (Index j = 0; j < n; ++j) attract(body_at(i), body_at(j), pull);
    const float error = std::hypot(pulls[i].x - pull.x, pulls[i].y - pull.y, pulls[i].z - pull.z);
    if (!(error <= 1e-4F * std::hypot(pull.x, pull.y, pull.z)))
      return mismatch("the pull on body " + std::to_string(i), pulls[i].x, pull.x);
  }
  return "";
}

void race_n_body(const Session& session, const std::string& name) {
  const Index n = session.choose(512, 4096, 1 << 18);
  const auto bodies = session.shared_array<Body, 1>(n);
  const auto pulls = session.shared_array<Body, 1>(n);
  const auto reset = [&] {
    weft::for_each(n, [=](Index i) { bodies[i] = body_at(i), pulls[i] = {}; });
  };
  run_against_peer(session,
                   {.name = name,
                    .elements = n,
                    .reset = reset,
                    .weft = [&](Index) { n_body(bodies, pulls); },
                    .check = [&] { return check_pulls(pulls.to_host()); }},
                   {.a = bodies.data(), .b = pulls.data(), .length = n});
}

void race_tree_sum(const Session& session, const std::string& name) {
  const Index n = session.choose(1 << 16, 1 << 24, 1 << 27);
  const auto values = session.shared_array<float, 1>(n);
  const auto totals = session.shared_array<float, 1>(n / 256);
  const auto expected = [](Index group) {
    int total = 0;
    for (Index i = 0; i < 256; ++i) total += noise(group * 256 + i, 0);
    return static_cast<float>(total);
  };
  run_against_peer(session,
                   {.name = name,
                    .elements = n,
                    .bytes_moved = 1.0 * sizeof(float) * n,
                    .reset = [&] { fill_with_noise(values, 0), weft::fill(totals, 0.5F); },
                    .weft = [&](Index) { tree_sum(values, totals); },
                    .check = [&] { return check_elements(totals, expected); }},
                   {.a = values.data(), .b = totals.data(), .length = n});
}

void race_multiply(const Session& session, const std::string& name) {
  const Index n = session.choose(64, 512, 4096);
  const auto a = session.shared_array<float, 2>({n, n});
  const auto b = session.shared_array<float, 2>({n, n});
  const auto c = session.shared_array<float, 2>({n, n});
  run_against_peer(
      session,
      {.name = name,
       .elements = n * n,
       .reset = [&] { fill_with_noise(a, 0), fill_with_noise(b, 1), weft::fill(c, 0.0F); },
       .weft = [&](Index) { multiply(a, b, c); },
       .check = [&] { return check_product(c.to_host(), n); }},
      {.a = a.data(), .b = b.data(), .c = c.data(), .length = n});
}

} // namespace

void group_cases(const Session& session) {
  FamilyPeer groups(session, "groups");
  for (const auto& [name, race] : {std::pair{"groups/transpose", &race_transpose},
                                   {"groups/n-body", &race_n_body},
                                   {"groups/tree-sum", &race_tree_sum},
                                   {"groups/matmul", &race_multiply}})
    session.run_case(name, [&](const std::string& chosen) { race(groups.session(), chosen); });
}

} // namespace weft::detail::bench
