# The half that sees the source needs clang's headers, which are slow to parse, and the other LLVM's.
add_library(weft_plugin_front OBJECT describer.cpp frontend.cpp origin.cpp type_walk.cpp)
target_precompile_headers(weft_plugin_front PRIVATE
  <clang/AST/ASTContext.h> <clang/AST/DeclTemplate.h> <clang/AST/RecordLayout.h>
  <clang/Basic/SourceManager.h>)

# Links no LLVM: the clang that loads the plugin provides it.
add_library(weft_plugin MODULE
  annotations.cpp embed.cpp extract.cpp host_only.cpp in_kernel.cpp layouts.cpp line_tables.cpp
  pack.cpp pass.cpp symbols.cpp)
target_precompile_headers(weft_plugin PRIVATE
  <llvm/ADT/SetVector.h> <llvm/ADT/StringExtras.h> <llvm/IR/Constants.h> <llvm/IR/InstIterator.h>
  <llvm/IR/IntrinsicInst.h> <llvm/IR/Module.h>)
target_link_libraries(weft_plugin PRIVATE weft_plugin_front)
set_target_properties(weft_plugin PROPERTIES OUTPUT_NAME weft-plugin)

foreach(half IN ITEMS weft_plugin weft_plugin_front)
  target_link_libraries(${half} PRIVATE weft_contract weft_llvm_headers)
  # Without RTTI of its own, it works whether or not LLVM was built with it.
  target_compile_options(${half} PRIVATE -fno-rtti)
  set_target_properties(${half} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endforeach()
