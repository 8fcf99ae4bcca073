/// Where the runtime tells `weft check`, `weft profile`, Nsight and rocprof what it does. With none
/// of them, each place costs one test.
#pragma once

#include "contract/report.hpp"
#include "runtime/core/access.hpp"
#include "runtime/core/command.hpp"

namespace weft::detail {

class Kernel;

/// What an observer knows of a command from the thread that issued it, for whichever submits it.
class WorkNote : public driver::Resource {
public:
  /// In place of `submit_to`.
  virtual void submit(Point point, const Dependencies& dependencies,
                      const Command& command) const = 0;
  /// Whether the two commands may be shown as one.
  virtual bool can_join(const WorkNote& next) const = 0;
  /// For a launch that takes the place of this command, and of those that have joined it.
  virtual std::unique_ptr<WorkNote> for_fused(StreamState& stream, std::span<const Access> accesses,
                                              const PreparedLaunch& launch) const = 0;
};

/// Times what the host does in a scope, if that is being profiled.
class [[nodiscard]] HostSpan {
public:
  /// Only the outermost of these counts.
  struct Wait {
    const char* cause;
    const Allocation* array = nullptr;
  };
  /// A thread that submits deferred work holds no user's code up, so its waits do not count.
  struct Draining {};
  /// From memory that the host can reach.
  struct Download {
    const Allocation* array;
    std::size_t bytes;
  };
  /// What it queues belongs to the note's region.
  struct HostFunction {
    Point point;
    const WorkNote* note;
  };
  /// Finding a kernel's plan or code, from wherever that comes.
  struct Compile {
    const contract::Hash& kernel;
    const contract::Description& description;
    std::string_view name;
    driver::Device* device = nullptr;
    std::string_view device_id{};
  };
  using Activity = std::variant<Wait, Draining, Download, HostFunction, Compile>;

  /// An observer's side of the span, which ends when this is destroyed.
  class Timing : public driver::Resource {
  public:
    virtual void note_compilation() = 0;
  };

  template <class What> explicit HostSpan(const What& what);

  /// Says that a `Compile` needed the compiler.
  void note_compilation() const {
    if (timing_ != nullptr) timing_->note_compilation();
  }

private:
  std::unique_ptr<Timing> timing_;
};

/// A tool's view of the runtime. Any thread may call it, and it is never destroyed.
class Observer : public driver::Resource {
public:
  /// Asked once, when the runtime first has something to tell.
  virtual bool is_on() const = 0;
  /// Whether it times each command, which a driver's graph would hide.
  virtual bool times_commands() const { return false; }

  /// Before work is issued, with no lock held. At most one observer answers.
  virtual std::unique_ptr<WorkNote> note_work(StreamState& /*stream*/,
                                              std::span<const Access> /*accesses*/,
                                              const Command& /*command*/) {
    return nullptr;
  }
  /// Work has just been given `point`, after `awaited`. A launch's header may be written to.
  virtual void on_issue(Point /*point*/, Point /*awaited*/, std::span<const Access> /*accesses*/,
                        Command& /*command*/) {}
  /// The host knows that this work is done, or all that has touched this memory.
  virtual void on_seen(Point /*point*/) {}
  virtual void on_seen(const Allocation& /*memory*/) {}

  virtual void on_allocation(const Allocation& /*memory*/) {}
  virtual void on_name(const Allocation& /*memory*/, std::string_view /*name*/) {}
  virtual void on_release(const Allocation& /*memory*/) {}

  /// At most one observer answers.
  virtual std::unique_ptr<HostSpan::Timing> begin(const HostSpan::Activity& /*activity*/) {
    return nullptr;
  }

  /// Prepares a buffer that kernels will report to.
  virtual void on_report_buffer(contract::ReportHeader& /*header*/) {}
  /// May say more than the site's `text` does of what failed in the launch `serial`.
  virtual void explain_failure(std::uint32_t /*serial*/, const contract::ReportSite& /*site*/,
                               const contract::ReportHeader& /*report*/, std::string& /*text*/) {}
  /// A wait will raise `message`.
  virtual void on_failure(const Kernel& /*kernel*/, const contract::ReportSite& /*site*/,
                          const std::string& /*message*/) {}

  /// All work is done, and the process is ending.
  virtual void on_exit() {}
};

/// The observers that are on.
class Observers {
public:
  /// For a constructor of the library.
  static void offer(Observer& observer) { all.at(offered++) = &observer; }

  static std::span<Observer* const> active() {
    const int count = active_count.load(std::memory_order_acquire);
    return {all.data(), static_cast<std::size_t>(count >= 0 ? count : find_active())};
  }

private:
  static int find_active();

  static inline constinit std::array<Observer*, 2> all{}; ///< The active ones come first.
  static inline constinit int offered = 0;
  static inline constinit std::atomic<int> active_count{-1};
};

template <class What> void note_seen(const What& what) {
  for (Observer* observer : Observers::active()) observer->on_seen(what);
}

template <class What> HostSpan::HostSpan(const What& what) {
  for (Observer* observer : Observers::active())
    if (timing_ == nullptr) timing_ = observer->begin(what);
}

} // namespace weft::detail
