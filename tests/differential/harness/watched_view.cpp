#include "stage.hpp"

namespace differential {

WatchedView::Reference::operator u32() const {
  if (!element.is_defined || (element.writer != WatchedMemory::nobody && element.writer != item))
    throw Illegal();
  element.reader = element.reader == WatchedMemory::nobody || element.reader == item
                       ? item
                       : WatchedMemory::several;
  return element.value;
}

// NOLINTNEXTLINE(misc-unconventional-assign-operator)
void WatchedView::Reference::operator=(u32 value) const {
  for (const Index other : {element.writer, element.reader})
    if (other != WatchedMemory::nobody && other != item) throw Illegal();
  element = {value, true, item, element.reader};
}

WatchedView::Reference WatchedView::Pointer::operator[](Index distance) const {
  const Index place = view.offset + distance;
  if (place < 0 || place >= std::ssize(view.memory->elements)) throw Illegal();
  return {view.memory->elements[place], *view.item};
}

WatchedView::Reference WatchedView::operator()(Index i, Index j) const {
  if (i < 0 || i >= extents[0] || j < 0 || j >= extents[1]) throw Illegal();
  return data()[i * strides[0] + j * strides[1]];
}

} // namespace differential
