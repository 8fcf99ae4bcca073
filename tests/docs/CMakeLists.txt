include("${PROJECT_SOURCE_DIR}/tests/support/DeviceTest.cmake")

weft_add_executable(weft-docs-tests docs_test.cpp)
target_link_libraries(weft-docs-tests PRIVATE GTest::gtest_main)
target_include_directories(weft-docs-tests SYSTEM PRIVATE "${WEFT_DOCS_CODE}")
# A block may declare what it does not use.
target_compile_options(weft-docs-tests PRIVATE -O0 -Wno-unused-variable -Wno-unused-result -Wno-shadow)
target_compile_definitions(weft-docs-tests PRIVATE WEFT_DOCS_CODE="${WEFT_DOCS_CODE}"
  WEFT_TESTS="${PROJECT_SOURCE_DIR}/tests")
add_test(NAME weft-docs-tests COMMAND weft-docs-tests)
