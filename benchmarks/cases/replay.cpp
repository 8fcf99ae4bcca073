// Time loops of short stencils that cannot be fused, which Weft replays as graphs by itself.
#include "benchmarks/harness/data.hpp"
#include "benchmarks/harness/race.hpp"
#include "benchmarks/peers/replay_bodies.hpp"
#include "cases.hpp"

#include <weft/weft.hpp>

namespace weft::detail::bench {
namespace {

constexpr Index side = 128;

struct Fields {
  Array<float> a, b, c;
  int step = 0;
};

const Box<2> inside{{1, 1}, {side - 1, side - 1}};

void swapping(Fields& on) {
  for (int step = 0; step < replay::steps; ++step, std::swap(on.a, on.b))
    weft::for_each(on.a.box().shrunk(1),
                   [u = on.a, next = on.b](Index i) { next[i] = replay::smoothed(u.data(), i); });
}

void counting(Fields& on) {
  for (int step = 0; step < replay::steps; ++step, std::swap(on.a, on.b))
    weft::for_each(inside,
                   [u = on.a.data(), next = on.b.data(), now = on.step++](Index j, Index i) {
                     next[j * side + i] = replay::heated(u, j * side + i, side, now);
                   });
}

void leapfrog(Fields& on) {
  for (int step = 0; step < replay::steps; ++step) {
    weft::for_each(inside, [&on](Index j, Index i) {
      on.b[j * side + i] -= replay::curl(on.a.data(), j * side + i, side);
      on.c[j * side + i] += replay::curl(on.a.data(), j * side + i, 1);
    });
    weft::for_each(inside, [&on](Index j, Index i) {
      const Index at = j * side + i;
      on.a[at] += replay::curl(on.b.data(), at, -side) - replay::curl(on.c.data(), at, -1);
    });
  }
}

void reset(Fields& on) {
  weft::for_each(on.a.size(), [on](Index i) {
    on.a[i] = on.b[i] = static_cast<float>(noise(i, 0));
    on.c[i] = 0;
  });
  on.step = 0;
}

Fields make_fields(Device device) {
  return {Array<float>(side * side, device), Array<float>(side * side, device),
          Array<float>(side * side, device)};
}

void race_loop(const Session& session, const std::string& name, const std::string& kernel,
               void (*loop)(Fields&)) {
  Fields on_cpu = make_fields(weft::device("cpu"));
  reset(on_cpu);
  loop(on_cpu);
  const Array<float> wanted = weft::to_device(on_cpu.a.to_host(), session.device);

  Fields on = make_fields(session.device);
  const Operands operands{
      .a = on.a.data(), .b = on.b.data(), .c = on.c.data(), .total = &on.step, .length = side};
  const auto check = [&] {
    return check_on_device(session.device, wanted.size(), [=, got = on.a](Index i) {
      return !(std::abs(got[i] - wanted[i]) < 1e-2F);
    });
  };
  run_race(session, {.name = name,
                     .elements = side * side,
                     .reset = [&] { reset(on); },
                     .weft = [&](Index) { loop(on); },
                     .check = check,
                     .rivals = {{"CUDA", kernel, {operands}, at_most(1 / 1.5)}}});
}

} // namespace

void replay_cases(const Session& session) {
  if (!session.on_cuda()) return;
  FamilyPeer family(session, "replay");
  for (const auto& [kernel, loop] :
       {std::pair{"swap", &swapping}, {"counter", &counting}, {"leapfrog", &leapfrog}})
    session.run_case(std::string("fusion/replay/") + kernel, [&](const std::string& name) {
      race_loop(family.session(), name, kernel, loop);
    });
}

} // namespace weft::detail::bench
