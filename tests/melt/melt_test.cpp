#include "examples/melt/simulation.hpp"
#include "tools/weft/support/installation.hpp"
#include "tools/weft/support/process.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

namespace melt {
namespace {

namespace tool = weft::detail::tool;

class Melt : public testing::Test {
  void SetUp() override {
    if (!weft::default_device().info().has_float64)
      GTEST_SKIP() << "skipped: the device has no double";
  }
};
using MeltProgram = Melt;

Simulation after(const Atoms& atoms, const Model& model, int steps) {
  Simulation simulation(atoms, model);
  for (int step = 0; step < steps; ++step) simulation.step();
  return simulation;
}

/// Every pair, with none of the example's geometry or physics.
void expect_brute_force(const Simulation& simulation, double cutoff) {
  const std::vector<Vec> position = simulation.atoms().position.to_host();
  const std::vector<Vec> found = simulation.forces().to_host();
  const double side = simulation.atoms().cube.side;
  std::vector<Vec> force(position.size());
  double energy = 0, virial = 0;
  for (std::size_t i = 0; i < position.size(); ++i)
    for (std::size_t j = 0; j < i; ++j) {
      const Vec raw = position[i] - position[j];
      const Vec d{std::remainder(raw.x, side), std::remainder(raw.y, side),
                  std::remainder(raw.z, side)};
      const double r = std::sqrt(d.squared());
      if (r >= cutoff) continue;
      const double push = 48 * std::pow(r, -13) - 24 * std::pow(r, -7);
      energy += 4 * (std::pow(r, -12) - std::pow(r, -6));
      virial += push * r;
      force[i] = force[i] + push / r * d;
      force[j] = force[j] - push / r * d;
    }
  for (std::size_t i = 0; i < position.size(); ++i)
    ASSERT_LT((found[i] - force[i]).squared(), 1e-18) << "atom " << i;

  const Thermo thermo = simulation.measure();
  const double n = position.size();
  EXPECT_NEAR(thermo.pair_energy, energy / n, 1e-10);
  EXPECT_NEAR(thermo.pressure, ((n - 1) * thermo.temperature + virial / 3) / std::pow(side, 3),
              1e-9);
}

TEST_F(Melt, TheCrystalHasThePublishedEnergyAtAnySize) {
  for (const Index size : {4, 5, 7, 12}) {
    const Thermo thermo = Simulation(make_atoms({.size = size}), {}).measure();
    EXPECT_NEAR(thermo.pair_energy, -6.7733681, 5e-8) << size;
    EXPECT_NEAR(thermo.temperature, 3, 1e-12) << size;
  }
}

TEST_F(Melt, ForcesAreThoseOfBruteForceAtEveryStep) {
  // From two cells along a side to five. The last is hot, and its lists are as old as they can be.
  const std::pair<Crystal, Model> cases[] = {
      {{.size = 4, .seed = 2}, {.skin = 0}},
      {{.size = 4, .density = 1.1, .seed = 3}, {.cutoff = 1.3, .skin = 0.2}},
      {{.size = 4, .density = 0.1, .temperature = 50, .seed = 4}, {.skin = 0.2, .dt = 0.002}},
      {{.size = 4, .density = 0.6, .temperature = 10, .seed = 5}, {.dt = 0.001}}};
  for (const auto& [crystal, model] : cases) {
    Simulation simulation = after(make_atoms(crystal), model, 40);
    const Index builds = simulation.builds();
    for (int step = 0; step < 20 && !HasFailure(); ++step) {
      SCOPED_TRACE(testing::Message() << "seed " << crystal.seed << ", step " << step);
      simulation.step();
      expect_brute_force(simulation, model.cutoff);
    }
    EXPECT_GT(simulation.builds(), builds);
    EXPECT_EQ(simulation.builds() == builds + 20, model.skin == 0);
  }
}

TEST_F(Melt, ReassociatedForcesAreThoseOfBruteForce) {
  const Model model{.reassociate = true};
  expect_brute_force(after(make_atoms({.size = 5}), model, 30), model.cutoff);
}

TEST_F(Melt, ListsGrowWhereAtomsCrowd) {
  Atoms drop = make_atoms({.size = 4});
  drop.cube.side *= 4;
  const Index first_room = Neighbours(drop, 2.8).room();
  const Simulation simulation = after(drop, {}, 10);
  EXPECT_GT(simulation.neighbours().room(), first_room);
  expect_brute_force(simulation, 2.5);
}

TEST_F(Melt, KeepsItsMomentumAndToSecondOrderItsEnergy) {
  const Atoms liquid = after(make_atoms({.size = 4}), {}, 60).atoms();
  const auto worst_change = [&](double dt, int steps) {
    Simulation simulation(liquid, {.dt = dt});
    const double energy = simulation.measure().conserved_energy;
    double worst = 0;
    for (int step = 0; step < steps; ++step) {
      simulation.step();
      worst = std::max(worst, std::abs(simulation.measure().conserved_energy - energy));
    }
    Vec momentum;
    for (const Vec& v : simulation.atoms().velocity.to_host()) momentum = momentum + v;
    EXPECT_LT(momentum.squared(), 1e-20);
    return worst;
  };
  const double coarse = worst_change(0.005, 40);
  EXPECT_LT(coarse, 2e-3);
  EXPECT_LT(worst_change(0.00125, 160), coarse / 10);
}

TEST_F(Melt, ARunRepeatsToTheBit) {
  const auto energy = [] { return after(make_atoms({.size = 6}), {}, 40).measure().pair_energy; };
  EXPECT_EQ(energy(), energy());
}

TEST_F(Melt, RefusesACubeTooSmallAndAStepTooLong) {
  EXPECT_THROW(Simulation(make_atoms({.size = 3}), {}), std::invalid_argument);
  EXPECT_THROW(after(make_atoms({.size = 4}), {.dt = 0.1}, 50), std::runtime_error);
}

tool::Outcome run_melt(tool::Arguments arguments) {
  arguments.insert(arguments.begin(), tool::this_program().parent_path() / "melt");
  return tool::capture({arguments});
}

/// The row that a run prints for its last step.
Thermo last_row(int steps, tool::Arguments arguments) {
  arguments.insert(arguments.end(), {"--steps", std::to_string(steps)});
  const tool::Outcome outcome = run_melt(arguments);
  EXPECT_TRUE(outcome.succeeded()) << outcome.err;
  std::istringstream lines(outcome.out);
  Thermo row{};
  int step = -1;
  for (std::string line; step != steps && std::getline(lines, line);)
    std::istringstream(line) >> step >> row.temperature >> row.pair_energy;
  EXPECT_EQ(step, steps) << outcome.out;
  return row;
}

TEST_F(MeltProgram, ReachesThePublishedTemperatureOf4000Atoms) {
  // This is the default seed's. One seed in five misses: docs/melt.md has the spread.
  EXPECT_NEAR(last_row(250, {}).temperature / 1.6645597, 1, 0.02);
}

TEST_F(MeltProgram, ReachesThePublishedRowOf32000Atoms) {
  const Thermo row = last_row(100, {"--size", "20", "--temperature", "1.44"});
  EXPECT_NEAR(row.temperature / 0.7574531, 1, 0.02);
  EXPECT_NEAR(row.pair_energy / -5.7585055, 1, 0.02);
}

TEST_F(MeltProgram, WritesFramesInWhichEachAtomKeepsItsLine) {
  const tool::TemporaryFolder folder;
  const std::string path = folder.path() / "melt.xyz";
  last_row(25, {"--size", "4", "--every", "10", "--output", path});

  const Cube cube = Crystal{.size = 4}.cube();
  std::ifstream file(path);
  std::vector<Vec> before;
  std::string line;
  for (const std::string step : {"0", "10", "20", "25"}) {
    ASSERT_TRUE(std::getline(file >> std::ws, line) && line == "256") << line;
    std::getline(file, line);
    EXPECT_TRUE(line.starts_with("Lattice=\"6.718384766 0 0 0 6.718384766 0 0 0 6.718384766\" "
                                 "Properties=species:S:1:pos:R:3 pbc=\"T T T\" Step=" +
                                 step + " "))
        << line;
    std::vector<Vec> frame(256);
    for (Vec& p : frame) {
      ASSERT_TRUE(file >> line >> p.x >> p.y >> p.z);
      EXPECT_TRUE(std::min({p.x, p.y, p.z}) >= 0 && std::max({p.x, p.y, p.z}) < cube.side + 1e-6);
    }
    for (std::size_t i = 0; i < before.size(); ++i) {
      const double moved = std::sqrt(cube.shortest(frame[i] - before[i]).squared());
      ASSERT_TRUE(moved > 0 && moved < 0.5) << "atom " << i << " moved " << moved;
    }
    before = frame;
  }
  EXPECT_FALSE(file >> line);
}

TEST_F(MeltProgram, SaysWhatIsWrong) {
  const std::tuple<tool::Arguments, int, const char*> cases[] = {
      {{"--size", "3"}, 2, "melt: --size must be at least 4"},
      {{"--cutoff", "9"}, 2, "melt: --size must be at least 12"},
      {{"--size", "801"}, 2, "melt: --size takes"},
      {{"--dt", "nan"}, 2, "melt: --dt takes"},
      {{"--every", "0"}, 2, "melt: --every takes"},
      {{"--size", "800", "--cutoff", "20"}, 1, "melt: 2048000000 atoms and their lists need"},
      {{"--size", "4", "--dt", "0.1"}, 1, "melt: an atom has moved further than the cut-off"},
      {{"--size", "4", "--output", "/dev/full"}, 1, "melt: cannot write /dev/full"},
      {{"--size", "4", "--output", "/dev/null/a"}, 1, "melt: cannot write /dev/null/a"}};
  for (const auto& [arguments, status, message] : cases) {
    const tool::Outcome outcome = run_melt(arguments);
    EXPECT_EQ(outcome.status, status) << message;
    EXPECT_TRUE(outcome.err.starts_with(message)) << outcome.err;
  }
}

} // namespace
} // namespace melt
