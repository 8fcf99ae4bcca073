/// The kinds of work that a stream holds.
#pragma once

#include "drivers/driver.hpp"
#include "runtime/core/access.hpp"
#include "runtime/core/point.hpp"

#include <functional>
#include <optional>
#include <variant>

namespace weft::detail {

class ExternalWork;
class Kernel;
class Refinement;
class Trial;
class Variant;
struct EventState;

/// A command as a kernel and its captures, which is what fusion works on.
struct Fusible {
  Kernel* kernel = nullptr;                        ///< Null if it cannot be seen so.
  const contract::Specialisation* facts = nullptr; ///< They last for ever.
  std::span<const std::byte> closure{};
  std::span<const Reach> reaches{}; ///< One for each of `Plan::uses`.
};

/// A launch whose captures have been checked and gathered. Streams and graphs hold it with its
/// accesses, and take the machine code from its variant only as they submit it.
struct PreparedLaunch {
  const Variant* variant; ///< It may still be compiling.
  std::string_view name;
  std::span<std::byte> arguments;          ///< They start with a `contract::LaunchHeader`.
  std::optional<driver::GroupShape> group; ///< Nothing for a loop.
  std::shared_ptr<Trial> trial{};          ///< If there is one, it gets the launch's time.
  const Variant* upgrade = nullptr;        ///< For a graph to run instead, once it has code.
  /// If there is one, the launch is held back, and this chooses its variant as it is submitted.
  Refinement* chooser = nullptr;
  Fusible fusible{};
};

namespace command {

/// Only takes a ticket.
struct Nothing {};

/// A point that can be asked about without taking in later work.
struct Mark {
  std::shared_ptr<EventState> timed; ///< If there is one, it gets a stamp.
};

struct Copy {
  driver::Place from;
  driver::Place to;
  std::size_t bytes;
  Fusible fusible{};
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
  Fusible fusible{};
};

/// A host task. It is always deferred, and never reaches the driver.
struct Call {
  std::function<void()> work;
  /// In a graph, the stream that it was captured on, which it means its own stream by.
  StreamState* alias = nullptr;
};

/// The caller waits until it is submitted.
struct Native {
  std::function<void(void*)> work;
};

struct External {
  std::shared_ptr<ExternalWork> work;
};

struct Replay {
  std::vector<std::shared_ptr<ExternalWork>> external; ///< The graph holds it, and so goes first.
  std::shared_ptr<driver::Graph> graph;
  std::shared_ptr<Trial> trial{};
};

} // namespace command

using Command = std::variant<command::Nothing, command::Mark, PreparedLaunch, command::Copy,
                             command::Upload, command::Download, command::Write, command::Fill,
                             command::Call, command::Native, command::External, command::Replay>;

/// Null if there is none.
inline Fusible* fusible_of(Command& command) {
  Fusible* found = nullptr;
  if (auto* launch = std::get_if<PreparedLaunch>(&command))
    found = &launch->fusible;
  else if (auto* fill = std::get_if<command::Fill>(&command))
    found = &fill->fusible;
  else if (auto* copy = std::get_if<command::Copy>(&command))
    found = &copy->fusible;
  return found != nullptr && found->kernel != nullptr ? found : nullptr;
}

/// Copies what `command` borrows from its caller into `storage`, and points it there. The
/// reaches come first.
void detach(Command& command, std::vector<std::byte>& storage);

} // namespace weft::detail
