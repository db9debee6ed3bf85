blockfit_add_program(gpu_test launch_test.cu resources_test.cu advice_test.cu options_test.cu tuner_test.cu
  residency_test.cu shapes_test.cu graph_test.cu tuned_graph_test.cu another_file.cu)
blockfit_join_sources(gpu_test another_file.cu)
function(blockfit_add_to_gpu_test name architectures)
  add_library(${name} OBJECT ${name}.cu)
  blockfit_configure(${name})
  set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES ${architectures})
  target_link_libraries(${name} PRIVATE test_settings)
  target_link_libraries(gpu_test PRIVATE ${name})
endfunction()
blockfit_add_to_gpu_test(other_architecture 87-real)
blockfit_add_to_gpu_test(old_code 80-virtual)

blockfit_add_program(gpu_test_debug resources_test.cu)
blockfit_add_program(gpu_test_rdc resources_test.cu)
target_compile_options(gpu_test_debug PRIVATE -G)
set_target_properties(gpu_test_rdc PROPERTIES CUDA_SEPARABLE_COMPILATION ON)

foreach(program gpu_test gpu_test_debug gpu_test_rdc)
  target_link_libraries(${program} PRIVATE test_gpu_main)
  blockfit_add_gpu_test(${program} ${program} --test-suite-exclude=traps,alone)
  foreach(misuse second_type second_type_in_graph undeclared_type undeclared_larger_type
      undeclared_beside_static)
    blockfit_add_gpu_test(${program}_${misuse} ${program} --test-case=${misuse})
  endforeach()
endforeach()
blockfit_add_gpu_test(gpu_test_traps gpu_test "--test-case=*no room traps*")
blockfit_add_gpu_test(gpu_test_alone gpu_test --test-suite=alone)
set_tests_properties(gpu_test_alone PROPERTIES ENVIRONMENT "CUDA_DISABLE_PTX_JIT=1;CUDA_CACHE_DISABLE=1")

# Left out here: cases that provoke CUDA errors on purpose, and one that runs 2^32 threads.
find_program(BLOCKFIT_COMPUTE_SANITIZER compute-sanitizer HINTS ${CUDAToolkit_BIN_DIR})
if(BLOCKFIT_COMPUTE_SANITIZER)
  set(sanitize ${BLOCKFIT_COMPUTE_SANITIZER} --error-exitcode 1 --require-cuda-init no)
  blockfit_add_gpu_test(gpu_test_memcheck ${sanitize} $<TARGET_FILE:gpu_test> --test-suite-exclude=traps,alone,provokes,long)
  blockfit_add_gpu_test(gpu_test_racecheck ${sanitize} --tool racecheck $<TARGET_FILE:gpu_test_rdc>
    --test-suite-exclude=traps)
endif()

blockfit_add_program(autotuned autotuned.cu)
target_link_libraries(autotuned PRIVATE blockfit::autotune Threads::Threads)

blockfit_add_program(faulty faulty.cu)
target_link_libraries(faulty PRIVATE blockfit::autotune)
