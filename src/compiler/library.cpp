/// The compiler library's one export, and what keeps LLVM from ending the user's process.
#include "compiler/pipeline.hpp"
#include "compiler/refusal.hpp"
#include "support/serial.hpp"

#include <llvm/Support/ErrorHandling.h>

#include <pthread.h>
#include <unistd.h>

#include <cfenv>
#include <condition_variable>
#include <csignal>
#include <functional>
#include <mutex>

namespace weft::detail::compiler {

namespace {

/// An answer from the compiler's thread.
struct Outcome {
  std::string encoded;
  std::string refusal;
};

/// Not a `std::promise`, whose order ThreadSanitizer cannot see in a library built without it.
class Job {
public:
  explicit Job(std::function<std::string()> task) : work(std::move(task)) {}

  void finish(Outcome outcome) {
    const std::lock_guard lock(mutex_);
    outcome_ = std::move(outcome);
    finished_.notify_one();
  }

  Outcome await() {
    std::unique_lock lock(mutex_);
    finished_.wait(lock, [&] { return outcome_.has_value(); });
    return std::move(*outcome_);
  }

  const std::function<std::string()> work;

private:
  std::mutex mutex_;
  std::condition_variable finished_;
  std::optional<Outcome> outcome_;
};

std::string internal_error(const std::string& text) {
  return Refusal({.what = "Weft's compiler failed on it: " + llvm::StringRef(text).trim().str(),
                  .advice = "This is a fault in Weft. Please report it, with the kernel."})
      .what();
}

/// LLVM exits if this returns, and its frames cannot be unwound, so the thread stays here.
[[noreturn]] void abandon_job(void* job, const char* reason, bool /*crash_report*/) {
  static_cast<Job*>(job)->finish({.refusal = internal_error(reason)});
  while (true) pause();
}

void* run_job(void* pointer) {
  auto* job = static_cast<Job*>(pointer);
  std::fesetenv(FE_DFL_ENV);
  llvm::remove_fatal_error_handler();
  llvm::remove_bad_alloc_error_handler();
  llvm::install_fatal_error_handler(abandon_job, job);
  llvm::install_bad_alloc_error_handler(abandon_job, job);
  try {
    job->finish({.encoded = job->work()});
  } catch (const Refusal& refusal) {
    job->finish({.refusal = refusal.what()});
  } catch (const std::exception& error) {
    job->finish({.refusal = internal_error(error.what())});
  }
  return nullptr;
}

/// LLVM recurses deeply on large kernels, and the caller's stack may be small.
Outcome run_on_own_thread(std::function<std::string()> work) {
  constexpr std::size_t stack_bytes = std::size_t{256} << 20;
  Job job(std::move(work));

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  sigset_t all_signals;
  sigfillset(&all_signals);
  pthread_attr_setsigmask_np(&attributes, &all_signals);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run_job, &job);
  pthread_attr_destroy(&attributes);
  if (error == 0) return job.await();
  return {.refusal =
              "  the compiler's thread could not start: " + std::generic_category().message(error)};
}

template <class Request, class Answer, Answer (*Function)(const Request&)>
void serve(const char* request, std::size_t size, void (*reply)(void*, const char*, std::size_t),
           void* context) {
  Outcome outcome = run_on_own_thread(
      [=] { return serial::encode(Function(serial::decode<Request>({request, size}))); });
  if (!outcome.refusal.empty())
    outcome.encoded = serial::encode(Answer{.refusal = outcome.refusal});
  reply(context, outcome.encoded.data(), outcome.encoded.size());
}

} // namespace

extern "C" [[gnu::visibility("default")]] const contract::CompilerInterface weft_compiler{
    contract::version, serve<contract::AnalysisRequest, contract::Analysis, analyse>,
    serve<contract::CompileRequest, contract::Binary, compile>};

} // namespace weft::detail::compiler

/// LLVM's globals are never destroyed, since a kernel may be compiled while the process exits.
extern "C" [[gnu::visibility("hidden")]] int __cxa_atexit(void (* /*destructor*/)(void*),
                                                          void* /*object*/, void* /*library*/) {
  return 0;
}
