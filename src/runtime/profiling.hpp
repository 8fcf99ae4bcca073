/// Where the runtime tells `weft profile`, Nsight and rocprof what it does. With none of them, each
/// place costs one test of `is_watched`.
#pragma once

#include "runtime/access.hpp"
#include "runtime/command.hpp"

namespace weft::detail {

/// Set as the library is loaded. The functions below are only for when it is true.
inline constinit bool is_watched = false;

/// Whether `weft profile` is among the watchers.
bool is_profiled();

/// What the thread that issues a command knows of it, for whichever submits it.
struct WorkNote;
struct DropNote {
  void operator()(WorkNote* note) const noexcept;
};
using OwnedNote = std::unique_ptr<WorkNote, DropNote>;

/// It may compile, so the caller holds no lock.
OwnedNote note_work(StreamState& stream, std::span<const Access> accesses, const Command& command);
/// In place of `submit_to`.
void submit_watched(Point point, const Dependencies& dependencies, const Command& command,
                    const WorkNote& note);

void note_allocation(const Allocation& allocation);
void note_name(const Allocation& allocation, std::string_view name);
void note_release(const Allocation& allocation);
/// Takes in the times of all the work that is done.
void collect_times();

/// Times what the host does in a scope, if that is being profiled.
class [[nodiscard]] HostSpan {
public:
  /// Only the outermost of these counts.
  struct Wait {
    const char* cause;
    const Allocation* array = nullptr;
  };
  /// A thread that submits parked work holds no user's code up, so its waits do not count.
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
    const DeviceState* device = nullptr;
  };

  template <class What> explicit HostSpan(const What& what) {
    if (is_watched) begin(what);
  }
  HostSpan(const HostSpan&) = delete;
  HostSpan& operator=(const HostSpan&) = delete;
  ~HostSpan() {
    if (state_ != nullptr) end();
  }

  /// Says that a `Compile` needed the compiler.
  void note_compilation() const;

private:
  struct State;

  void begin(const Wait& wait);
  void begin(const Draining& draining);
  void begin(const Download& download);
  void begin(const HostFunction& function);
  void begin(const Compile& compile);
  void end() noexcept;

  State* state_ = nullptr;
};

} // namespace weft::detail
