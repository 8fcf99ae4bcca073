add_library(weft_profile_report STATIC json.cpp report.cpp text.cpp)
target_link_libraries(weft_profile_report
  PUBLIC weft_contract weft_tool_support PRIVATE nlohmann_json::nlohmann_json fmt::fmt-header-only)
target_compile_options(weft_profile_report PRIVATE -O0)

weft_add_executable(weft-roofline roofline.cpp)
target_compile_options(weft-roofline PRIVATE -O1)
set_target_properties(weft-roofline PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
install(TARGETS weft-roofline RUNTIME DESTINATION lib COMPONENT runtime)

target_link_libraries(weft_tool PRIVATE weft_profile_report)
add_dependencies(weft_tool weft-roofline)
