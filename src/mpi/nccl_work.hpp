/// What exchanges and reductions through NCCL share: the greeting, and what becomes of a failure.
#pragma once

#include "mpi/nccl_route.hpp"

#include <weft/detail/backlog.hpp>
#include <weft/detail/external_work.hpp>

namespace weft::mpi::detail {

/// A caller's operations share a lane, where one stream's wait would take another's failure. So
/// theirs fail nothing there, and a `Receipt` on the caller's stream answers for each.
class NcclRoute::Work : public weft::detail::ExternalWork {
public:
  Work(const NcclRoute& route, Index scratch_bytes)
      : ExternalWork({.alarm = route.group_->alarm,
                      .answers_to_alarm = !route.greets(),
                      .checks_inputs = true,
                      .may_hold_caller = !route.greets()}),
        route_(route), is_recorded_(weft::detail::is_capturing()), scratch_bytes_(scratch_bytes) {}
  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;
  ~Work() override {
    if (greeting_ != nullptr) fail("its device could not take an operation.");
  }

  /// Takes its place among the ranks' operations.
  void enlist(const std::shared_ptr<const void>& owner) {
    if (!route_.greets()) return Engine::started().count(*route_.group_, peers());
    const std::shared_ptr<Operation> greeting = make_greeting();
    Engine::started().issue(greeting);
    greeting_ = greeting;
    if (!is_recorded_) return;
    owner_ = owner;
    // Only some ranks may make a driver's graph of it, or get that far, so all connect now.
    weft::detail::Backlog(route_.communicator_->turn().view().raw(), true).await();
    greet();
    tell_others([&] {
      route_.communicator_->rehearse(scratch_bytes_, std::bind_front(&Work::call, this));
    });
    check();
  }

  void prepare(const std::exception_ptr& upstream) override {
    attempt([&] {
      if (upstream) std::rethrow_exception(upstream);
      if (greeting_ != nullptr) greet();
      if (is_recorded_) Engine::get().count(*route_.group_, peers());
      route_.group_->check_alive();
    });
  }

  void queue(void* stream) override {
    if (error_) return;
    attempt([&] {
      route_.communicator_->call(
          [&](nccl::Handle handle) { return call(handle, nullptr, stream); });
    });
  }

  /// Throws if its results will not be whole.
  void check() const {
    if (error_) std::rethrow_exception(error_);
    route_.group_->check_alive();
    check_greeting();
  }

protected:
  /// Empty for all.
  virtual std::vector<int> peers() const = 0;
  virtual std::shared_ptr<Operation> make_greeting() = 0;
  /// Leaves out what the ranks do not agree on. It uses `scratch`, unless that is null.
  virtual nccl::Status call(nccl::Handle handle, std::byte* scratch, void* stream) const = 0;
  /// Throws `UsageError` if this rank lacks anything for that reason.
  virtual void check_greeting() const = 0;

  [[noreturn]] static void refuse_mixed_capture() {
    refuse("some ranks recorded an operation in a graph, and others did not. Capture on all.");
  }

  const NcclRoute route_;
  const bool is_recorded_;

private:
  void greet() {
    const std::shared_ptr<Operation> greeting = std::move(greeting_);
    Engine::started().release(*greeting, true);
    Engine::started().wait(*greeting);
  }

  void fail(const std::string& why) const {
    Engine::started().update(*route_.group_, [&](Group& group) { group.fail(why); });
  }

  /// If `step` throws, it throws the failure that every rank gets.
  void tell_others(const std::function<void()>& step) const {
    try {
      step();
    } catch (const std::exception& error) {
      fail(error.what());
      route_.group_->check_alive();
      throw;
    } catch (...) {
      fail("an exception that is not a std::exception");
      throw;
    }
  }

  /// A graph must not be launched after a failure, and a solver has a lane to itself.
  void attempt(const std::function<void()>& step) {
    try {
      tell_others(step);
    } catch (...) {
      if (is_recorded_ || !route_.greets()) throw;
      error_ = std::current_exception();
    }
  }

  Index scratch_bytes_;
  std::shared_ptr<Operation> greeting_; ///< Until it has been posted.
  std::exception_ptr error_;
  std::shared_ptr<const void> owner_;
};

} // namespace weft::mpi::detail
