#include "benchmarks/harness/race.hpp"
#include "cases.hpp"
#include "examples/melt/simulation.hpp"

#include <fmt/format.h>

namespace weft::detail::bench {
namespace {

using melt::Atoms;
using melt::Simulation;
using melt::Vec;

/// One call: it makes the lists and the forces, and then takes the steps.
Atoms after(const Atoms& start, Index steps, const melt::Model& model = {}) {
  Simulation simulation(start, model);
  for (Index step = 0; step < steps; ++step) simulation.step();
  return simulation.atoms();
}

double energy_of(const Atoms& atoms) { return Simulation(atoms, {}).measure().conserved_energy; }

std::vector<Vec> positions_by_id(const Atoms& atoms) {
  const std::vector<int> ids = atoms.id.to_host();
  const std::vector<Vec> positions = atoms.position.to_host();
  std::vector<Vec> ordered(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) ordered.at(ids[i]) = positions[i];
  return ordered;
}

/// Each side must keep the energy, and end where an earlier run did. Runs are too short for chaos
/// to make much of their rounding.
std::string check_run(const Atoms& end, const std::vector<Vec>& expected, double energy) {
  const std::vector<Vec> positions = positions_by_id(end);
  for (std::size_t id = 0; id < positions.size(); ++id)
    if (const double miss = std::sqrt(end.cube.shortest(positions[id] - expected[id]).squared());
        !(miss < 1e-8))
      return fmt::format("atom {} is {} from its place", id, miss);
  const double change = energy_of(end) - energy;
  return std::abs(change) < 1e-3 ? "" : fmt::format("the energy has changed by {}", change);
}

void race_melt(const Session& session, const std::string& name, const melt::Crystal& crystal,
               const melt::Model& model) {
  const Index steps = session.settings.quick || crystal.atoms() > 100'000 ? 20 : 100;
  // By then the atoms have left their sites, and their lists differ in length.
  const Atoms start = after(melt::make_atoms(crystal, session.device), 40);
  const std::vector<Vec> expected = positions_by_id(after(start, steps));
  const double energy = energy_of(start);

  const auto operands_of = [&](const Atoms& atoms) {
    return Operands{.a = atoms.position.data(),
                    .b = atoms.velocity.data(),
                    .c = atoms.id.data(),
                    .length = atoms.size(),
                    .rows = steps,
                    .scalar = atoms.cube.side};
  };
  Rival rival = plain_rival(session, "melt/run", {operands_of(start)});
  rival.target = at_most(1);
  const Atoms theirs = Atoms::uninitialized(start.cube, start.size(), session.device);
  rival.fetch_result = [&](const Peer& peer) {
    const Peer::Turn turn(peer);
    peer.kernel("melt/result").queue(operands_of(theirs));
    peer.wait();
  };
  rival.check = [&] { return check_run(theirs, expected, energy); };

  Atoms end = start;
  run_race(session, {.name = name,
                     .elements = start.size() * steps,
                     .waits_after_each_call = true,
                     .reset = [] {},
                     .weft = [&](Index /*call*/) { end = after(start, steps, model); },
                     .check = [&] { return check_run(end, expected, energy); },
                     .rivals = {rival}});
}

} // namespace

void melt_cases(const Session& session) {
  if (!session.device.info().has_float64) return;
  FamilyPeer family(session, "melt");
  std::vector<Index> sizes{10, 20, session.on_gpu() ? 100 : 64};
  if (session.settings.quick) sizes = {5};
  for (const Index size : sizes) {
    const melt::Crystal crystal{.size = size, .temperature = 1.44};
    const auto add = [&](const std::string& title, const melt::Model& model) {
      session.run_case(title + std::to_string(crystal.atoms()), [&](const std::string& name) {
        race_melt(family.session(), name, crystal, model);
      });
    };
    add("app/melt/", {});
    // OpenMP's peer marks the forces' sums as reductions, which lets its compiler reorder them.
    if (session.on_cpu()) add("app/melt/reassociated/", {.reassociate = true});
  }
}

} // namespace weft::detail::bench
