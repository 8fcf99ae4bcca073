/// The algorithm of examples/melt on plain pointers, for CUDA and OpenMP. A `Machine` gives it
/// memory, parallel loops, a scan, and the layout and loads that suit the lists there.
#pragma once

#include "module.hpp"

#include <cmath>
#include <utility>

#ifdef __CUDACC__
#define MELT_DEVICE __device__
#else
#define MELT_DEVICE
#endif

namespace weft::detail::bench::melt_peer {

inline constexpr double cutoff = 2.5, skin = 0.3, dt = 0.005, reach = cutoff + skin;

struct alignas(16) Vec {
  double x, y, z;
};

MELT_DEVICE inline Vec plus(const Vec& a, double scale, const Vec& b) {
  return {a.x + scale * b.x, a.y + scale * b.y, a.z + scale * b.z};
}
MELT_DEVICE inline Vec minus(const Vec& a, const Vec& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
MELT_DEVICE inline double squared(const Vec& a) { return a.x * a.x + a.y * a.y + a.z * a.z; }

struct Atoms {
  Vec *position, *velocity;
  int* id;
};

/// All that kernels see.
struct State {
  int n, per_side, room;
  double side, per_length, cells_per_length;
  Atoms atoms, spare;
  Vec *force, *listed_at;
  int *cell, *members, *first, *count, *list;
  int *alarm, *needed;

  MELT_DEVICE Vec wrapped(const Vec& p) const {
    return plus(p, -side,
                {floor(p.x * per_length), floor(p.y * per_length), floor(p.z * per_length)});
  }
  MELT_DEVICE int along(double x) const {
    const int c = static_cast<int>(x * cells_per_length);
    return c < per_side ? c : per_side - 1;
  }
  MELT_DEVICE int number(int x, int y, int z) const { return (z * per_side + y) * per_side + x; }
  MELT_DEVICE int image(int c) const { return (c >= per_side ? 1 : 0) - (c < 0 ? 1 : 0); }
};

template <class Machine> void sort_into_cells(const State& s, const Atoms& from) {
  const int ends = s.per_side * s.per_side * s.per_side + 1;
  Machine::clear(s.first, ends);
  Machine::each(s.n, [=] MELT_DEVICE(int i) {
    const Vec p = s.wrapped(from.position[i]);
    const int c = s.cell[i] = s.number(s.along(p.x), s.along(p.y), s.along(p.z));
    Machine::add(s.first + c, 1);
  });
  Machine::scan(s.first, ends);
  Machine::each(
      s.n, [=] MELT_DEVICE(int i) { s.members[Machine::add(s.first + s.cell[i], -1) - 1] = i; });
  Machine::each(s.n, [=] MELT_DEVICE(int i) {
    const int begin = s.first[s.cell[i]], end = s.first[s.cell[i] + 1];
    int place = begin;
    for (int k = begin; k < end; ++k) place += s.members[k] < i ? 1 : 0;
    s.listed_at[place] = s.atoms.position[place] = s.wrapped(from.position[i]);
    s.atoms.velocity[place] = from.velocity[i];
    s.atoms.id[place] = from.id[i];
  });
}

template <class Machine> void fill_lists(const State& s) {
  Machine::each(s.n, [=] MELT_DEVICE(int i) {
    const Vec p = s.atoms.position[i];
    const int cx = s.along(p.x), cy = s.along(p.y), cz = s.along(p.z);
    int count = 0;
    for (int z = cz - 1; z <= cz + 1; ++z)
      for (int y = cy - 1; y <= cy + 1; ++y)
        for (int x = cx - 1; x <= cx + 1; ++x) {
          const int ix = s.image(x), iy = s.image(y), iz = s.image(z);
          const int c = s.number(x - ix * s.per_side, y - iy * s.per_side, z - iz * s.per_side);
          const Vec from = plus(p, -s.side, {1.0 * ix, 1.0 * iy, 1.0 * iz});
          for (int j = s.first[c], end = s.first[c + 1]; j < end; ++j) {
            if (squared(minus(from, Machine::fetch(s.atoms.position + j))) >= reach * reach ||
                j == i)
              continue;
            if (count < s.room) *Machine::entry(s, i, count) = j;
            ++count;
          }
        }
    s.count[i] = count;
    if (count > s.room) Machine::raise(s.needed, count);
  });
}

template <class Machine> void kick_and_drift(const State& s) {
  Machine::each(s.n, [=] MELT_DEVICE(int i) {
    const Vec v = plus(s.atoms.velocity[i], dt / 2, s.force[i]);
    const Vec p = plus(s.atoms.position[i], dt, v);
    const Vec moved = minus(p, s.listed_at[i]);
    s.atoms.velocity[i] = v;
    s.atoms.position[i] = p;
    if (4 * squared(moved) > skin * skin) Machine::set(s.alarm);
  });
}

template <class Machine> void find_forces_and_kick(const State& s, double time) {
  Machine::each(s.n, [=] MELT_DEVICE(int i) {
    const Vec here = s.atoms.position[i];
    const int count = s.count[i];
    double fx = 0, fy = 0, fz = 0;
#ifdef __CUDACC__
#pragma unroll 4
#elif defined(_OPENMP)
#pragma omp simd reduction(+ : fx, fy, fz)
#endif
    for (int k = 0; k < count; ++k) {
      const auto& there = Machine::fetch(s.atoms.position + Machine::once(Machine::entry(s, i, k)));
      double x = here.x - there.x, y = here.y - there.y, z = here.z - there.z;
      x -= s.side * rint(x * s.per_length);
      y -= s.side * rint(y * s.per_length);
      z -= s.side * rint(z * s.per_length);
      const double r2 = x * x + y * y + z * z, s2 = 1 / r2, s6 = s2 * s2 * s2;
      const double scale = r2 < cutoff * cutoff ? s2 * s6 * (48 * s6 - 24) : 0;
      fx += scale * x;
      fy += scale * y;
      fz += scale * z;
    }
    s.force[i] = {fx, fy, fz};
    s.atoms.velocity[i] = plus(s.atoms.velocity[i], time, {fx, fy, fz});
  });
}

/// The operands are positions, velocities and ids, their length, the steps, and the cube's side.
template <class Machine> class Melt {
public:
  /// Runs from the operands, which it leaves as they are. Memory is kept between runs of one size.
  static void run(const Operands& on) {
    if (on.length != s.n) allocate(static_cast<int>(on.length), on.scalar);
    rebuild(atoms_in(on));
    find_forces_and_kick<Machine>(s, 0);
    for (int step = 0; step < on.rows; ++step) {
      kick_and_drift<Machine>(s);
      Machine::wait();
      if (std::exchange(*s.alarm, 0) != 0) {
        std::swap(s.atoms, s.spare);
        rebuild(s.spare);
      }
      find_forces_and_kick<Machine>(s, dt / 2);
    }
  }

  /// Writes the last run's atoms to the operands.
  static void result(const Operands& on) {
    const Atoms to = atoms_in(on), from = s.atoms;
    Machine::each(s.n, [=] MELT_DEVICE(int i) {
      to.position[i] = from.position[i];
      to.velocity[i] = from.velocity[i];
      to.id[i] = from.id[i];
    });
  }

  static constexpr PeerKernel kernels[2] = {{"melt/run", run}, {"melt/result", result}};

private:
  static Atoms atoms_in(const Operands& on) {
    return {static_cast<Vec*>(on.a), static_cast<Vec*>(on.b), static_cast<int*>(on.c)};
  }

  static void allocate(int n, double side) {
    s.n = n;
    s.side = side;
    s.per_side = static_cast<int>(side / reach);
    s.per_length = 1 / side;
    s.cells_per_length = s.per_side / side;
    for (Vec** array : {&s.atoms.position, &s.atoms.velocity, &s.spare.position, &s.spare.velocity,
                        &s.force, &s.listed_at})
      Machine::resize(*array, n);
    for (int** array : {&s.atoms.id, &s.spare.id, &s.cell, &s.members, &s.count})
      Machine::resize(*array, n);
    Machine::resize(s.first, s.per_side * s.per_side * s.per_side + 1);
    s.alarm = Machine::host_flag();
    Machine::resize(s.needed, 1);
    Machine::clear(s.needed, 1);
    make_room(static_cast<int>(4 * M_PI / 3 * std::pow(reach / side, 3) * n));
  }

  static void make_room(int length) {
    s.room = length + length / 4 + 8;
    Machine::resize(s.list, std::size_t{1} * s.n * s.room);
  }

  static void rebuild(const Atoms& from) {
    sort_into_cells<Machine>(s, from);
    fill_lists<Machine>(s);
    if (const int needed = Machine::read(s.needed); needed > s.room) {
      make_room(needed);
      fill_lists<Machine>(s);
    }
  }

  static inline State s{};
};

} // namespace weft::detail::bench::melt_peer
