add_executable(weft-solve main.cpp)
target_link_libraries(weft-solve PRIVATE weft::sparse)
target_compile_options(weft-solve PRIVATE -O0)
set_target_properties(weft-solve PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
