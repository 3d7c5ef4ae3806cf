find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.cu)
list(FILTER sources EXCLUDE REGEX "/packages/consumer/|/support/reference_")
add_executable(gridstride_tests support/reference_equity.cpp support/reference_lmm.cpp)
gridstride_add_sources(gridstride_tests ${sources})
target_include_directories(gridstride_tests PRIVATE .)
# The tests spend longer compiling than running, and it is the library that the sanitizers are for.
target_compile_options(gridstride_tests PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O0;-fno-sanitize=all>")
target_precompile_headers(gridstride_tests PRIVATE <gmock/gmock.h> <rapidcheck.h> <chrono> <filesystem>)
set_source_files_properties(support/reference_equity.cpp support/reference_lmm.cpp
                            PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(gridstride_tests PRIVATE gridstride gridstride_c gridstride_internal Eigen3::Eigen GTest::gmock
                                               GTest::gtest_main ${RAPIDCHECK_LIBRARY} ${QUANTLIB_ARCHIVE})
if(GRIDSTRIDE_SANITIZE)
  # A sanitized process takes longer to start than most tests take to run, so each runs a share of them.
  foreach(shard RANGE 15)
    add_test(NAME library_${shard} COMMAND gridstride_tests --gtest_brief=1)
    set_tests_properties(library_${shard} PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=16;GTEST_SHARD_INDEX=${shard}")
  endforeach()
else()
  # These take much or all of a card's memory, and would fail the tests beside them.
  set(greedy "*.ACardThatIsNearlyFull*:LargeArrays.*")
  gtest_discover_tests(gridstride_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER "-${greedy}")
  gtest_discover_tests(gridstride_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER "${greedy}" PROPERTIES RUN_SERIAL ON)
endif()

add_test(NAME layers COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.py)
add_test(NAME command_line COMMAND Python3::Interpreter -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/cli -p *_test.py)
# Its cost makes this, the longest test, start first.
set_tests_properties(command_line PROPERTIES COST 1000 ENVIRONMENT GRIDSTRIDE=$<TARGET_FILE:gridstride_cli>)

# The independent answers need NumPy, which build/venv has.
add_test(NAME make_venv COMMAND ${PROJECT_SOURCE_DIR}/scripts/make-venv)
set_tests_properties(make_venv PROPERTIES FIXTURES_SETUP venv COST 900)
add_test(NAME error_bars WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
         COMMAND build/venv/bin/python tests/cli/errors/error_bars_test.py)
set_tests_properties(error_bars PROPERTIES ENVIRONMENT
                     "GRIDSTRIDE=$<TARGET_FILE:gridstride_cli>;PYTHONPATH=tools;OPENBLAS_NUM_THREADS=1")
add_test(NAME script_examples WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
         COMMAND build/venv/bin/python tests/cli/answers/script_examples_test.py)
set_tests_properties(script_examples PROPERTIES ENVIRONMENT
                     "GRIDSTRIDE=$<TARGET_FILE:gridstride_cli>;PYTHONPATH=tests/cli;OPENBLAS_NUM_THREADS=1")
set_tests_properties(error_bars script_examples PROPERTIES FIXTURES_REQUIRED venv)

# The tests of Ranks run on threads above, and here again on processes.
if(MPI_SONAME AND NOT GRIDSTRIDE_SANITIZE)
  set(mpirun ${PROJECT_SOURCE_DIR}/scripts/mpirun-here)
  foreach(count 2 3 5)
    add_test(NAME ranks_${count} COMMAND ${mpirun} -n ${count} $<TARGET_FILE:gridstride_tests> --gtest_filter=Ranks*/cpu)
    add_test(NAME ranks_${count}_gpu COMMAND ${mpirun} -n ${count} $<TARGET_FILE:gridstride_tests> --gtest_filter=Ranks*/gpu)
    set_tests_properties(ranks_${count}_gpu PROPERTIES SKIP_REGULAR_EXPRESSION "PASSED[^1-9]*0 tests")
  endforeach()
  add_test(NAME ranks_long_message COMMAND ${mpirun} -n 2 $<TARGET_FILE:gridstride_tests> --gtest_filter=LongMessage.*/cpu)
  add_test(NAME ranks_commands COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/ranks/commands_test.py)
  set_tests_properties(ranks_commands PROPERTIES ENVIRONMENT
                       "GRIDSTRIDE=$<TARGET_FILE:gridstride_cli>;PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/cli")
endif()

# On a processor with SSE2 alone, any wider instruction that leaked into shared code is fatal.
if("avx2" IN_LIST GRIDSTRIDE_SETS)
  add_test(NAME oldest_cpu COMMAND qemu-x86_64 -cpu qemu64 $<TARGET_FILE:gridstride_cli> price
                                   ${PROJECT_SOURCE_DIR}/examples/rates/job.toml --device cpu --paths 8)
  set_tests_properties(oldest_cpu PROPERTIES PASS_REGULAR_EXPRESSION "Book price.*sse2")
endif()

add_test(NAME example_price_swaption COMMAND example_price_swaption)
set_tests_properties(example_price_swaption PROPERTIES PASS_REGULAR_EXPRESSION "price 2\\.[56]") # Black gives 2.62
add_test(NAME example_pi COMMAND example_pi)
set_tests_properties(example_pi PROPERTIES PASS_REGULAR_EXPRESSION "pi = 3\\.14[12]")
add_test(NAME example_blocks COMMAND example_blocks)
set_tests_properties(example_blocks PROPERTIES PASS_REGULAR_EXPRESSION "1\\.644933066848726.*\n1\\.644933066848726")
