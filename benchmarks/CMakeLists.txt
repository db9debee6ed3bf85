find_package(Threads REQUIRED)
set(device_lambdas $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda>)

set(blockfit_mode blockfit)  # programs with no CUDA runtime use this too
add_library(bench_recording OBJECT suite/recording.cpp suite/scoreboard.cpp)
blockfit_configure(bench_recording)

set(blockfit_mode compiled)
add_library(bench_problem OBJECT suite/problem.cu)
blockfit_configure(bench_problem)
target_compile_options(bench_problem PUBLIC ${device_lambdas})

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cu)
add_library(bench_sweep OBJECT
  sweep.cu suite/check.cu suite/measure.cu suite/tuners.cu suite/wide_suite.cu ${kernels})
blockfit_configure(bench_sweep)
blockfit_join_sources(bench_sweep)
target_link_libraries(bench_sweep PRIVATE bench_problem)
set(sweep_parts bench_sweep bench_problem bench_recording Threads::Threads)

blockfit_add_program(sweep wide/thin.cu)
target_link_libraries(sweep PRIVATE ${sweep_parts})
blockfit_add_gpu_test(suite_is_right sweep --check --only blocks)
blockfit_add_gpu_test(wide_suite_is_right sweep --check --only wide)

# The same program with whole wide tables and the held-out kernels: thousands of instantiations, so
# it is built on request, in a file for each wide kernel and without PTX.
file(GLOB wide_kernels CONFIGURE_DEPENDS wide/*.cuh held_out/wide/*.cuh)
file(GLOB held_out_blocks CONFIGURE_DEPENDS held_out/blocks_*.cu)
blockfit_add_program(sweep_whole EXCLUDE_FROM_ALL suite/with_held_out.cu ${held_out_blocks})
foreach(header IN LISTS wide_kernels)
  cmake_path(GET header STEM name)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/wide/${name}.cu)
  file(CONFIGURE OUTPUT ${source} CONTENT "#define BENCH_WHOLE_TABLES\n#include \"${header}\"\n")
  target_sources(sweep_whole PRIVATE ${source})
endforeach()
target_link_libraries(sweep_whole PRIVATE ${sweep_parts})
list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^([0-9]+[af]?)$" "\\1-real" OUTPUT_VARIABLE real)
set_target_properties(sweep_whole PROPERTIES CUDA_ARCHITECTURES "${real}")

blockfit_add_program(versus_cub versus_cub.cu)
target_link_libraries(versus_cub PRIVATE bench_problem)

set(blockfit_mode compiled)
blockfit_add_program(learning_hazards learning_hazards.cu)
target_link_libraries(learning_hazards PRIVATE Threads::Threads)
blockfit_add_program(graph_tuning EXCLUDE_FROM_ALL graph_tuning.cu)
blockfit_add_program(launch_cost_compiled launch_cost.cu)
target_link_libraries(launch_cost_compiled PRIVATE Threads::Threads)

set(blockfit_mode blockfit)
blockfit_add_program(launch_cost launch_cost.cu)
target_link_libraries(launch_cost PRIVATE Threads::Threads)
# The slowest file to compile, so a build in compiled mode leaves it for a request.
set_target_properties(launch_cost PROPERTIES EXCLUDE_FROM_ALL $<BOOL:${BLOCKFIT_USE_COMPILED}>)

foreach(program fit_model planning_scale replay_search replay_spaces score_estimate)
  blockfit_add_program(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE bench_recording)
endforeach()
file(GLOB recorded CONFIGURE_DEPENDS recorded/*.csv)
list(FILTER recorded EXCLUDE REGEX "-held-out\\.csv$")
add_test(NAME constants_are_the_fit COMMAND fit_model check h100-sxm ${recorded})
