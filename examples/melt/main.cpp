// A crystal of Lennard-Jones atoms melts: weft run examples/melt/main.cpp
#include "../support/main.hpp"
#include "../support/flags.hpp"
#include "../support/progress.hpp"
#include "simulation.hpp"
#include "trajectory.hpp"

#include <chrono>
#include <limits>
#include <optional>

namespace melt {
namespace {

struct Options {
  Crystal crystal;
  Model model;
  Index steps = 250;
  Index every = 50;
  std::string output;
};

Options parse_options(int argc, char** argv) {
  Options options;
  Crystal& crystal = options.crystal;
  Model& model = options.model;
  constexpr Index most_steps = 1'000'000'000;
  example::Flags flags("melt", "Melts a crystal of Lennard-Jones atoms. Units are reduced.");
  // An int numbers the atoms.
  flags.number("--size", crystal.size, 1, 800, "Unit cells along a side, for 4 N^3 atoms");
  flags.number("--density", crystal.density, 0.01, 10, "Atoms in a unit of volume");
  flags.number("--temperature", crystal.temperature, 0, 1000, "At the start");
  flags.number("--seed", crystal.seed, 0, std::numeric_limits<std::uint64_t>::max(),
               "For the first velocities");
  flags.number("--cutoff", model.cutoff, 1, 20, "The range of the forces");
  flags.number("--skin", model.skin, 0, 10, "How much further the neighbour lists reach");
  flags.number("--dt", model.dt, 1e-9, 1, "The time step");
  flags.number("--steps", options.steps, 0, most_steps, "How many to take");
  flags.number("--every", options.every, 1, most_steps, "Steps between rows, and between frames");
  flags.text("--output", "FILE.xyz", options.output, "Write a trajectory, in extended XYZ");
  std::string sums = "ordered";
  flags.choice("--sums", sums, {"ordered", "fast"}, "Fast ones may not repeat to the bit");
  flags.parse(argc, argv);
  model.reassociate = sums == "fast";

  const double unit_cell = crystal.cube().side / crystal.size;
  const auto least = static_cast<Index>(2 * (model.cutoff + model.skin) / unit_cell) + 1;
  if (crystal.size < least)
    flags.refuse("--size must be at least " + std::to_string(least) +
                 ", so that the cube is twice as wide as the cut-off and the skin together");
  return options;
}

/// Linux would hand a CPU the arrays one by one, and then kill the program.
void check_memory(const Options& options, weft::Device device) {
  const double reach = options.model.cutoff + options.model.skin;
  const double atom_bytes = 250 + 5 * options.crystal.density * sphere_volume(reach);
  const auto needed = static_cast<std::size_t>(atom_bytes * options.crystal.atoms());
  if (needed <= device.info().memory_bytes) return;
  throw std::runtime_error("melt: " + std::to_string(options.crystal.atoms()) +
                           " atoms and their lists need about " + std::to_string(needed >> 20) +
                           " MiB, but " + device.id() + " has " +
                           std::to_string(device.info().memory_bytes >> 20));
}

void run(const Options& options) {
  const weft::Device device = weft::default_device();
  check_memory(options, device);
  std::printf("Lennard-Jones melt, %ld atoms, %ld steps, on %s (%s)\n", options.crystal.atoms(),
              options.steps, device.name().c_str(), device.id().c_str());
  Simulation simulation(make_atoms(options.crystal), options.model);
  std::optional<Trajectory> trajectory;
  if (!options.output.empty()) trajectory.emplace(options.output);

  const example::ProgressBar progress(options.steps);
  const auto report = [&](Index step) {
    const Thermo now = simulation.measure();
    progress.clear();
    std::printf("%10ld %12.7f %12.7f %12.7f %12.7f %12.7f\n", step, now.temperature,
                now.pair_energy, now.total_energy, now.conserved_energy, now.pressure);
    std::fflush(stdout);
    if (trajectory) trajectory->add_frame(simulation.atoms(), step, step * options.model.dt);
  };
  std::printf("%10s %12s %12s %12s %12s %12s\n", "Step", "Temperature", "Pair energy", "Total",
              "Conserved", "Pressure");
  report(0);
  if (options.steps == 0) return;

  const auto start = std::chrono::steady_clock::now();
  for (Index step = 1; step <= options.steps; ++step) {
    simulation.step();
    if (step % options.every == 0 || step == options.steps) report(step);
    if (progress.is_due(step)) progress.show(step);
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::printf("%.3f s, %.1f million atom-steps a second, %ld builds of the lists\n", time.count(),
              1e-6 * options.crystal.atoms() * options.steps / time.count(), simulation.builds());
}

} // namespace
} // namespace melt

int main(int argc, char** argv) {
  const melt::Options options = melt::parse_options(argc, argv);
  return example::status_of([&] { melt::run(options); });
}
