#include "support.hpp"

#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <system_error>
#include <thread>

namespace conformance {

namespace {

/// Turns a hang into a failure. Nothing that works comes near it.
constexpr std::chrono::seconds patience{60};

[[noreturn]] void run_and_exit(const std::function<void()>& scenario) {
  alarm(static_cast<unsigned>(2 * patience.count()));
  scenario();
  const testing::TestResult& result =
      *testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int i = 0; i < result.total_part_count(); ++i) {
    const testing::TestPartResult& part = result.GetTestPartResult(i);
    std::fprintf(stderr, "line %d: %s\n", part.line_number(), part.message());
  }
  std::exit(result.Failed() ? 1 : 0);
}

/// Sends the standard output to a file for a scope.
class Redirection {
public:
  explicit Redirection(std::FILE* file) : original_(dup(STDOUT_FILENO)) {
    std::fflush(stdout);
    dup2(fileno(file), STDOUT_FILENO);
  }
  Redirection(const Redirection&) = delete;
  Redirection& operator=(const Redirection&) = delete;
  ~Redirection() {
    std::fflush(stdout);
    dup2(original_, STDOUT_FILENO);
    close(original_);
  }

private:
  int original_;
};

} // namespace

testing::AssertionResult mentions(std::string_view message, Words words) {
  for (const std::string_view word : words)
    if (message.find(word) == std::string_view::npos)
      return testing::AssertionFailure() << '"' << word << "\" is missing from:\n" << message;
  return testing::AssertionSuccess() << message;
}

struct Gate::State {
  std::mutex mutex;
  std::condition_variable changed;
  bool open = false;
  bool gave_way = false;
};

Gate::Gate(const weft::Stream& stream) : state_(std::make_shared<State>()) {
  stream.enqueue([state = state_] {
    std::unique_lock lock(state->mutex);
    state->gave_way = !state->changed.wait_for(lock, patience, [&] { return state->open; });
  });
}

void Gate::open() {
  const std::scoped_lock lock(state_->mutex);
  EXPECT_FALSE(state_->gave_way) << "something waited for work that was held back";
  state_->open = true;
  state_->changed.notify_all();
}

std::optional<weft::Device> other_device() {
  if (const weft::Device cpu = weft::device("cpu"); cpu != weft::default_device()) return cpu;
  // PoCL takes the longest to compile.
  const std::vector<weft::Device> all = weft::devices();
  const weft::Device other = all.front() != weft::default_device() ? all.front() : all.back();
  return other != weft::default_device() ? std::optional(other) : std::nullopt;
}

testing::AssertionResult device_works() {
  return matches_host([](Index i) { return 3 * i + 1; });
}

void on_threads(int count, const std::function<void(int)>& work) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int number = 0; number < count; ++number)
    threads.emplace_back([&work, number] {
      try {
        work(number);
      } catch (const std::exception& error) {
        ADD_FAILURE() << "thread " << number << " threw: " << error.what();
      }
    });
}

// NOLINTNEXTLINE(readability-function-size): the nesting is inside the macro.
void in_new_process(const std::function<void()>& scenario, const char* error_output) {
  EXPECT_EXIT(run_and_exit(scenario), testing::ExitedWithCode(0), error_output);
}

Index log_length() { return lseek(STDERR_FILENO, 0, SEEK_END); }

Index repeat_until_logged(const std::function<void()>& step, Index logged) {
  Index steps = 0;
  for (; log_length() == logged; ++steps) step();
  for (int more = 0; more < 200; ++more, ++steps) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    step();
  }
  return steps;
}

std::string output_of(const std::function<void()>& action) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  if (!file) throw std::system_error(errno, std::generic_category(), "tmpfile");
  {
    const Redirection redirection(file.get());
    action();
  }
  const int descriptor = fileno(file.get());
  std::string text(lseek(descriptor, 0, SEEK_END), '\0');
  EXPECT_EQ(pread(descriptor, text.data(), text.size(), 0), std::ssize(text));
  return text;
}

int defined_elsewhere(int value) { return 2 * value; }

} // namespace conformance
