#include "runtime/jit/bound_kernel.hpp"

#include "platform/loaded_objects.hpp"
#include "profiler/other_tools.hpp"
#include "runtime/jit/loaded_units.hpp"
#include "runtime/jit/settings.hpp"
#include "support/concat.hpp"
#include "support/setting.hpp"

#include <weft/error.hpp>

#include <set>

namespace weft::detail {
namespace {

linking::LinkedKernel link_site(const KernelSite* site,
                                const contract::Assumptions& assumptions) try {
  if (site == nullptr)
    throw UsageError(
        "weft: this kernel's source file was compiled without Weft's plugin, so the program holds "
        "no device code for it.\n  Build the file with `weft c++` in place of the C++ compiler.");
  linking::LinkedKernel linked =
      linking::link(linking::StoredCode::at(site->record, site->addresses), find_loaded_unit);
  linking::assume(linked, assumptions, list_loaded_units, find_loaded_unit);
  return linked;
} catch (const linking::Unreadable& error) {
  throw UsageError(concat("weft: this program ", error.what(),
                          ".\n  Copy it again, or build it again with this Weft's `weft c++`."));
}

/// With no lock: a library's constructor may launch while it holds the loader's.
BoundKernel analyse_site(const KernelCall& call, const contract::Assumptions& assumptions) {
  validate_checks();
  linking::LinkedKernel linked = link_site(call.site, assumptions);
  linked.request.checks = wanted_checks();
  // Precompiled code must still be found under a debugger, and has no variables to show.
  linked.request.keeps_loops =
      !optimises() || (profiler::wanted_symbols() == contract::Symbols::variables &&
                       setting("WEFT_PRECOMPILED").empty());

  BoundKernel bound{&Kernel::of(linked.hash(), linked.request, call.name), {}, assumptions};
  for (const contract::SymbolPlace place : bound.kernel->plan().variables)
    bound.variables.push_back(linked.address_of(place));
  const auto note_start = [&](const contract::Route& route) {
    if (route.variable != contract::no_symbol)
      bound.starts.emplace(route.variable, linked.address_of(route.variable));
  };
  std::ranges::for_each(assumptions.pins, note_start, &contract::Pin::route);
  std::ranges::for_each(bound.kernel->analysis().questions, note_start);
  std::ranges::for_each(bound.kernel->plan().receivers, note_start);
  return bound;
}

const BoundKernel& use(const BoundKernel& bound, const KernelCall& call) {
  call.site->kernel.store(&bound, std::memory_order_release);
  return bound; // NOLINT(bugprone-return-const-ref-from-parameter): it is never destroyed.
}

} // namespace

const BoundKernel& BoundKernel::bind(const KernelCall& call) {
  BoundKernel wanted = analyse_site(call, {});
  const std::lock_guard lock(jit_mutex);
  static auto& all = *new std::set<BoundKernel>;
  return use(*all.insert(std::move(wanted)).first, call);
}

const BoundKernel& BoundKernel::assuming(const KernelCall& call,
                                         contract::Assumptions wanted) const {
  const BoundKernel& first = root != nullptr ? *root : *this;
  if (wanted == contract::Assumptions{}) return use(first, call);
  const std::uint64_t unloaded = wanted.pins.empty() ? 0 : objects_ever_unloaded();
  const std::tuple key(&first, unloaded, std::move(wanted));

  std::unique_lock lock(jit_mutex);
  static auto& all = *new std::map<std::remove_const_t<decltype(key)>, BoundKernel>;
  if (const auto known = all.find(key); known != all.end()) return use(known->second, call);
  lock.unlock();
  BoundKernel made = analyse_site(call, std::get<contract::Assumptions>(key));
  made.unloads = unloaded;
  made.root = &first;
  lock.lock();
  return use(all.emplace(key, std::move(made)).first->second, call);
}

} // namespace weft::detail
