/// The kinds of work that a stream holds.
#pragma once

#include "drivers/driver.hpp"
#include "runtime/point.hpp"

#include <functional>
#include <optional>
#include <variant>

namespace weft::detail {

class Kernel;
struct EventState;
struct Variant;
struct WorkNote;

namespace command {

/// Only takes a ticket.
struct Nothing {};

/// A point that can be asked about without taking in later work.
struct Mark {
  std::shared_ptr<EventState> timed; ///< If there is one, it gets a stamp.
};

struct Launch {
  const Kernel* kernel;
  const driver::Kernel* code;
  std::string_view name;
  std::span<std::byte> arguments;
  std::optional<driver::GroupShape> group; ///< Nothing for a loop.
  bool reports = false;
  const Variant* variant = nullptr; ///< For the profiler.
};

struct Copy {
  driver::Place from;
  driver::Place to;
  std::size_t bytes;
};

/// The caller waits for it before `from` changes.
struct Upload {
  const void* from;
  driver::Place to;
  std::size_t bytes;
};

/// The caller waits for it before `to` goes.
struct Download {
  driver::Place from;
  void* to;
  std::size_t bytes;
};

struct Write {
  std::span<const std::byte> from;
  driver::Place to;
};

struct Fill {
  driver::Place to;
  std::span<const std::byte> pattern;
  std::size_t count;
};

/// A driven step. It always parks, and never reaches the driver.
struct Call {
  std::function<void()> work;
  /// In a graph, the stream that it was captured on, which it means its own stream by.
  StreamState* alias = nullptr;
};

/// The caller waits until it is submitted.
struct Native {
  std::function<void(void*)> work;
};

struct Replay {
  std::shared_ptr<driver::Graph> graph;
};

} // namespace command

using Command = std::variant<command::Nothing, command::Mark, command::Launch, command::Copy,
                             command::Upload, command::Download, command::Write, command::Fill,
                             command::Call, command::Native, command::Replay>;

/// Copies what `command` borrows from its caller into `storage`, and points it there.
void detach(Command& command, std::vector<std::byte>& storage);

/// Gives `queue` a command that needs no report buffer.
void submit_to(driver::Queue& queue, const Command& command);

/// Gives the work at `point` to its driver, behind `dependencies`. Waits on the host for those that
/// the driver cannot wait for. Only the stream's one submitter may call it. `note` is null unless a
/// tool is watching.
void submit(Point point, const Dependencies& dependencies, const Command& command,
            const WorkNote* note);

} // namespace weft::detail
