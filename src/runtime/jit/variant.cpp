#include "runtime/jit/variant.hpp"

#include "platform/process_limits.hpp"
#include "platform/thread.hpp"
#include "profiler/other_tools.hpp"
#include "runtime/core/observer.hpp"
#include "runtime/core/runtime_threads.hpp"
#include "runtime/jit/compiler_library.hpp"
#include "runtime/jit/settings.hpp"
#include "support/clock.hpp"
#include "support/concat.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace weft::detail {
namespace {

/// In nanoseconds. A vendor's compiler may take long for each megabyte, but to load code is quick.
constexpr std::int64_t finishing_patience = 30'000'000'000;
constexpr std::int64_t loading_patience = 20'000'000;

/// Needed variants, oldest first. Callers hold `jit_mutex`.
std::vector<Variant*>& awaited_variants() {
  static auto& all = *new std::vector<Variant*>;
  std::erase_if(all, [](const Variant* variant) {
    return variant->code() != nullptr || variant->has_failed() ||
           !variant->is_requested(Urgency::needed);
  });
  return all;
}

const char* reason_for(const Variant& variant) {
  const bool is_refinement = variant.purpose == Variant::Purpose::refinement;
  if (variant.specialisation.dependent_launch) return ", for a graph";
  if (variant.purpose == Variant::Purpose::fusion) return ", to fuse its parts";
  if (is_refinement && variant.specialisation.tuning != contract::Tuning{}) return ", to tune it";
  if (!variant.specialisation.values.empty()) return ", for its captures' values";
  return variant.purpose == Variant::Purpose::launch ? "" : ", for its arrays' layout";
}

void log_remarks(const Variant& variant, std::string_view name, std::uint16_t remarks) {
  const auto list = [&](const char* verb, const auto& known) {
    const std::vector<std::string_view> names = contract::names_in(remarks, known);
    return names.empty() ? ""
                         : fmt::format("weft: {} on {} {} {}\n", variant.kernel.title(name),
                                       variant.device.id, verb, fmt::join(names, ", "));
  };
  print_now(stderr, list("has", contract::transformation_names) +
                        list("is held back by", contract::obstacle_names));
}

} // namespace

contract::Specialisation Variant::for_tools() const {
  return profiler::for_tools(specialisation, name_);
}

bool Variant::load_stored() {
  if (code() != nullptr || is_not_stored_) return code() != nullptr;
  const HostSpan span(
      HostSpan::Compile{kernel.hash(), kernel.description(), name_, device.driver, device.id});
  try {
    if (const auto found = find_code({kernel.hash(), *device.driver, for_tools()})) load(*found);
  } catch (const CompileError&) {
    // It is compiled again.
  }
  is_not_stored_ = code() == nullptr;
  return code() != nullptr;
}

const Variant::Code& Variant::build() {
  if (load_stored()) return *code();
  const HostSpan span(
      HostSpan::Compile{kernel.hash(), kernel.description(), name_, device.driver, device.id});
  require_compiler();
  span.note_compilation();
  try {
    install(compile());
  } catch (...) {
    attempt([] { throw; });
    throw;
  }
  return *code();
}

const FoundCode& Variant::compile() {
  const contract::Specialisation wanted = for_tools();
  const FoundCode& found = kernel.compilation(device.driver->target(), wanted).result.get([&] {
    return compile_code({kernel.hash(), *device.driver, wanted}, kernel.analysis());
  });
  if (!found.binary.refusal.empty()) kernel.refuse(name_, device.id, found.binary.refusal);
  return found;
}

void Variant::install(FoundCode compiled) {
  if (code() != nullptr) return;
  finish_code({kernel.hash(), *device.driver, for_tools()}, compiled);
  log(compiled);
  if (due_ != INT64_MAX) due_ = steady_nanoseconds() + loading_patience;
  load(compiled);
}

void Variant::load(const FoundCode& found) {
  const contract::Binary& binary = found.binary;
  const Loading loading;
  // One that loses the race is kept too, since to unload it could wait for the device.
  const Code& loaded = loaded_.add(
      Code{device.driver->load(binary, name_.empty() ? kernel.description().name : name_),
           binary.local_bytes, binary.reports, binary.tile, binary.closure_at, binary.loop,
           found.is_precompiled, found.compile_seconds});
  if (binary.loop.remarks != 0 && logs("loops")) log_remarks(*this, name_, binary.loop.remarks);
  const std::lock_guard lock(jit_mutex);
  if (code() == nullptr) code_ = &loaded;
  jit_changed().notify_all();
}

