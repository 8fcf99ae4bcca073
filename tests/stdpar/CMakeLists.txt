include("${PROJECT_SOURCE_DIR}/tests/support/DeviceTest.cmake")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
weft_add_executable(weft-stdpar-tests ${sources} ../conformance/main.cpp ../conformance/support.cpp)
target_link_libraries(weft-stdpar-tests PRIVATE weft::stdpar GTest::gtest)
# GCC 12's std::stable_sort calls a function that it has itself deprecated.
target_compile_options(weft-stdpar-tests PRIVATE -O1 -UNDEBUG -Wno-deprecated-declarations)
weft_add_device_script(weft-stdpar-tests $<TARGET_FILE:weft-stdpar-tests>
                       "Offloaded.Loops*:Offloaded.Reductions*:OnTheHost.AWrite*:ProgramsHeap.*")
add_dependencies(weft-stdpar-tests weft-test-devices)
