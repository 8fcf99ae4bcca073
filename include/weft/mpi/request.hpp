/// Communication that has been started.
#pragma once

#include <weft/error.hpp>

#include <exception>
#include <functional>
#include <utility>

namespace weft::mpi {

/// A rank has failed or left, or MPI has reported an error. That `Comm` no longer works.
class RankFailed : public Error {
public:
  using Error::Error;
};

/// Until it is finished, work that is queued overlaps it, and must leave what it receives alone.
class [[nodiscard]] Request {
public:
  /// One with nothing to finish.
  Request() = default;
  Request(Request&& other) noexcept : finish_(std::exchange(other.finish_, nullptr)) {}
  Request& operator=(Request&& other) noexcept {
    const Request old(std::move(*this));
    finish_ = std::exchange(other.finish_, nullptr);
    return *this;
  }
  /// Finishes it, unless an exception is passing. A failure goes to the stream's next wait.
  ~Request() {
    if (finish_ && std::uncaught_exceptions() <= exceptions_) finish_(false);
  }

  /// Later work on the stream that it was started on sees what arrives. The host waits here only
  /// without `MPI_THREAD_MULTIPLE`.
  void finish() {
    if (finish_) std::exchange(finish_, nullptr)(true);
  }

  explicit Request(std::function<void(bool may_throw)> finish) : finish_(std::move(finish)) {}

private:
  std::function<void(bool)> finish_;
  int exceptions_ = std::uncaught_exceptions();
};

} // namespace weft::mpi