void Variant::log(const FoundCode& found) {
  if (!logs("jit") ||
      kernel.compilation(device.driver->target(), for_tools()).is_logged.test_and_set())
    return;
  print_now(stderr,
            fmt::format("weft: compiled {} for {} in {:.1f} ms{}\n", kernel.title(name_), device.id,
                        1e3 * (found.compile_seconds + kernel.take_unlogged_seconds()),
                        reason_for(*this)));
}

/// If `step` throws, the variant has failed.
template <class Step> void Variant::attempt(const Step& step) noexcept {
  try {
    step();
  } catch (...) {
    const std::lock_guard lock(jit_mutex);
    // Deferred launches get the first failure, and any thread may be reading it. Later launches
    // build on their own threads, and get their own.
    if (has_failed()) return;
    failure_ = std::current_exception();
    has_failed_ = true;
    jit_changed().notify_all();
  }
}

bool Variant::request(Urgency urgency) {
  if (is_requested(urgency)) return true;
  if (urgency == Urgency::optional) {
    requested_.at(static_cast<std::size_t>(urgency)) = background_generation();
    if (!run_in_background(urgency, [this] { build_optional(); })) is_dropped_ = true;
    return !is_dropped_;
  }
  require_compiler();
  if (!run_in_background(urgency, [this] { build_needed(); })) return false;
  const std::lock_guard lock(jit_mutex);
  requested_.at(static_cast<std::size_t>(urgency)) = background_generation();
  awaited_variants().push_back(this);
  return true;
}

void Variant::build_needed() noexcept {
  attempt([&] {
    const FoundCode& compiled = compile();
    const std::int64_t megabytes = std::ssize(compiled.binary.code) >> 20;
    due_ = steady_nanoseconds() + finishing_patience * (1 + megabytes);
    const auto install_it = [this, &compiled] {
      const Busy busy(Busy::In::system);
      attempt([&] { install(compiled); });
    };
    // The loader may hold that thread up, and this one has other kernels to compile.
    if (start_thread("weft-install", {}, install_it) != 0) install_it();
  });
}

void Variant::build_optional() noexcept {
  try {
    require_optional_room();
    unless_exiting([&] { load_stored(); });
    if (code() != nullptr) return;
    unless_exiting(require_compiler);
    const HostSpan span(
        HostSpan::Compile{kernel.hash(), kernel.description(), name_, device.driver, device.id});
    span.note_compilation();
    const FoundCode& compiled = compile();
    unless_exiting([&] { install(compiled); });
  } catch (...) {
    is_dropped_ = true; // The program goes on with the code that it has.
  }
}

const Variant::Code& Variant::sleep_until_built() const {
  std::unique_lock lock(jit_mutex);
  jit_changed().wait(lock, [&] { return code() != nullptr || has_failed(); });
  if (code() == nullptr) std::rethrow_exception(failure_);
  return *code();
}

std::optional<std::uint64_t> Variant::most_local_bytes() {
  if (kernel.plan().axes != 0) return 0;
  require_compiler();
  return most_local_bytes_.get([&] {
    const contract::Binary counted =
        detail::compile({kernel.analysis(), device.driver->target(), specialisation,
                         contract::Output::local_bytes});
    return counted.refusal.empty()
               ? std::optional(counted.local_bytes + contract::local_overhead_bytes)
               : std::nullopt;
  });
}

bool Variant::is_any_awaited() {
  const std::lock_guard lock(jit_mutex);
  return !awaited_variants().empty();
}

void Variant::install_overdue() {
  // One that got stuck itself would hold up a stream that the caller is waiting for.
  if (is_runtime_thread()) return;
  std::unique_lock lock(jit_mutex);
  const std::vector<Variant*> awaited = awaited_variants();
  lock.unlock();
  for (Variant* variant : awaited)
    if (variant->due_ < steady_nanoseconds())
      variant->attempt([&] { variant->install(variant->compile()); });
}

} // namespace weft::detail
