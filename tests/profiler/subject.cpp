// The program that the tests profile and debug. Its first argument chooses what it does.
#include <weft/copy.hpp>
#include <weft/for_each.hpp>
#include <weft/graph.hpp>
#include <weft/launch.hpp>
#include <weft/region.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

namespace {

using weft::Index;
using Floats = weft::Array<float>;

void axpy(const weft::Stream& stream, const Floats& x, const Floats& y,
          std::string_view name = "axpy") {
  weft::for_each(stream, x.size(), [=](Index i) { y[i] += 2 * x[i]; }, {.name = name});
}

void slow(const weft::Stream& stream, const Floats& x, int steps) {
  weft::for_each(stream, x.size(), [=](Index i) {
    float value = x[i];
    for (int step = 0; step < steps; ++step) value = value * 0.5F + 1;
    x[i] = value;
  });
}

/// Enough for tens of milliseconds, with 20,000 steps.
Floats slow_array() {
  const weft::DeviceInfo& info = weft::default_device().info();
  return {info.compute_units * (info.kind == weft::DeviceKind::gpu ? 1 << 17 : 1 << 11), 1.0F};
}

/// Two kernels that can be fused, and a third that could but for its region.
void loops(const weft::Stream& stream) {
  const weft::Array<float, 2> a({300, 300});
  const weft::Array<int> places(300);
  weft::for_each(stream, a.shape(), [=](weft::Index i, weft::Index j) { a(j, i) = 1; },
                 {.name = "columns"});
  weft::for_each(stream, 300, [=](weft::Index i) { a(i, 0) = a(1, places[i] + 1); },
                 {.name = "gather"});
}

void chain(const weft::Stream& stream) {
  const Floats x(1000, 1.0F), y(1000), z(1000);
  for (int round = 0; round < 5; ++round) {
    stream.synchronize();
    {
      const weft::Region pair("pair");
      axpy(stream, x, y, "first");
      axpy(stream, y, z, "second");
    }
    axpy(stream, z, y, "third");
  }
}

void many_kinds(const weft::Stream& stream, Index n, int steps) {
  const Floats x = Floats(n, 1.0F).named("x");
  const Floats y = weft::to_device(std::vector<float>(n, 1)).named("y");
  const weft::Region solve("solve");
  for (int round = 0; round < 3; ++round) {
    const weft::Region step("step");
    const Floats scratch = Floats::uninitialized(2 * n).named("scratch");
    axpy(stream, x, y);
  }
  slow(stream, x, steps);
  const weft::Array<float, 2> from({30, 50}, 1.0F);
  const weft::Array<float, 2> to({30, 50});
  weft::for_each(from.box().shrunk(1),
                 [=](Index j, Index i) {
                   to(j, i) = from(j, i - 1) + from(j, i + 1) + from(j - 1, i) + from(j + 1, i);
                 },
                 {.name = "stencil"});
  weft::for_each(n,
                 [=](Index i) {
                   for (Index j = 0; j < i; ++j) x[i] *= 1.0F + y[j];
                 },
                 {.name = "triangle"});
  weft::for_each(n,
                 [=](Index i) {
                   while (y[i] > 4) y[i] -= 2;
                 },
                 {.name = "until"});
  const Floats tiles(4 * 64, 1.0F);
  weft::launch(weft::Grid<1>{.groups = {4}, .group_size = {64}},
               [=](weft::Item<1> it) {
                 float* tile = it.local<float, 64>();
                 const Index mine = it.local_id();
                 const float doubled = 2 * tiles[it.global_id()] + static_cast<float>(mine);
                 tile[mine] = doubled;
                 it.barrier();
                 tiles[it.global_id()] = tile[63 - mine] + doubled; // After the barrier.
               },
               {.name = "reverse"});
  weft::copy(y, x);
  std::printf("%g %g\n", x.to_host()[0], tiles.get(0));
}

/// Prints the most seconds that the slow one can have taken, and whether the host ever got ahead.
void slow_then_fast(const weft::Stream& stream) {
  const Floats x = slow_array();
  const Floats y(64);
  bool got_ahead = false;
  double seconds = 0;
  for (int round = 0; round < 3; ++round) {
    const weft::Event start = stream.record();
    slow(stream, x, 20'000);
    axpy(stream, y, y, "fast");
    got_ahead |= !stream.idle();
    seconds += stream.record().since(start);
  }
  std::printf("%.9f %d\n", seconds, got_ahead ? 1 : 0);
}

void streams(const weft::Stream& stream) {
  const Floats x = slow_array();
  const Floats y(x.size());
  const weft::Stream other(stream.device());
  axpy(stream, x, y, "warm");
  for (int round = 0; round < 2; ++round) {
    slow(stream, x, 20'000);
    axpy(other, x, y, "consume");
  }
  const weft::Graph graph = weft::capture(stream, [&] { axpy(stream, y, x, "in graph"); });
  for (int round = 0; round < 5; ++round) graph.launch(stream);
  const weft::Region behind("behind a host function");
  stream.enqueue([] { usleep(100'000); });
  stream.native(weft::reads(x), weft::writes(y), [](void* /*stream*/) {});
  std::thread([&] {
    const weft::Region region("on a thread");
    stream.synchronize();
  }).join();
}

struct Point {
  float x;
  int tag;
};

float shifted(Point point, float by) {
  const float result = point.x + by;
  return result * static_cast<float>(point.tag); // In a function.
}

void debugged(float scale) {
  const weft::Array<float, 2> grid({3, 5}, 1.5F);
  weft::for_each(grid.shape(), [=](Index j, Index i) {
    const Point point{grid(j, i) * scale, static_cast<int>(10 * j + i)};
    const bool is_odd = i % 2 == 1;
    float sum = is_odd ? 0.0F : point.x;
    for (int turn = 0; turn < 3; ++turn)
      sum += shifted(point, static_cast<float>(turn)); // In a loop.
    grid(j, i) = sum;                                  // At the end.
  });
  std::printf("%g\n", grid.get(2, 3));
}

} // namespace

int main(int argc, char** argv) {
  const std::string_view what = argv[1];
  const auto number = [&](int position) { return position < argc ? std::stoi(argv[position]) : 0; };
  const weft::Stream& stream = weft::default_stream(weft::default_device());
  if (what == "kinds") many_kinds(stream, number(2), number(3));
  if (what == "slow-fast") slow_then_fast(stream);
  if (what == "loops") loops(stream);
  if (what == "chain") chain(stream);
  if (what == "streams") streams(stream);
  if (what == "debugged") debugged(4);
  if (what != "names" && what != "launches" && what != "dies" && what != "forks") return 0;

  const std::string name = what == "names" ? argv[2] : "axpy";
  const Floats x = Floats(64, 1.0F).named(name);
  const weft::Region region(what == "names" ? name : "open");
  for (int launch = 0; launch < (what == "launches" ? number(2) : 3); ++launch)
    axpy(stream, x, x, number(3) != 0 ? std::to_string(launch) : name);
  std::printf("%g\n", x.get(0));
  std::fflush(stdout);
  if (what == "dies" && number(2) < 0) return -number(2);
  // The tool is to pass this one on.
  for (const pid_t tool = getppid(); what == "dies" && number(2) == SIGTERM; sleep(1))
    if (kill(tool, SIGTERM) != 0) return 1;
  if (what == "dies" && number(2) == SIGABRT) std::abort();
  if (what == "dies") std::raise(number(2));
  if (what == "forks" && fork() == 0) {
    const weft::Device cpu = weft::device("cpu");
    const Floats own(8, cpu);
    axpy(weft::default_stream(cpu), own, own, "in child");
  }
  wait(nullptr);
}
