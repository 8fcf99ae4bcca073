/// Makes a Kokkos kernel's label its name in Weft's messages and profiles.
#pragma once

#include <weft/kokkos/forward.hpp>

#include <string>

namespace weft::detail::kokkos {

/// Of the pattern that this thread is about to run.
inline std::string& next_label() {
  thread_local std::string label;
  return label;
}

template <class Policy> void note_label(const std::string& label) {
  if constexpr (std::is_same_v<typename Policy::execution_space, Kokkos::Weft>)
    next_label() = label;
}

/// Holds that label while the pattern runs. Kokkos runs some of its own with none.
class Label {
public:
  Label() = default;
  Label(const Label&) = delete;
  Label& operator=(const Label&) = delete;
  ~Label() { text_.clear(); }

  operator std::string_view() const { return text_; }

private:
  std::string& text_ = next_label();
};

} // namespace weft::detail::kokkos

namespace Kokkos::Tools::Impl {

#define WEFT_LISTEN(pattern)                                                                       \
  template <class... Given, class Policy, class Functor>                                           \
  auto begin_parallel_##pattern(Policy& policy, Functor& functor, const std::string& label,        \
                                std::uint64_t& id) {                                               \
    weft::detail::kokkos::note_label<Policy>(label);                                               \
    return tell_tools_of_##pattern<Given...>(policy, functor, label, id);                          \
  }
WEFT_LISTEN(for)
WEFT_LISTEN(reduce)
WEFT_LISTEN(scan)
#undef WEFT_LISTEN

} // namespace Kokkos::Tools::Impl
