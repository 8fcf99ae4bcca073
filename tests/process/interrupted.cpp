/// Exits, forks, unloads a library or takes a signal while kernels are being compiled.
///
///   interrupted SCENARIO MILLISECONDS [LIBRARY]
///
/// It prints "right" once its kernels have run and their results are right.
#include <weft/array.hpp>
#include <weft/for_each.hpp>
#include <weft/graph.hpp>

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <latch>
#include <map>
#include <thread>

namespace {

using weft::Array;
using weft::Index;

template <int Term> void add(const Array<Index>& x) {
  weft::for_each(x.size(), [=](Index i) { x[i] += Term; });
}

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "wrong: %s\n", what);
  std::_Exit(1);
}

/// Starts compilations that nothing needs, as a hot kernel's capture in a graph does.
void start_optional_work() {
  const weft::Stream stream;
  const Array<Index> x(100);
  weft::capture(stream, [&] {
    for (Index launch = 0; launch < 300; ++launch)
      weft::for_each(stream, 100, [=, by = 2 + launch / 100](Index i) { x[i] += i / by; });
  });
}

/// Queues kernels that have no code yet. They leave 7 in each element.
Array<Index> start_needed_work() {
  const Array<Index> x(1000);
  add<1>(x);
  add<2>(x);
  add<4>(x);
  return x;
}

void print_if_all(const Array<Index>& x, Index expected) {
  weft::for_each(1, [=](Index) {
    if (x[999] == expected) std::printf("right\n");
  });
}

class Scenarios {
public:
  Scenarios(int milliseconds, const char* library) : delay_(milliseconds), library_(library) {}

  void exit() const {
    print_if_all(start_needed_work(), 7);
    pause();
    std::exit(0);
  }

  void exit_with_optional_work() const {
    print_if_all(start_needed_work(), 7);
    weft::synchronize();
    start_optional_work();
    pause();
    std::exit(0);
  }

  void exit_from_thread() const {
    std::thread([this] {
      start_optional_work();
      exit();
    }).join();
  }

  void fork() const {
    start_optional_work();
    const Array<Index> x = start_needed_work();
    pause();
    const pid_t child = ::fork();
    add<8>(x);
    require(x.get(999) == 15, "a result after the fork");
    if (child == 0) std::_Exit(0);
    int status = 0;
    require(waitpid(child, &status, 0) == child && status == 0, "the child's exit");
    print_if_all(x, 15);
  }

  /// The library's constructor and destructor launch and wait, holding the loader's lock.
  void unload() const {
    start_optional_work();
    const Array<Index> x = start_needed_work();
    void* library = dlopen(library_, RTLD_NOW);
    require(library != nullptr, "the library");
    reinterpret_cast<void (*)(const Array<Index>&)>(dlsym(library, "triple"))(x);
    pause();
    dlclose(library);
    print_if_all(x, 21);
  }

  void interrupt() const {
    std::signal(SIGINT, SIG_DFL);
    start_optional_work();
    const Array<Index> x = start_needed_work();
    pause();
    kill(getpid(), SIGINT);
    require(false, "the signal was lost");
  }

  void interrupt_and_exit() const {
    // NOLINTNEXTLINE(bugprone-signal-handler): programs do this.
    std::signal(SIGINT, [](int) { std::exit(0); });
    start_optional_work();
    print_if_all(start_needed_work(), 7);
    pause();
    std::raise(SIGINT);
  }

  /// The signal comes while this thread is in Weft, waiting for the compiler.
  void interrupt_a_wait() const {
    // NOLINTNEXTLINE(bugprone-signal-handler): programs do this.
    std::signal(SIGUSR1, [](int) { std::exit(0); });
    print_if_all(start_needed_work(), 7);
    std::latch detached(1); // An exit before that would leak the thread.
    std::thread([this, &detached, main = pthread_self()] {
      detached.wait();
      std::this_thread::sleep_for(std::chrono::milliseconds(1) + delay_ / 8);
      pthread_kill(main, SIGUSR1);
    }).detach();
    detached.count_down();
    weft::synchronize();
    for (;;) ::pause();
  }

  /// No thread of Weft's may take a signal that the program waits for.
  void await_signal() const {
    const Array<Index> x = start_needed_work();
    pause();
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    kill(getpid(), SIGTERM);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    int taken = 0;
    require(sigwait(&signals, &taken) == 0, "sigwait");
    print_if_all(x, 7);
  }

private:
  void pause() const { std::this_thread::sleep_for(delay_); }

  std::chrono::milliseconds delay_;
  const char* library_;
};

} // namespace

int main(int argc, char** argv) {
  constexpr unsigned hung_seconds = 60;
  alarm(hung_seconds);
  require(argc >= 3, "the arguments");
  using Scenario = void (Scenarios::*)() const;
  static const std::map<std::string, Scenario> all{
      {"exit", &Scenarios::exit},
      {"exit_with_optional_work", &Scenarios::exit_with_optional_work},
      {"exit_from_thread", &Scenarios::exit_from_thread},
      {"fork", &Scenarios::fork},
      {"unload", &Scenarios::unload},
      {"interrupt", &Scenarios::interrupt},
      {"interrupt_a_wait", &Scenarios::interrupt_a_wait},
      {"await_signal", &Scenarios::await_signal},
      {"interrupt_and_exit", &Scenarios::interrupt_and_exit}};
  (Scenarios(std::stoi(argv[2]), argv[3]).*all.at(argv[1]))();
}
