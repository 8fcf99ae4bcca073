/// The compiler library's one export, and what keeps LLVM from ending the user's process.
#include "compiler/fusion/compose.hpp"
#include "compiler/named_passes.hpp"
#include "compiler/pipeline.hpp"
#include "compiler/refusal.hpp"
#include "compiler/targets/link_object.hpp"
#include "platform/condition.hpp"
#include "platform/process_limits.hpp"
#include "platform/thread.hpp"
#include "support/serial.hpp"

#include <llvm/Support/ErrorHandling.h>

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <csignal>
#include <functional>
#include <memory>
#include <mutex>
#include <new>
#include <system_error>

namespace weft::detail::compiler {

namespace {

/// An answer from a job's thread.
struct Outcome {
  std::string encoded;
  std::string refusal;
  bool out_of_memory = false; ///< There was no room for a refusal.
  bool abandoned = false;     ///< The thread may never end.
};

/// One call of the library. Its thread owns it too, since the caller may stop waiting.
struct Job {
  std::function<std::string()> work;
  std::optional<Outcome> outcome{}; ///< Guarded by `Jobs`.
};

/// What the jobs that run side by side share.
/// Not `std::promise`s, whose order ThreadSanitizer cannot see in a library built without it.
class Jobs {
public:
  /// `stops_all` says that the job may hold a lock for ever, which others would wait for.
  void finish(Job& job, Outcome outcome, bool stops_all = false) {
    const std::lock_guard lock(mutex_);
    job.outcome = std::move(outcome);
    if (stops_all) is_stopped_ = true;
    changed_.notify_all();
  }

  /// Nothing if another job has stopped them all.
  std::optional<Outcome> await(Job& job) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return job.outcome || is_stopped_; });
    return std::move(job.outcome);
  }

  bool is_stopped() const { return is_stopped_; }

  /// Whether this is the child of a fork that came during a job, whose thread and locks it lacks.
  bool is_orphaned() const { return running_ > 0 && process_ != getpid(); }

  /// Counts a job for as long as it exists.
  class Entry {
  public:
    explicit Entry(Jobs& jobs) : jobs_(jobs) {
      jobs.process_ = getpid();
      place_ = ++jobs.running_;
    }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() { --jobs_.running_; }

    /// Whether an earlier job's thread has left a heap that no other job needs.
    bool finds_heap() const { return place_ <= jobs_.heaps_; }
    void leave_heap() const { jobs_.heaps_ = std::max(jobs_.heaps_.load(), place_); }

  private:
    Jobs& jobs_;
    int place_ = 0;
  };

private:
  std::mutex mutex_;
  Condition changed_;
  std::atomic<bool> is_stopped_ = false;
  std::atomic<pid_t> process_ = 0;
  std::atomic<int> running_ = 0;
  std::atomic<int> heaps_ = 0;
};

Jobs jobs;

std::string internal_error(const std::string& text) {
  return Refusal({.what = "Weft's compiler failed on it: " + llvm::StringRef(text).trim().str(),
                  .advice = "This is a fault in Weft. Please report it, with the kernel."})
      .what();
}

std::string system_refusal(const std::string& what, int error) {
  return Refusal({.what = what, .advice = limit_advice(error)}).what();
}

/// The job that this thread runs, if it is the compiler's.
constinit thread_local Job* own_job = nullptr;

/// LLVM's frames cannot be unwound, so the thread stays here. Memory can run out under any lock.
[[noreturn]] void abandon_job(Outcome outcome) {
  outcome.abandoned = true;
  const bool may_hold_lock = outcome.out_of_memory || is_linking();
  jobs.finish(*own_job, std::move(outcome), may_hold_lock);
  while (true) pause();
}

/// They serve all threads, so they are installed once, as the library is loaded.
[[gnu::constructor]] void install_error_handlers() {
  llvm::install_fatal_error_handler(
      [](void*, const char* reason, bool) { abandon_job({.refusal = internal_error(reason)}); });
  llvm::install_bad_alloc_error_handler(
      [](void*, const char*, bool) { abandon_job({.out_of_memory = true}); });
}

Outcome outcome_of(const Job& job) {
  try {
    return {.encoded = job.work()};
  } catch (const Refusal& refusal) {
    return {.refusal = refusal.what()};
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::system_error& error) {
    return {.refusal = system_refusal(std::string("the compiler was stopped at ") + error.what(),
                                      error.code().value())};
  } catch (const std::exception& error) {
    return {.refusal = internal_error(error.what())};
  }
}

/// The destructor of one of a job's `thread_local` objects.
struct ThreadExit {
  void (*destroy)(void*);
  void* object;
  ThreadExit* earlier;
};
constinit thread_local ThreadExit* last_exit = nullptr;

void destroy_thread_locals() {
  while (last_exit != nullptr) {
    const std::unique_ptr<ThreadExit> next(std::exchange(last_exit, last_exit->earlier));
    next->destroy(next->object);
  }
}

void* run_job(void* share) {
  const std::unique_ptr<std::shared_ptr<Job>> job(static_cast<std::shared_ptr<Job>*>(share));
  own_job = job->get();
  std::fesetenv(FE_DFL_ENV);
  try {
    jobs.finish(*own_job, outcome_of(*own_job));
  } catch (const std::bad_alloc&) {
    jobs.finish(*own_job, {.out_of_memory = true}, true);
  }
  destroy_thread_locals();
  return nullptr;
}

