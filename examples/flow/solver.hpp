// The incompressible Navier-Stokes equations on a staggered grid, by pressure correction. Central
// differences and Adams-Bashforth steps make it second order in space and time.
#pragma once

#include "multigrid.hpp"

#include <sstream>
#include <stdexcept>

namespace flow {

struct Settings {
  Index size = 128; ///< Cells along the height: a power of two.
  double reynolds = 100;
  double time_step = 0;    ///< With 0, a stable one.
  double tolerance = 1e-5; ///< For the root mean square of the divergence.
};

/// Viscosity less advection, for component `d`, times the spacing.
template <int N>
double tendency(const Velocity<N>& u, int d, const Cell<N>& c, double viscosity_over_spacing) {
  const double here = u[d](c);
  double total = 0;
  for (int e = 0; e < N; ++e)
    for (const int side : {-1, 1}) {
      double there = u[d](moved(c, e, side));
      // A ghost holds the wall's velocity, but the wall is only half as far away.
      there += e != d && has_wall(u[0], c, e, side) ? there - here : 0;
      const Cell<N> face = moved(c, e, side > 0 ? 1 : 0);
      const double carrier = u[e](face) + u[e](moved(face, d, -1));
      total += viscosity_over_spacing * (there - here) - 0.25 * side * carrier * (there + here);
    }
  return total;
}

/// `Problem` is like those of problems.hpp.
template <class Problem> class Solver {
public:
  static constexpr int rank = Problem::rank;

  explicit Solver(const Settings& settings, weft::Device device = weft::default_device())
      : spacing_(Problem::height / settings.size), viscosity_(1 / settings.reynolds),
        time_step_(settings.time_step > 0 ? settings.time_step : stable_time_step()),
        tolerance_(settings.tolerance), cells_(cells_for(settings.size, device)),
        pressure_(make_field(cells_, device)), multigrid_(cells_, device) {
    for (Velocity<rank>* vector : {&velocity_, &predicted_, &last_tendency_})
      for (Field<rank>& component : *vector) component = make_field(cells_, device);
    restart();
  }

  void restart() {
    steps_ = cycles_ = 0;
    weft::for_each(pressure_.shape(), [this, change = multigrid_.x()](auto... i) {
      pressure_(i...) = change(i...) = 0;
      for (int d = 0; d < rank; ++d) {
        velocity_[d](i...) = predicted_[d](i...) = Problem::initial(d, face_centre({i...}, d));
        last_tendency_[d](i...) = 0;
      }
    });
  }

  /// Throws if the flow blows up, or the pressure cannot be found.
  void step() {
    ++steps_;
    predict();
    solve_for_pressure();
    project();
    if (steps_ % 100 == 0) check_speed();
  }

  /// Throws if the flow has blown up.
  void check_speed() const {
    const auto speed = [this](auto... i) {
      double total = 0;
      for (const Field<rank>& component : velocity_) total += std::abs(component(i...));
      return total;
    };
    const double fastest =
        weft::transform_reduce(interior(pressure_), 0.0, weft::Max{}, speed, {.name = "speed"})
            .get();
    if (!(fastest < 10 * Problem::top_speed))
      fail("the flow blew up by step ", steps_, ". Take a shorter time step than ", time_step_,
           ", more cells or a lower Reynolds number.");
  }

  /// Component `d` at the corner of `c` nearest the origin: the mean of the faces that meet there.
  double at_corner(int d, const Cell<rank>& c) const {
    double total = 0;
    for (int k = 0; k < 1 << rank; ++k) {
      Cell<rank> face = c;
      for (int e = 0; e < rank; ++e) face[e] -= k >> e & 1;
      if (face[d] == c[d]) total += velocity_[d].get(face);
    }
    return total / (1 << (rank - 1));
  }

  const Velocity<rank>& velocity() const { return velocity_; }
  weft::Shape<rank> cells() const { return cells_; }
  double spacing() const { return spacing_; }
  double time_step() const { return time_step_; }
  double time() const { return steps_ * time_step_; }
  Index steps() const { return steps_; }
  Index cycles() const { return cycles_; }
  double divergence() const { return divergence_; }

private:
  static weft::Shape<rank> cells_for(Index size, weft::Device device) {
    weft::Shape<rank> cells;
    for (int d = 0; d < rank; ++d) cells[d] = size;
    cells[rank - 1] *= Problem::length_in_heights;
    constexpr Index fields = 3 * rank + 5; // The coarse levels together make about one.
    const std::size_t bytes = fields * sizeof(double) * cells.count();
    if (bytes > device.info().memory_bytes)
      fail("this size needs ", bytes >> 20, " MiB of memory, and ", device.id(), " has ",
           device.info().memory_bytes >> 20, ".");
    return cells;
  }

  /// The limits of diffusion and of advection, together.
  double stable_time_step() const {
    return spacing_ / (4 * rank * viscosity_ / spacing_ + 2 * Problem::top_speed);
  }

  Point<rank> face_centre(const Cell<rank>& c, int d) const {
    Point<rank> at;
    for (int e = 0; e < rank; ++e) at[e] = (c[e] - (e == d ? 1 : 0.5)) * spacing_;
    return at;
  }

  /// Moves the fluid under the last step's pressure.
  void predict() const {
    const double lead = steps_ == 1 ? 0 : 0.5; // The first step has no history, so it is Euler's.
    const double rate = time_step_ / spacing_;
    const double diffusion = viscosity_ / spacing_;
    weft::for_each(interior(pressure_), [=, this](auto... i) {
      const Cell<rank> c{i...};
      for (int d = 0; d < rank; ++d) {
        const double here = velocity_[d](c);
        const double now = tendency<rank>(velocity_, d, c, diffusion);
        const double pushed = here + rate * (now + lead * (now - last_tendency_[d](c))) -
                              (pressure_(c) - pressure_(moved(c, d, -1)));
        last_tendency_[d](c) = now;
        const double held = Problem::restrained(pushed, d, face_centre(c, d), spacing_, time_step_);
        predicted_[d](c) = has_wall(pressure_, c, d, -1) ? here : held;
      }
    });
  }

  /// Finds the change of pressure that stops every cell's outflow. The last step's is the guess.
  void solve_for_pressure() {
    weft::for_each(interior(pressure_), [this, f = multigrid_.f()](auto... i) {
      f(i...) = outflow<rank>(predicted_, {i...});
    });
    constexpr int most_cycles = 30;
    for (int cycle = 0; cycle < most_cycles; ++cycle) {
      ++cycles_;
      divergence_ = multigrid_.cycle() / spacing_;
      if (divergence_ <= tolerance_) return;
    }
    check_speed();
    fail("the pressure solve did not converge in step ", steps_, ". After ", most_cycles,
         " cycles the divergence is ", divergence_, ", and the tolerance is ", tolerance_, ".");
  }

  void project() const {
    weft::for_each(interior(pressure_), [this, change = multigrid_.x()](auto... i) {
      const Cell<rank> c{i...};
      for (int d = 0; d < rank; ++d)
        velocity_[d](c) = predicted_[d](c) - (change(c) - beside(change, c, d, -1));
    });
    weft::for_each(interior(pressure_),
                   [this, change = multigrid_.x()](auto... i) { pressure_(i...) += change(i...); });
  }

  [[noreturn]] static void fail(const auto&... words) {
    std::ostringstream message;
    ((message << "flow: ") << ... << words);
    throw std::runtime_error(message.str());
  }

  double spacing_, viscosity_, time_step_, tolerance_;
  weft::Shape<rank> cells_;
  Velocity<rank> velocity_, predicted_, last_tendency_;
  Field<rank> pressure_; ///< Times the time step over the spacing, so a difference is a velocity.
  Multigrid<rank> multigrid_;
  Index steps_ = 0, cycles_ = 0;
  double divergence_ = 0;
};

} // namespace flow
