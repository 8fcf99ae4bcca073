// Lennard-Jones forces, and velocity Verlet.
#pragma once

#include "neighbours.hpp"

#include <utility>

namespace melt {

struct Model {
  double cutoff = 2.5;
  double skin = 0.3; ///< How much further than the cut-off the lists reach.
  double dt = 0.005;
  /// Lets a CPU add up each atom's force in any order. That is faster, but a run no longer repeats
  /// to the bit.
  bool reassociate = false;
};

/// Energies are for one atom.
struct Thermo {
  double temperature, pair_energy, total_energy;
  /// The total with the potential shifted to zero at the cut-off. The forces are the same, and this
  /// is what they conserve: the plain total jumps whenever a pair crosses the cut-off.
  double conserved_energy;
  double pressure;
};

class Simulation {
public:
  /// Works on its own copy of the atoms.
  Simulation(const Atoms& atoms, Model model)
      : model_(model), atoms_(atoms), neighbours_(atoms, model.cutoff + model.skin),
        force_(Array<Vec>::uninitialized(atoms.size(), atoms.device())),
        alarms_(make_alarms(atoms.device())) {
    rebuild();
    find_forces_and_kick(0);
  }

  void step() {
    kick_and_drift();
    const Alarms alarms = std::exchange(alarms_.map()[0], {}); // This waits for the drift.
    if (alarms.blown_up != 0)
      throw std::runtime_error("melt: an atom has moved further than the cut-off in one step. "
                               "The time step is too long for this temperature and density.");
    if (alarms.stale != 0) rebuild();
    find_forces_and_kick(model_.dt / 2);
  }

  Thermo measure() const {
    const auto sums_of = [this](Index i) {
      PairSums sums;
      for_each_pair(i, [&](const Vec& /*d*/, double r2) {
        if (r2 < model_.cutoff * model_.cutoff)
          sums = sums + PairSums{potential(r2), r2 * force_over_distance(r2), 1};
      });
      return sums;
    };
    const double n = atoms_.size();
    const PairSums twice = // Each pair is in two lists.
        weft::transform_reduce(atoms_.size(), PairSums{}, std::plus<>{}, sums_of, {.name = "pairs"})
            .get();
    const double kinetic = atoms_.kinetic_energy();
    const double total = kinetic + twice.energy / 2;
    const double shift = twice.pairs / 2 * potential(model_.cutoff * model_.cutoff);
    return {.temperature = atoms_.temperature(),
            .pair_energy = twice.energy / 2 / n,
            .total_energy = total / n,
            .conserved_energy = (total - shift) / n,
            .pressure = (2 * kinetic + twice.virial / 2) / (3 * atoms_.cube.volume())};
  }

  const Atoms& atoms() const { return atoms_; }
  const Array<Vec>& forces() const { return force_; }
  const Neighbours& neighbours() const { return neighbours_; }
  Index builds() const { return builds_; }

private:
  struct Alarms {
    int stale, blown_up;
  };

  struct PairSums {
    double energy = 0, virial = 0, pairs = 0;
    PairSums operator+(const PairSums& b) const {
      return {energy + b.energy, virial + b.virial, pairs + b.pairs};
    }
  };

  /// The host reads these at every step. A GPU writes them in the host's memory, to save a copy.
  static Array<Alarms> make_alarms(weft::Device device) {
    const bool pins = !device.info().shares_host_memory && device.info().has_pinned_atomics;
    return Array<Alarms>(1, device, {pins ? weft::Memory::pinned : weft::Memory::device});
  }

  // Both take the square of the distance.
  static double potential(double r2) {
    const double s6 = 1 / (r2 * r2 * r2);
    return 4 * s6 * (s6 - 1);
  }
  static double force_over_distance(double r2) {
    const double s2 = 1 / r2, s6 = s2 * s2 * s2;
    return s2 * s6 * (48 * s6 - 24);
  }

  void for_each_pair(Index i, const auto& visit) const {
    const Vec here = atoms_.position[i];
    for (int k = 0; k < neighbours_.count(i); ++k) {
      const Vec d = atoms_.cube.shortest(here - atoms_.position[neighbours_(i, k)]);
      visit(d, d.squared());
    }
  }

  /// No pair can come from beyond the lists to within the cut-off until an atom has moved half of
  /// the skin. The first to do so raises the alarm.
  void kick_and_drift() const {
    const auto drift = [this](Index i) {
      const Vec v = atoms_.velocity[i].plus(model_.dt / 2, force_[i]);
      const Vec p = atoms_.position[i].plus(model_.dt, v);
      atoms_.velocity[i] = v;
      atoms_.position[i] = p;
      if (!((model_.dt * v).squared() < model_.cutoff * model_.cutoff)) // Or it is not a number.
        weft::atomic_store(alarms_[0].blown_up, 1);
      else if (4 * (p - neighbours_.listed_at(i)).squared() > model_.skin * model_.skin)
        weft::atomic_store(alarms_[0].stale, 1);
    };
    weft::for_each(atoms_.size(), drift, {.name = "drift"});
  }

  /// Each atom adds up its own force. That computes each pair twice, but needs no atomics.
  void find_forces_and_kick(double time) const {
    const auto forces = [&](Index i) {
      Vec f;
      for_each_pair(i, [&](const Vec& d, double r2) {
        const double scale = force_over_distance(r2); // Cheaper than an unpredictable branch.
        f = f.plus(r2 < model_.cutoff * model_.cutoff ? scale : 0, d);
      });
      force_[i] = f;
      atoms_.velocity[i] = atoms_.velocity[i].plus(time, f);
    };
    weft::for_each(atoms_.size(), forces, {.name = "forces", .reassociate = model_.reassociate});
  }

  void rebuild() {
    const weft::Region region("rebuild");
    neighbours_.build(atoms_);
    ++builds_;
  }

  Model model_;
  Atoms atoms_;
  Neighbours neighbours_;
  Array<Vec> force_;
  Array<Alarms> alarms_;
  Index builds_ = 0;
};

} // namespace melt
