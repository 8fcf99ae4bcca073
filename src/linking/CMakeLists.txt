# Finds the code of other files that a kernel uses. The runtime and the command line both use it.
add_library(weft_linking STATIC link.cpp program.cpp stored_code.cpp)
target_link_libraries(weft_linking PUBLIC weft_cache)
