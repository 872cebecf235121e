find_package(GTest REQUIRED)
find_path(RAPIDCHECK_INCLUDE_DIR rapidcheck.h REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

# Tests of pure logic, linked to the layers.
add_executable(unit_tests unit/copy_team_test.cpp unit/cost_model_test.cpp unit/decision_test.cpp unit/discovery_test.cpp
  unit/host_memory_test.cpp unit/launcher_test.cpp unit/plan_test.cpp unit/policy_test.cpp unit/split_test.cpp)
target_link_libraries(unit_tests PRIVATE routines GTest::gmock GTest::gtest_main)

# Tests of results, through the exported names alone. process/test_numerics.py runs them under each setting.
add_executable(numerics_tests numerics/gemm_test.cpp numerics/offload_log.cpp)
target_include_directories(numerics_tests SYSTEM PRIVATE ${RAPIDCHECK_INCLUDE_DIR})
target_link_libraries(numerics_tests PRIVATE GTest::gtest_main ${RAPIDCHECK_LIBRARY} ${CMAKE_DL_LIBS})

add_subdirectory(process/programs)

add_custom_target(quick_sanitizer_job)
add_dependencies(quick_sanitizer_job blastoff endurance faulty_opencl host plugin_marked plugin_openblas plugin_openblas64)
