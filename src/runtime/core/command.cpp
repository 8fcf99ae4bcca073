#include "runtime/core/command.hpp"

#include <cstring>

namespace weft::detail {
namespace {

/// Calls `visit` with each span that `command` borrows.
template <class Visit> void for_each_borrowed(Command& command, const Visit& visit) {
  if (Fusible* fusible = fusible_of(command)) {
    visit(fusible->reaches);
    visit(fusible->closure);
  }
  if (auto* launch = std::get_if<PreparedLaunch>(&command)) {
    visit(launch->arguments);
    visit(launch->name);
  } else if (auto* write = std::get_if<command::Write>(&command)) {
    visit(write->from);
  } else if (auto* fill = std::get_if<command::Fill>(&command)) {
    visit(fill->pattern);
  }
}

} // namespace

void detach(Command& command, std::vector<std::byte>& storage) {
  std::size_t size = 0;
  for_each_borrowed(command,
                    [&](const auto& borrowed) { size += std::span(borrowed).size_bytes(); });
  if (storage.size() < size) storage.resize(size);
  std::byte* next = storage.data();
  for_each_borrowed(command, [&]<class Borrowed>(Borrowed& borrowed) {
    if (borrowed.empty()) return;
    const std::size_t bytes = std::span(borrowed).size_bytes();
    std::memcpy(next, borrowed.data(), bytes);
    borrowed = {reinterpret_cast<typename Borrowed::value_type*>(next), borrowed.size()};
    next += bytes;
  });
}

} // namespace weft::detail
