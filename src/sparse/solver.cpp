/// Setting a solver up, and queuing its solves.
#include "sparse/problem.hpp"

namespace weft::sparse {

namespace detail {
namespace {

template <class T> Map<T> map_of(const Operator<T>& given) {
  return [apply = given.apply](const Lane& lane, const Array<const T>& x, const Array<T>& y) {
    apply(lane.stream, x, y);
  };
}

void add_reads(Reads& all, const Reads& more) {
  all.spans.insert(all.spans.end(), more.spans.begin(), more.spans.end());
}

template <class T> void check_operator(const Operator<T>& given, const char* name) {
  if (!given.apply) refuse("Solver was given ", name, " with no apply function.");
  if (given.rows < 0) refuse("Solver was given ", name, " with ", given.rows, " rows.");
}

template <class T> void check_setup(const Problem<T>& problem, const Operator<T>* preconditioner) {
  check_options(problem.options);
  if (std::is_same_v<T, double> && !problem.device.info().has_float64)
    refuse("Solver<double> cannot run on ", problem.device.id(), ", which has no double.");
  if (preconditioner == nullptr) return;
  check_operator(*preconditioner, "a preconditioner");
  if (problem.options.preconditioner != Preconditioner::none)
    refuse("Solver was given a preconditioner of your own, and ",
           to_string(problem.options.preconditioner), " in its options. Leave one out.");
  if (preconditioner->rows != problem.rows)
    refuse("Solver was given a preconditioner with ", preconditioner->rows,
           " rows, but the matrix has ", problem.rows, ".");
  check_device("Solver", "a preconditioner", preconditioner->device, problem.device);
}

/// Ranks that differ in these would wait for each other for ever.
void check_same_everywhere(Team& team, const Options& options) {
  const std::vector<double> mine{static_cast<double>(options.method),
                                 static_cast<double>(options.preconditioner),
                                 options.rtol,
                                 options.atol,
                                 static_cast<double>(options.max_iterations),
                                 static_cast<double>(options.restart),
                                 static_cast<double>(options.chebyshev.degree),
                                 options.chebyshev.largest_eigenvalue,
                                 options.chebyshev.eigenvalue_ratio,
                                 static_cast<double>(options.schwarz.coarse_level)};
  const Lists<double> all = all_to_all(&team, Lists<double>(team.size(), mine));
  for (std::size_t rank = 1; rank < all.size(); ++rank)
    if (all[rank] != all[0])
      refuse("Solver was given different options on ranks 0 and ", rank, ".");
}

/// Chooses the method, and builds the preconditioner.
template <class T>
std::shared_ptr<const Problem<T>> complete(Problem<T> problem, const Operator<T>* preconditioner,
                                           const Array<const T>& diagonal) {
  Options& options = problem.options;
  const Lane lane{default_stream(problem.device), Array<std::int32_t>(1, problem.device),
                  problem.team.get()};
  const bool is_schwarz = options.preconditioner == Preconditioner::schwarz;
  if (problem.matrix && (is_schwarz || options.method == Method::automatic)) {
    const Block block = download(*problem.matrix);
    const Character character = character_of(lane.team, block);
    if (options.method == Method::automatic)
      options.method =
          character.is_symmetric && character.diagonal_has_one_sign ? Method::cg : Method::gmres;
    if (is_schwarz) problem.precondition = make_schwarz(problem, block, character);
  }
  if (options.method == Method::automatic) options.method = Method::gmres;

  if (preconditioner != nullptr) {
    problem.precondition = map_of(*preconditioner);
    add_reads(problem.reads, preconditioner->reads);
  } else if (options.preconditioner == Preconditioner::jacobi) {
    problem.inverse_diagonal = inverse_diagonal_of(lane, problem, diagonal);
    problem.precondition =
        [weights = problem.inverse_diagonal](const Lane& where, const Array<const T>& r,
                                             const Array<T>& z) { scale(where, weights, r, z); };
  } else if (options.preconditioner == Preconditioner::chebyshev) {
    problem.precondition =
        make_chebyshev(lane, problem, inverse_diagonal_of(lane, problem, diagonal));
  }
  lane.stream.synchronize();
  return std::make_shared<const Problem<T>>(std::move(problem));
}

template <class T>
std::shared_ptr<const Problem<T>> set_up(const Operator<T>& a, const Options& options,
                                         const Operator<T>* preconditioner) {
  check_operator(a, "an operator");
  Problem<T> problem{a.rows, a.device, options, {}, map_of(a)};
  check_setup(problem, preconditioner);
  if (options.preconditioner == Preconditioner::schwarz)
    refuse("Solver cannot build schwarz for an Operator, whose entries it does not know. Use a "
           "Csr, or another preconditioner.");
  if (options.preconditioner == Preconditioner::jacobi || !a.diagonal.empty())
    check_vector("Solver", "the operator's diagonal", a.diagonal, a.rows, "rows", a.device);
  problem.reads = a.reads;
  return complete(std::move(problem), preconditioner, a.diagonal);
}

template <class T>
void drive(const Stream& stream, const Problem<T>& problem, const Array<const T>& b,
           const Array<T>& x, SolveState& state) {
  try {
    if (problem.team) problem.team->agree("");
    const std::shared_ptr<void> turn = problem.team ? problem.team->begin_solve() : nullptr;
    // A stream of its own lets the pool reuse the solve's temporaries at once.
    const Stream work(problem.device, {.priority = stream.options().priority});
    work.join({stream});
    Report report =
        fail_together(problem.team.get(), [&] { return run_solve(work, problem, b, x, state); });
    const std::scoped_lock lock(state.mutex);
    state.report = std::move(report);
    state.failure = nullptr;
  } catch (...) {
    const std::scoped_lock lock(state.mutex);
    state.failure = std::current_exception();
    throw;
  }
}

/// Has the other ranks' solves throw too, when they start.
template <class T>
void refuse_solve(const std::shared_ptr<const Problem<T>>& problem, const std::string& objection) {
  const auto tell = [=] { objection_of([&] { problem->team->agree(objection); }); };
  if (problem->team && problem->team->works_in_background())
    Stream(problem->device).enqueue(writes(problem->turn), tell);
  else if (problem->team)
    tell();
  throw UsageError(objection);
}

} // namespace
} // namespace detail

Progress Solve::progress() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->progress;
}

