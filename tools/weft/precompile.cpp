// weft precompile
#include "cache/precompiled.hpp"
#include "commands.hpp"
#include "compiling.hpp"
#include "runtime/jit/compiler_library.hpp"
#include "support/installation.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <thread>

namespace weft::detail::tool {
namespace {

/// In memory that the workers share. They are processes, since the compiler takes one thread.
struct Progress {
  std::atomic<std::size_t> next_job;
  std::atomic<std::size_t> variants;
  std::atomic<std::size_t> refused;
  std::atomic<std::size_t> left; ///< For their launches to compile.
  std::atomic<bool> failed;
};

/// All that the programs hold.
struct Sources {
  std::vector<linking::LinkedKernel> kernels;
  std::set<GroupSize> group_sizes;
};

struct Work {
  Sources sources;
  std::vector<contract::TargetSpec> targets;
  cache::Precompiled folder;

  std::size_t jobs() const { return sources.kernels.size() * targets.size(); }
};

void compile_job(const Work& work, std::size_t job, Progress& progress) {
  const linking::LinkedKernel& kernel = work.sources.kernels[job / work.targets.size()];
  const contract::TargetSpec& target = work.targets[job % work.targets.size()];
  std::optional<contract::Analysis> analysis = work.folder.analysis(kernel.hash());
  if (!analysis) work.folder.store(kernel.hash(), analysis.emplace(analyse(kernel.request)));
  if (!analysis->refusal.empty()) {
    if (job % work.targets.size() != 0) return;
    if (!analysis->questions.empty()) {
      fmt::print(stderr,
                 "weft: kernel {} makes an indirect call, so it will be compiled at its launch.\n",
                 title_of(kernel));
      ++progress.left;
      return;
    }
    fmt::print(stderr, "weft: kernel {} cannot run on a device:\n{}\n", title_of(kernel),
               analysis->refusal);
    ++progress.refused;
    return;
  }

  const contract::Plan& plan = analysis->plan;
  std::vector<cache::StoredVariant> variants;
  for (const GroupSize& size : plan.axes == 0 ? work.sources.group_sizes : std::set<GroupSize>{{}})
    for (contract::Specialisation variant :
         {cache::tuned_variant(*analysis, target), cache::generic_variant(plan)}) {
      variant.group_size = size;
      // A refusal is stored too. The launch raises it, just as the compiler would.
      variants.push_back({variant, compile({*analysis, target, variant})});
      progress.variants += variants.back().binary.refusal.empty() ? 1 : 0;
    }
  work.folder.store(kernel.hash(), target, std::move(variants));
}

[[noreturn]] void be_worker(const Work& work, Progress& progress) {
  try {
    for (std::size_t job = progress.next_job++; job < work.jobs() && !progress.failed;
         job = progress.next_job++)
      compile_job(work, job, progress);
  } catch (const std::exception& error) {
    if (!progress.failed.exchange(true)) fmt::print(stderr, "weft: {}\n", error.what());
    _exit(1);
  }
  _exit(0);
}

Sources read_all(const PrecompileOptions& options) {
  Sources sources;
  for (const std::string& text : options.group_sizes)
    sources.group_sizes.insert(parse_group_size(text));
  std::vector<std::string> files = options.files;
  files.push_back(Installation::current().libraries() / "libweft.so.0");
  std::set<contract::Hash> seen;
  for (const std::string& file : files) {
    const linking::Program program = read_program(file, MissingLibrary::refuse);
    std::vector kernels = program.kernels();
    if (kernels.empty()) refuse_empty(file);
    for (linking::LinkedKernel& kernel : kernels)
      if (seen.insert(kernel.hash()).second) sources.kernels.push_back(std::move(kernel));
    sources.group_sizes.insert(program.group_sizes().begin(), program.group_sizes().end());
  }
  // A build with -O0 shows none.
  if (sources.group_sizes.empty())
    sources.group_sizes = {{128, 1, 1}, {256, 1, 1}, {384, 1, 1}, {512, 1, 1}};
  return sources;
}

} // namespace

void precompile(const PrecompileOptions& options) {
  std::vector<contract::TargetSpec> targets;
  for (const std::string& name : std::set(options.targets.begin(), options.targets.end()))
    std::ranges::copy(require_target(name), std::back_inserter(targets));
  const Work work{read_all(options),
                  targets,
                  {options.output, cache::compiler_identity(Installation::current().libraries())}};
  if (std::error_code error; !std::filesystem::create_directories(options.output, error) && error)
    throw std::runtime_error(fmt::format("cannot make the folder {}: {}. Give --output another.",
                                         options.output, error.message()));

  void* shared =
      mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot start");
  Progress& progress = *new (shared) Progress{};
  const std::size_t wanted =
      options.jobs != 0 ? options.jobs : std::max(std::thread::hardware_concurrency(), 1U);
  std::vector<pid_t> workers;
  while (workers.size() < std::min(wanted, work.jobs())) {
    const pid_t worker = fork();
    if (worker == 0) be_worker(work, progress);
    if (worker < 0) break;
    workers.push_back(worker);
  }
  bool failed = workers.empty();
  for (const pid_t worker : workers)
    if (int status = 0; waitpid(worker, &status, 0) < 0 || status != 0) failed = true;
  if (failed) throw std::runtime_error("not every kernel was compiled.");
  fmt::print("{} variants of {} kernels are in {}.\n", progress.variants.load(),
             work.sources.kernels.size() - progress.refused - progress.left, options.output);
  if (progress.refused != 0)
    throw std::runtime_error(
        fmt::format("{} more cannot run on any device.", progress.refused.load()));
}

} // namespace weft::detail::tool
