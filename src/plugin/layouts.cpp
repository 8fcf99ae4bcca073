#include "plugin/layouts.hpp"

#include <llvm/ADT/DenseMap.h>

#include <deque>

namespace weft::detail::plugin {

std::vector<contract::Layout>
select_layouts(llvm::ArrayRef<std::uint32_t*> targets,
               llvm::function_ref<const contract::Layout&(std::uint32_t)> layout) {
  constexpr std::size_t most_indirect_entries = 4096;
  std::deque<contract::Layout> selected;
  llvm::DenseMap<std::uint32_t, std::uint32_t> renumbered;
  std::size_t entries = 0;
  const auto select = [&](std::uint32_t old) {
    if (old == contract::none) return old;
    if (const auto known = renumbered.find(old); known != renumbered.end()) return known->second;
    if (entries > most_indirect_entries || layout(old).size == 0) return contract::none;
    selected.push_back(layout(old));
    entries += 1 + selected.back().pointers.size() + selected.back().members.size();
    return renumbered[old] = static_cast<std::uint32_t>(selected.size() - 1);
  };

  for (std::uint32_t* target : targets) {
    *target = select(*target);
    entries = 0;
  }
  for (std::size_t done = 0; done != selected.size();)
    for (contract::CapturedPointer& pointer : selected[done++].pointers)
      pointer.target = select(pointer.target);
  return {std::make_move_iterator(selected.begin()), std::make_move_iterator(selected.end())};
}

} // namespace weft::detail::plugin
