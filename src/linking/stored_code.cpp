#include "linking/stored_code.hpp"

#include "cache/entry.hpp"
#include "support/concat.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>

namespace weft::detail::linking {

StoredCode StoredCode::at(const void* start, const void* const* addresses) {
  StoredCode stored{.addresses = addresses};
  std::memcpy(&stored.header, start, sizeof stored.header);
  stored.bytes = {static_cast<const char*>(start) + sizeof stored.header, stored.header.size};
  return stored;
}

void StoredCode::check(const std::array<char, 8>& magic) const {
  if (header.magic == magic && !contract::can_read(header.version))
    throw Unreadable(concat("was built by an incompatible Weft: its format is version ",
                            header.version, ", and this one reads up to version ",
                            contract::version));
  if (header.magic != magic || cache::hash_of(bytes) != header.hash)
    throw Unreadable("has a damaged kernel");
}

bool StoredCode::may_export(std::string_view name) const {
  const auto word = [&](std::size_t number) {
    std::uint64_t value = 0;
    std::memcpy(&value, bytes.data() + number * sizeof value, sizeof value);
    return value;
  };
  const std::size_t words = bytes.size() / sizeof(std::uint64_t);
  return contract::can_read(header.version) && words > 0 && word(0) < words &&
         std::ranges::binary_search(std::views::iota(std::size_t{1}, 1 + word(0)),
                                    contract::name_hash(name), {}, word);
}

} // namespace weft::detail::linking