/// Up to a quarter of what a limit on address space leaves, or 0 if that is too little to work in.
std::size_t choose_stack(bool has_heap) {
  constexpr std::size_t least = std::size_t{8} << 20; // What clang runs LLVM on.
  constexpr std::size_t most = std::size_t{256} << 20;
  // malloc maps twice 64 MiB to give a thread a heap, which later threads take over.
  const std::size_t working_room = std::size_t{has_heap ? 24U : 144U} << 20;
  for (std::size_t bytes = most; bytes > least; bytes /= 2)
    if (has_address_space(4 * bytes + working_room)) return bytes;
  return has_address_space(least + working_room) ? least : 0;
}

/// The thread blocks every signal, and inherits the caller's priority and cores.
int start_job(pthread_t& thread, const std::shared_ptr<Job>& job, std::size_t stack_bytes) {
  auto* share = new std::shared_ptr<Job>(job);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  sigset_t all_signals;
  sigfillset(&all_signals);
  const SignalMask inherited(all_signals);
  const int error = pthread_create(&thread, &attributes, run_job, share);
  pthread_attr_destroy(&attributes);
  if (error != 0) delete share;
  return error;
}

Outcome stopped() {
  return {.refusal = system_refusal("the compiler has run out of memory or failed before, and "
                                    "cannot go on in this process",
                                    ENOMEM)};
}

/// LLVM recurses deeply on large kernels, and the caller's stack may be small.
Outcome run_on_own_thread(std::function<std::string()> work) {
  if (jobs.is_stopped()) return stopped();
  if (jobs.is_orphaned())
    return {.refusal = Refusal({.what = "this process was forked while the compiler was at work",
                                .advice = "Fork while no kernel is being compiled, or exec."})
                           .what()};
  const Jobs::Entry entry(jobs);
  const std::size_t stack_bytes = choose_stack(entry.finds_heap());
  if (stack_bytes == 0)
    return {.refusal = system_refusal("there is no room for the compiler to work in", ENOMEM)};

  const auto job = std::make_shared<Job>(std::move(work));
  pthread_t thread{};
  if (const int error = start_job(thread, job, stack_bytes); error != 0)
    return {.refusal = system_refusal("the compiler's thread could not start: " +
                                          std::generic_category().message(error),
                                      error)};
  std::optional<Outcome> outcome = jobs.await(*job);
  if (!outcome || outcome->abandoned) {
    pthread_detach(thread);
  } else {
    // Its stack and heap must be free before the next job asks for its own.
    pthread_join(thread, nullptr);
    entry.leave_heap();
  }
  if (!outcome) return stopped();
  if (outcome->out_of_memory)
    outcome->refusal = system_refusal("the compiler ran out of memory", ENOMEM);
  return std::move(*outcome);
}

/// Keeps `std::bad_alloc` out of LLVM, which it would leave in a state that cannot be destroyed.
void* or_out_of_memory(void* memory) {
  if (memory != nullptr) return memory;
  if (own_job != nullptr) abandon_job({.out_of_memory = true});
  throw std::bad_alloc();
}

template <class Request, class Answer, Answer (*Function)(const Request&)>
void serve(const char* request, std::size_t size, void (*reply)(void*, const char*, std::size_t),
           void* context) {
  Outcome outcome = run_on_own_thread([bytes = std::string(request, size)] {
    return serial::encode(Function(serial::decode<Request>(bytes)));
  });
  if (!outcome.refusal.empty())
    outcome.encoded = serial::encode(Answer{.refusal = outcome.refusal});
  reply(context, outcome.encoded.data(), outcome.encoded.size());
}

} // namespace

extern "C" [[gnu::visibility("default")]] const contract::CompilerInterface weft_compiler{
    contract::interface_version, serve<contract::AnalysisRequest, contract::Analysis, analyse>,
    serve<contract::CompileRequest, contract::Binary, compile>,
    serve<contract::PassRequest, contract::Binary, run_passes>,
    serve<contract::CompositionRequest, contract::Analysis, compose>};

} // namespace weft::detail::compiler

// Only this library sees these. They pass on to the program's allocator, whose `delete` they keep.
// NOLINTBEGIN(misc-new-delete-overloads)
void* operator new(std::size_t bytes) {
  return weft::detail::compiler::or_out_of_memory(operator new(bytes, std::nothrow));
}
void* operator new[](std::size_t bytes) {
  return weft::detail::compiler::or_out_of_memory(operator new[](bytes, std::nothrow));
}
// NOLINTEND(misc-new-delete-overloads)

/// LLVM's globals are never destroyed, since a kernel may be compiled while the process exits.
extern "C" [[gnu::visibility("hidden")]] int __cxa_atexit(void (* /*destructor*/)(void*),
                                                          void* /*object*/, void* /*library*/) {
  return 0;
}

/// The C library's own takes the loader's lock, which a caller in a library's constructor holds.
extern "C" [[gnu::visibility("hidden")]] int __cxa_thread_atexit(void (*destroy)(void*),
                                                                 void* object, void* /*library*/) {
  using namespace weft::detail::compiler;
  last_exit = new ThreadExit{destroy, object, last_exit};
  return 0;
}