Report Solve::wait() const {
  end_.synchronize();
  const std::scoped_lock lock(state_->mutex);
  if (state_->failure) std::rethrow_exception(state_->failure);
  return state_->report;
}

template <Real T>
Solver<T>::Solver(const detail::Matrix<T>& a, const Options& options,
                  const Operator<T>* preconditioner) {
  using namespace detail;
  const Csr<T>& own = a.own;
  Problem<T> problem{own.rows(), own.device(), options, a};
  check_together(a.team.get(), [&] {
    if (own.rows() != own.cols())
      refuse("Solver was given a matrix of ", own.rows(), " rows and ", own.cols(),
             " columns, but needs a square one.");
    check_setup(problem, preconditioner);
  });
  if (a.team) {
    check_same_everywhere(*a.team, options);
    problem.team = a.team->split(own.device());
    problem.turn = Array<std::int32_t>(1, own.device());
  }
  problem.multiply = [a](const Lane& lane, const Array<const T>& x, const Array<T>& y) {
    product(lane, a, x, y);
  };
  problem.reads = reads(own.offsets(), own.columns(), own.values());
  problem_ = fail_together(
      a.team.get(), [&] { return complete(std::move(problem), preconditioner, Array<const T>()); });
}

template <Real T>
Solver<T>::Solver(const Csr<T>& a, const Options& options)
    : Solver(detail::Matrix<T>{a}, options, nullptr) {}
template <Real T>
Solver<T>::Solver(const Csr<T>& a, const Options& options, const Operator<T>& preconditioner)
    : Solver(detail::Matrix<T>{a}, options, &preconditioner) {}
template <Real T>
Solver<T>::Solver(const Operator<T>& a, const Options& options)
    : problem_(detail::set_up<T>(a, options, nullptr)) {}
template <Real T>
Solver<T>::Solver(const Operator<T>& a, const Options& options, const Operator<T>& preconditioner)
    : problem_(detail::set_up(a, options, &preconditioner)) {}

template <Real T> const Options& Solver<T>::options() const { return problem_->options; }
template <Real T> Device Solver<T>::device() const { return problem_->device; }

template <Real T>
Solve Solver<T>::solve(const Stream& stream, const Array<const T>& b, const Array<T>& x) const {
  using namespace detail;
  const std::string objection = objection_of([&] {
    check_vector("solve", "b", b, problem_->rows, "rows", device());
    check_vector("solve", "x", x, problem_->rows, "rows", device());
    check_device("solve", "a stream", stream.device(), device());
  });
  if (!objection.empty()) refuse_solve(problem_, objection);

  const auto state = std::make_shared<SolveState>();
  if (problem_->team && !problem_->team->works_in_background()) {
    drive(stream, *problem_, b, x, *state);
    return {state, Event()};
  }
  Reads read = reads(b);
  add_reads(read, problem_->reads);
  const auto step = [=, problem = problem_] { drive(stream, *problem, b, x, *state); };
  stream.enqueue(read, writes(x, problem_->turn), step);
  return {state, stream.record()};
}

template class Solver<float>;
template class Solver<double>;

} // namespace weft::sparse
