#include "runtime/timeline/outcomes.hpp"

#include "runtime/core/global_lock.hpp"
#include "runtime/timeline/stream_state.hpp"
#include "support/concat.hpp"

#include <weft/detail/external_work.hpp>

namespace weft::detail {

/// Walks upstream from a finished point, reading reports, until it meets a failure.
class Outcomes::Search {
public:
  static std::exception_ptr run(Point done, bool take) {
    Search search;
    std::exception_ptr error;
    {
      const GlobalLock lock(global_lock);
      search.visit(done);
      if (search.failed_ == nullptr) {
        mark_clean(done);
        for (const Dependency& seen : search.visited_) mark_clean({seen.stream, seen.ticket});
      } else {
        std::vector<Failure>& failures = search.failed_->failures_;
        error = search.failed_->error_of(*std::ranges::min_element(failures, {}, &Failure::ticket));
        if (take)
          std::erase_if(failures,
                        [&](const Failure& failure) { return failure.ticket <= search.reached_; });
      }
    }
    search.prints_.write();
    return error;
  }

private:
  void visit(Point done) {
    Outcomes& outcomes = done.stream->outcomes;
    if (done.ticket <= outcomes.clean_) return;
    if (!outcomes.sources_.empty()) {
      merge(visited_, {done.stream, done.ticket});
      // The latest source on a stream covers the others, and a cause goes before its effects.
      // NOLINTNEXTLINE(modernize-loop-convert): clang cannot use every libstdc++'s views.
      for (auto source = outcomes.sources_.rbegin(); source != outcomes.sources_.rend(); ++source)
        if (source->ticket <= done.ticket &&
            merge(visited_, {source->point.stream, source->point.ticket}))
          visit(source->point);
    }
    outcomes.read_reports(done.ticket, prints_);
    outcomes.read_alarms(done.ticket);
    for (const Failure& failure : outcomes.failures_)
      if (failed_ == nullptr && failure.ticket <= done.ticket) failed_ = &outcomes;
    if (failed_ == &outcomes) reached_ = std::max(reached_, done.ticket);
  }

