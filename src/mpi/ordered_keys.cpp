#include "mpi/ordered_keys.hpp"

#include "mpi/words.hpp"

#include <weft/for_each.hpp>

#include <bit>
#include <limits>

namespace weft::mpi::detail {
namespace {

template <class Word> constexpr Word sign = Word{1} << (8 * sizeof(Word) - 1);

template <class Real, class Word>
void to_keys(const Stream& stream, const Array<Word>& words, bool nan_is_least) {
  const Word nan_key = nan_is_least ? 0 : ~Word{0};
  const auto convert = [=](Index i) {
    constexpr auto infinity = std::bit_cast<Word>(std::numeric_limits<Real>::infinity());
    const Word bits = words[i];
    const Word key = (bits & sign<Word>) != 0 ? ~bits : bits | sign<Word>;
    words[i] = (bits & ~sign<Word>) > infinity ? nan_key : key;
  };
  weft::for_each(stream, words.size(), convert, {.name = "mpi: to keys"});
}

template <class Word> void from_keys(const Stream& stream, const Array<Word>& words) {
  const auto convert = [=](Index i) {
    words[i] = (words[i] & sign<Word>) != 0 ? words[i] ^ sign<Word> : ~words[i];
  };
  weft::for_each(stream, words.size(), convert, {.name = "mpi: from keys"});
}

} // namespace

void to_ordered_keys(const Stream& stream, const Array<std::byte>& reals, Index element_bytes,
                     bool nan_is_least) {
  if (element_bytes == sizeof(float))
    to_keys<float>(stream, as_words<std::uint32_t>(reals), nan_is_least);
  else
    to_keys<double>(stream, as_words<std::uint64_t>(reals), nan_is_least);
}

void from_ordered_keys(const Stream& stream, const Array<std::byte>& keys, Index element_bytes) {
  if (element_bytes == sizeof(float))
    from_keys(stream, as_words<std::uint32_t>(keys));
  else
    from_keys(stream, as_words<std::uint64_t>(keys));
}

} // namespace weft::mpi::detail
