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
blockfit_add_program(sweep sweep.cu suite/measure.cu ${kernels})
target_link_libraries(sweep PRIVATE bench_problem bench_recording Threads::Threads)
blockfit_add_gpu_test(suite_is_right sweep --check)

blockfit_add_program(versus_cub versus_cub.cu)
target_link_libraries(versus_cub PRIVATE bench_problem)

set(blockfit_mode compiled)
blockfit_add_program(launch_cost_compiled launch_cost.cu)
target_link_libraries(launch_cost_compiled PRIVATE Threads::Threads)

set(blockfit_mode blockfit)
blockfit_add_program(launch_cost launch_cost.cu)
target_link_libraries(launch_cost PRIVATE Threads::Threads)

foreach(program fit_model planning_scale)
  blockfit_add_program(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE bench_recording)
endforeach()
