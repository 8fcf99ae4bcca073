include("${PROJECT_SOURCE_DIR}/tests/support/DeviceTest.cmake")
find_package(nlohmann_json REQUIRED)

weft_add_executable(weft-profile-subject subject.cpp)
target_compile_options(weft-profile-subject PRIVATE -O1 -g)

# It stands in for Nsight where the toolkit has NVTX's header, and for ROCTx under that one's name.
add_library(weft_mock_vendor_tool MODULE mock_vendor_tool.cpp)
set_target_properties(weft_mock_vendor_tool PROPERTIES OUTPUT_NAME roctx64
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
find_path(WEFT_NVTX_HEADERS nvtx3/nvToolsExt.h HINTS ENV CUDA_PATH PATHS /usr/local/cuda
  PATH_SUFFIXES include)

add_executable(weft-profile-tests profile_test.cpp tools_test.cpp)
target_link_libraries(weft-profile-tests PRIVATE weft_profile_report nlohmann_json::nlohmann_json
                      GTest::gmock GTest::gtest_main)
target_compile_options(weft-profile-tests PRIVATE -O0)
target_compile_definitions(weft-profile-tests PRIVATE
  "WEFT_MOCK_VENDOR_TOOL=\"$<TARGET_FILE:weft_mock_vendor_tool>\""
  "WEFT_SUBJECT_SOURCE=\"${CMAKE_CURRENT_SOURCE_DIR}/subject.cpp\"")
if(WEFT_NVTX_HEADERS)
  target_include_directories(weft_mock_vendor_tool SYSTEM PRIVATE "${WEFT_NVTX_HEADERS}")
  target_compile_definitions(weft_mock_vendor_tool PRIVATE WEFT_HAS_NVTX)
  target_compile_definitions(weft-profile-tests PRIVATE WEFT_HAS_NVTX)
endif()
add_dependencies(weft-profile-tests weft_tool weft-profile-subject weft_mock_vendor_tool)
weft_add_device_test(weft-profile-tests ON_SOFTWARE "OnDevice.*")
