/// One file of the cache or of a precompiled folder, named after its key.
///
/// It is written beside its place and then renamed, so readers need no lock. It holds its key and a
/// hash of its contents, so a file that is torn, altered or misplaced is just not there.
#pragma once

#include "contract/record.hpp"

#include <sys/types.h>

#include <filesystem>
#include <optional>

namespace weft::detail::cache {

/// Raised whenever an entry's header, or anything that is stored in one, changes.
inline constexpr std::uint32_t format_version = 5;

using Key = contract::Hash;

contract::Hash hash_of(std::string_view bytes);
/// It also covers the versions of the formats.
Key key_of(std::initializer_list<std::string_view> parts);
std::string name_of(const Key& key);
inline std::string_view bytes_of(const Key& key) {
  return {reinterpret_cast<const char*>(key.data()), key.size()};
}

/// What tells one build of the compiler library from another, read without loading it. Empty if it
/// is not in `folder`.
std::string compiler_identity(const std::filesystem::path& folder);

class Descriptor {
public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  int number() const { return number_; }
  int release();

private:
  int number_;
};

/// Whether the file is this user's, and nobody else may write to it.
bool is_private(const Descriptor& file);

enum class Audience : bool { owner, everyone };

/// An entry for its owner is read only if it `is_private`, and is then marked as used.
std::optional<std::string> read_entry(const Descriptor& folder, const Key& key, Audience audience);
/// Returns false, with `errno` set and nothing left behind, if it cannot.
bool write_entry(const Descriptor& folder, const Key& key, std::string_view contents,
                 Audience audience);

} // namespace weft::detail::cache