  Dependencies visited_;
  Prints prints_;
  Outcomes* failed_ = nullptr;
  Ticket reached_ = 0; ///< How far the wait answers for the stream that failed.
};

std::exception_ptr Outcomes::take_failure(Point done) { return Search::run(done, true); }

std::exception_ptr Outcomes::find_failure(Point done) { return Search::run(done, false); }

bool Outcomes::may_fail(Point submitted, const Alarm* known) {
  Dependencies seen{{submitted.stream, submitted.ticket}};
  std::vector<Point> open{submitted};
  const GlobalLock lock(global_lock);
  while (!open.empty()) {
    const auto [stream, ticket] = open.back();
    open.pop_back();
    const Outcomes& outcomes = stream->outcomes;
    if (ticket <= outcomes.clean_) continue;
    if (outcomes.may_fail_by(ticket, known)) return true;
    // NOLINTNEXTLINE(modernize-loop-convert): clang cannot use every libstdc++'s views.
    for (auto source = outcomes.sources_.rbegin(); source != outcomes.sources_.rend(); ++source)
      if (source->ticket <= ticket && merge(seen, {source->point.stream, source->point.ticket}))
        open.push_back(source->point);
  }
  return false;
}

bool Outcomes::may_fail_by(Ticket ticket, const Alarm* known) const {
  return std::ranges::any_of(failures_, [&](const Failure& it) { return it.ticket <= ticket; }) ||
         std::ranges::any_of(buffers_, [](const auto& buffer) { return !buffer->empty(); }) ||
         std::ranges::any_of(watches_, [&](const Watch& it) {
           return it.first <= ticket && it.alarm.get() != known;
         });
}

void Outcomes::watch(Point point, const std::shared_ptr<const Alarm>& alarm) {
  const GlobalLock lock(global_lock);
  std::vector<Watch>& watches = point.stream->outcomes.watches_;
  if (const auto same = std::ranges::find(watches, alarm, &Watch::alarm); same != watches.end())
    same->last = point.ticket;
  else
    watches.push_back({point.ticket, point.ticket, alarm});
}

void Outcomes::read_alarms(Ticket done) {
  for (Watch& watch : watches_) {
    if (watch.first > done) continue;
    if (std::exception_ptr error = watch.alarm->error()) add_failure(watch.first, std::move(error));
    watch.first = done + 1;
  }
  std::erase_if(watches_, [](const Watch& watch) { return watch.first > watch.last; });
}

void Outcomes::mark_clean(Point done) {
  Outcomes& outcomes = done.stream->outcomes;
  outcomes.clean_ = std::max(outcomes.clean_, done.ticket);
  std::erase_if(outcomes.sources_,
                [&](const Source& source) { return source.ticket <= done.ticket; });
}

std::exception_ptr Outcomes::error_of(const Failure& failure) const {
  if (failure.error) return failure.error;
  std::string message = kernel_failure_.message;
  if (const std::size_t later = kernel_failure_.later_launches; later != 0)
    message += concat("\n  Distrust the ", later, " later launch", later == 1 ? "" : "es",
                      " on its stream that can fail too: only the first failure is recorded.");
  return std::make_exception_ptr(KernelError(message));
}

void Outcomes::read_reports(Ticket done, Prints& prints) {
  for (auto buffer = buffers_.begin(); buffer != buffers_.end(); ++buffer) {
    std::optional<KernelFailure> failure = (*buffer)->read(done, prints);
    if (!failure || std::ranges::any_of(failures_, std::logical_not{}, &Failure::error)) continue;
    kernel_failure_ = std::move(*failure);
    for (const auto& next : std::span(buffer + 1, buffers_.end()))
      kernel_failure_.later_launches += next->launch_count();
    failures_.push_back({kernel_failure_.ticket, nullptr});
  }
}

ReportBuffer* Outcomes::open_buffer(const Kernel& kernel) {
  if (buffers_.empty() || !buffers_.back()->accepts(kernel)) {
    const auto spare = std::ranges::find_if(
        buffers_, [&](const auto& buffer) { return buffer->empty() && buffer->accepts(kernel); });
    if (spare == buffers_.end()) return nullptr;
    std::rotate(spare, spare + 1, buffers_.end());
  }
  return buffers_.back().get();
}

std::vector<std::unique_ptr<ReportBuffer>> Outcomes::take_idle_print_buffers() {
  std::vector<std::unique_ptr<ReportBuffer>> idle;
  for (std::unique_ptr<ReportBuffer>& buffer : buffers_)
    if (buffer->empty() && buffer->takes_prints()) idle.push_back(std::move(buffer));
  std::erase(buffers_, nullptr);
  return idle;
}

ReportSlot Outcomes::claim_report(Point point, const Kernel& kernel, std::string_view name,
                                  std::uint32_t serial) {
  StreamState& stream = *point.stream;
  Outcomes& outcomes = stream.outcomes;
  for (;;) {
    Ticket oldest = 0;
    {
      const GlobalLock lock(global_lock);
      if (ReportBuffer* buffer = outcomes.open_buffer(kernel)) {
        ++outcomes.kernel_failure_.later_launches;
        return buffer->claim(point.ticket, kernel, name, serial);
      }
      for (const auto& buffer : outcomes.buffers_)
        if (oldest == 0 && !buffer->empty()) oldest = buffer->last_ticket();
    }
    if (oldest != 0 && stream.done(oldest)) {
      has_failure({&stream, oldest}); // Reading a buffer empties it.
    } else {
      auto buffer = std::make_unique<ReportBuffer>(stream.driver(), kernel);
      const GlobalLock lock(global_lock);
      outcomes.buffers_.push_back(std::move(buffer));
    }
  }
}

bool Outcomes::add_source(Ticket ticket, Point source) {
  constexpr std::size_t tidy_every = 256;
  if (source.ticket <= source.stream->outcomes.clean_) return false;
  sources_.push_back({ticket, source});
  return sources_.size() % tidy_every == 0;
}

void Outcomes::take_over(Ticket ticket, Point done) {
  Outcomes& other = done.stream->outcomes;
  for (const Failure& failure : other.failures_)
    if (failure.ticket <= done.ticket) add_failure(ticket, other.error_of(failure));
  for (const Source& source : other.sources_)
    if (source.ticket <= done.ticket) add_source(ticket, source.point);
  std::erase_if(other.failures_,
                [&](const Failure& failure) { return failure.ticket <= done.ticket; });
  mark_clean(done);
}

void Outcomes::tidy(StreamState& stream) {
  std::vector<Source>& sources = stream.outcomes.sources_;
  Ticket middle = 0;
  {
    const GlobalLock lock(global_lock);
    if (!sources.empty()) middle = sources[sources.size() / 2].ticket;
  }
  if (!stream.done(middle) || !has_failure({&stream, middle})) return;

  // A failure is waiting. The first and the furthest source on each stream still lead to it.
  const GlobalLock lock(global_lock);
  Dependencies furthest;
  Dependencies first;
  for (const Source& source : sources)
    if (source.ticket <= middle) merge(furthest, {source.point.stream, source.point.ticket});
  std::erase_if(sources, [&](const Source& source) {
    const auto found = std::ranges::find(furthest, source.point.stream, &Dependency::stream);
    return source.ticket <= middle && !merge(first, {source.point.stream}) &&
           source.point.ticket < found->ticket;
  });
}

} // namespace weft::detail
