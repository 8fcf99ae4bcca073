/// Offers the checks to the runtime, as an observer.
#include "runtime/core/observer.hpp"
#include "runtime/instrument/check/check.hpp"
#include "runtime/jit/settings.hpp"
#include "support/own_allocations.hpp"

#include <pthread.h>

namespace weft::detail::check {
namespace {

class Checker final : public Observer {
public:
  bool is_on() const override { return wanted_checks() != contract::Checks::none; }

  void on_issue(Point point, Point awaited, std::span<const Access> accesses,
                Command& command) override {
    check::note_work(point, awaited, accesses, command);
  }
  void on_seen(Point point) override { check::note_seen(point); }
  void on_seen(const Allocation& memory) override { check::note_seen(memory); }

  void on_report_buffer(contract::ReportHeader& header) override { header.watcher = watcher; }
  void explain_failure(std::uint32_t serial, const contract::ReportSite& site,
                       const contract::ReportHeader& report, std::string& text) override {
    if (site.kind == contract::ReportSite::Kind::index)
      text = describe_index(serial, site, report.bad_index);
  }
  void on_failure(const Kernel& kernel, const contract::ReportSite& site,
                  const std::string& message) override {
    if (site.kind != contract::ReportSite::Kind::plain) note_failure(kernel, site, message);
  }
};

/// It is early, so that a `fork` takes `ledger` after the runtime's other locks.
[[gnu::constructor(101)]] void offer_checker() {
  const OwnAllocations own;
  Observers::offer(*new Checker);
  const auto unlock = [] { ledger.unlock(); };
  pthread_atfork([] { ledger.lock(); }, unlock, unlock);
}

} // namespace
} // namespace weft::detail::check
