# Model, dispatch and tuner logic, on fake GPUs. These need only the host compiler.
function(blockfit_add_host_test name flags)
  blockfit_add_program(${name} ${ARGN} ../support/fake_gpu.cpp)
  target_link_libraries(${name} PRIVATE test_main stand_in)
  target_compile_options(${name} PRIVATE ${flags})
  target_link_options(${name} PRIVATE ${flags} LINKER:--wrap=_ZNSt6chrono3_V212steady_clock3nowEv)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# autotune_test.cpp includes the compiled bodies, so that the sanitizers see all the code.
set(blockfit_mode blockfit)

blockfit_add_host_test(host_test "-fsanitize=address,undefined;-fno-sanitize-recover=all;-g1"
  table_test.cpp planning_test.cpp model_test.cpp dispatch_test.cpp residency_test.cpp environment_test.cpp report_test.cpp
  family_test.cpp rules_test.cpp tuner_test.cpp exploring_test.cpp stored_test.cpp names_test.cpp
  autotune_test.cpp planned_test.cpp warm_up_test.cpp tuned_graph_test.cpp
  baked_test.cpp such_that_test.cpp results_test.cpp)
target_compile_definitions(host_test PRIVATE BLOCKFIT_COMPILED)
blockfit_join_sources(host_test autotune_test.cpp names_test.cpp stored_test.cpp table_test.cpp)

# Checking every pointer doubles the compile time, so only the file with the bodies does it.
get_target_property(test_code host_test SOURCES)
list(REMOVE_ITEM test_code autotune_test.cpp)
set_property(SOURCE ${test_code} APPEND PROPERTY
  COMPILE_OPTIONS -fno-sanitize=null,alignment,vptr,pointer-overflow)

target_link_options(host_test PRIVATE LINKER:--wrap=flock)
set_tests_properties(host_test PROPERTIES COST 20)  # it is long, so it starts first

# Simulated searches, which would take a minute under the sanitizers.
blockfit_add_program(simulations_test space_search_test.cpp sweep_test.cpp
  ${PROJECT_SOURCE_DIR}/benchmarks/suite/recording.cpp)
target_link_libraries(simulations_test PRIVATE test_main)
target_compile_options(simulations_test PRIVATE -O1 -D_GLIBCXX_ASSERTIONS)
blockfit_join_sources(simulations_test)
add_test(NAME simulations_test COMMAND simulations_test)

blockfit_add_host_test(threads_test "-fsanitize=thread;-g1" threads_test.cpp)

foreach(blockfit_mode blockfit compiled)
  string(REPLACE "_blockfit" "" name warm_launch_test_${blockfit_mode})
  blockfit_add_host_test(${name} "" warm_launch_test.cpp)
  target_link_options(${name} PRIVATE LINKER:--wrap=pthread_mutex_lock)
endforeach()
