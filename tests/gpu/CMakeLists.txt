blockfit_add_program(gpu_test launch_test.cu resources_test.cu advice_test.cu options_test.cu tuner_test.cu
  residency_test.cu shapes_test.cu another_file.cu)
add_library(other_architecture OBJECT other_architecture.cu)
blockfit_configure(other_architecture)
set_target_properties(other_architecture PROPERTIES CUDA_ARCHITECTURES 87-real)
target_link_libraries(other_architecture PRIVATE test_settings)
target_link_libraries(gpu_test PRIVATE other_architecture)

blockfit_add_program(gpu_test_debug resources_test.cu)
blockfit_add_program(gpu_test_rdc resources_test.cu)
target_compile_options(gpu_test_debug PRIVATE -G)
set_target_properties(gpu_test_rdc PROPERTIES CUDA_SEPARABLE_COMPILATION ON)

foreach(program gpu_test gpu_test_debug gpu_test_rdc)
  target_link_libraries(${program} PRIVATE test_gpu_main)
  blockfit_add_gpu_test(${program} ${program} --test-suite-exclude=traps)
endforeach()
blockfit_add_gpu_test(gpu_test_traps gpu_test --test-suite=traps)

# Left out here: cases that provoke CUDA errors on purpose, and one that runs 2^32 threads.
find_program(BLOCKFIT_COMPUTE_SANITIZER compute-sanitizer HINTS ${CUDAToolkit_BIN_DIR})
if(BLOCKFIT_COMPUTE_SANITIZER)
  set(sanitize ${BLOCKFIT_COMPUTE_SANITIZER} --error-exitcode 1 --require-cuda-init no)
  blockfit_add_gpu_test(gpu_test_memcheck ${sanitize} $<TARGET_FILE:gpu_test> --test-suite-exclude=traps,provokes,long)
  blockfit_add_gpu_test(gpu_test_racecheck ${sanitize} --tool racecheck $<TARGET_FILE:gpu_test_rdc>)
endif()

blockfit_add_program(autotuned autotuned.cu)
target_link_libraries(autotuned PRIVATE blockfit::autotune Threads::Threads)
