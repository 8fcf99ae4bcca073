#pragma once

#include <weft/array.hpp>

namespace weft::mpi::detail {

/// The same memory in wider words. Its start, its strides and its last extent are multiples of one.
template <class Word, int N> Array<Word, N> as_words(const Array<std::byte, N>& bytes) {
  constexpr Index size = sizeof(Word);
  weft::detail::View<Word, N> view{reinterpret_cast<Word*>(bytes.data()), bytes.view().owner,
                                   bytes.shape(), bytes.strides()};
  for (int dim = 0; dim < N - 1; ++dim) view.strides[dim] /= size;
  view.shape[N - 1] /= size;
  return Array<Word, N>(view);
}

} // namespace weft::mpi::detail
