/// What becomes of work: its prints and its failures, and which waits deliver them.
#pragma once

#include "runtime/report/report_buffer.hpp"

#include <exception>

namespace weft::detail {

class Alarm;

/// One stream's undelivered outcomes. The static functions take `global_lock`; for the others, the
/// caller holds it.
///
/// A wait for a point answers for the stream's work up to there, and for the work on other streams
/// whose results that used. It takes the first failure, and drops the later ones of that stream
/// which it answers for. Kernels that fail on a stream while an earlier kernel's failure is
/// undelivered add nothing.
class Outcomes {
public:
  /// For a point that is done: writes its prints, and takes its first failure, if there is one.
  [[nodiscard]] static std::exception_ptr take_failure(Point done);
  /// Likewise, but leaves the failure for another wait.
  static std::exception_ptr find_failure(Point done);
  static bool has_failure(Point done) { return find_failure(done) != nullptr; }
  /// Whether a wait for a submitted point could meet a failure, other than `known`'s.
  static bool may_fail(Point submitted, const Alarm* known);

  /// Fails the work at `point` if `alarm` has rung by the time that it is found done.
  static void watch(Point point, const std::shared_ptr<const Alarm>& alarm);

  /// A place for the launch at `point` to report to. Only the stream's submitter may call it.
  static ReportSlot claim_report(Point point, const Kernel& kernel, std::string_view name,
                                 std::uint32_t serial);

  /// Takes out the buffers with room for prints that no launch is using. To destroy one may wait
  /// for the device.
  std::vector<std::unique_ptr<ReportBuffer>> take_idle_print_buffers();

  /// Forgets finished sources, for a stream that nobody waits for.
  static void tidy(StreamState& stream);

  void add_failure(Ticket ticket, std::exception_ptr error) {
    failures_.push_back({ticket, std::move(error)});
  }

  /// Notes that the work at `ticket` uses the results of `source`. True if it is time to `tidy`.
  bool add_source(Ticket ticket, Point source);
  /// Gives the work at `ticket` the failures and the sources of another stream up to `done`, whose
  /// reports have been read. That leaves the stream clean for unrelated work.
  void take_over(Ticket ticket, Point done);

  /// Work up to here is done, and has nothing left to deliver.
  Ticket clean() const { return clean_; }

private:
  struct Failure {
    Ticket ticket;
    std::exception_ptr error; ///< Null for `kernel_failure_`, whose message is not yet final.
  };

  struct Source {
    Ticket ticket;
    Point point;
  };

  /// Some of the work from `first` to `last` answers to the alarm.
  struct Watch {
    Ticket first;
    Ticket last;
    std::shared_ptr<const Alarm> alarm;
  };

  class Search;

  static void mark_clean(Point done);
  std::exception_ptr error_of(const Failure& failure) const;
  void read_reports(Ticket done, Prints& prints);
  void read_alarms(Ticket done);
  bool may_fail_by(Ticket ticket, const Alarm* known) const;
  ReportBuffer* open_buffer(const Kernel& kernel);

  std::vector<Failure> failures_;
  KernelFailure kernel_failure_;
  std::vector<Source> sources_;
  std::vector<Watch> watches_;
  /// Those that hold launches lie oldest first, and only the last takes new ones.
  std::vector<std::unique_ptr<ReportBuffer>> buffers_;
  Ticket clean_ = 0;
};

} // namespace weft::detail
