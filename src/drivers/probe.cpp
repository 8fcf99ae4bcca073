#include "drivers/probe.hpp"

#include "drivers/library.hpp"
#include "platform/affinity.hpp"
#include "support/concat.hpp"
#include "support/own_allocations.hpp"
#include "support/setting.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <cstring>
#include <future>
#include <optional>
#include <thread>

namespace weft::detail::driver {

namespace {

using Clock = std::chrono::steady_clock;

std::chrono::seconds patience() {
  const std::string_view text = setting("WEFT_DRIVER_TIMEOUT");
  int seconds = 60;
  if (!text.empty() && (std::from_chars(text.begin(), text.end(), seconds).ptr != text.end() ||
                        seconds < 1 || seconds > 86400))
    throw UsageError(
        concat("weft: WEFT_DRIVER_TIMEOUT is \"", text, "\", but takes seconds from 1 to 86400."));
  return std::chrono::seconds(seconds);
}

std::string too_slow(std::chrono::seconds limit) {
  return concat("its driver did not start within ", limit.count(), " s (WEFT_DRIVER_TIMEOUT)");
}

/// The child's id, or 0 if it could not be started.
pid_t start_probe(std::string backend, int answer) {
  std::string program = concat(own_folder(), probe_program);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, answer, probe_answer);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
  char* const arguments[] = {program.data(), backend.data(), nullptr};
  pid_t child = 0;
  const int error = own_folder().empty()
                        ? ENOENT
                        : posix_spawn(&child, program.c_str(), &files, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&files);
  return error == 0 ? child : 0;
}

/// Nothing if the time runs out.
std::optional<std::string> read_answer(int file, Clock::time_point deadline) {
  std::string answer;
  while (!answer.ends_with('\0')) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    if (left <= 0) return std::nullopt;
    pollfd watched{file, POLLIN, 0};
    if (poll(&watched, 1, static_cast<int>(left)) <= 0) continue;
    std::array<char, 1024> block{};
    const ssize_t count = read(file, block.data(), block.size());
    if (count == 0) break;
    if (count > 0) answer.append(block.data(), count);
  }
  return answer;
}

/// Why the back end has no device. Empty if it has one, or if there is no probe to ask.
std::string probe(std::string_view backend, std::chrono::seconds limit) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return {};
  const pid_t child = start_probe(std::string(backend), ends[1]);
  close(ends[1]);
  const std::optional<std::string> answer =
      child != 0 ? read_answer(ends[0], Clock::now() + limit) : std::nullopt;
  close(ends[0]);
  if (child == 0) return {};
  if (!answer) {
    kill(child, SIGKILL);
    // One that is stuck in the kernel may never go.
    std::thread([child] { waitpid(child, nullptr, 0); }).detach();
    return too_slow(limit);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (answer->ends_with('\0')) return answer->substr(0, answer->size() - 1);
  return concat("its driver crashed as it started",
                WIFSIGNALED(status) ? concat(" (", strsignal(WTERMSIG(status)), ")") : "");
}

} // namespace

Discovery discover_safely(std::string_view backend, Discovery (*discover)(), bool first_try) {
  const std::string_view choice = setting("WEFT_PROBE");
  if (!choice.empty() && choice != "all" && choice != "none")
    throw UsageError(concat("weft: WEFT_PROBE is \"", choice, "\", but takes all or none."));
  const Unbound everywhere; // For the threads that the driver starts.
  if (choice == "none") return discover();
  const std::chrono::seconds limit = patience();
  if (first_try || choice == "all") {
    std::string reason = probe(backend, limit);
    return reason.empty() ? discover() : Discovery{.reason = std::move(reason)};
  }
  std::packaged_task<Discovery()> task([discover] {
    const OwnAllocations own;
    return discover();
  });
  std::future<Discovery> found = task.get_future();
  std::thread(std::move(task)).detach();
  return found.wait_for(limit) == std::future_status::ready ? found.get()
                                                            : Discovery{.reason = too_slow(limit)};
}

} // namespace weft::detail::driver
