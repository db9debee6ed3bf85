find_package(Threads REQUIRED)

# Further arguments are the example's own.
function(blockfit_add_example name)
  blockfit_add_program(${name} ${name}.cu)
  target_link_libraries(${name} PRIVATE Threads::Threads)
  blockfit_add_gpu_test(example_${name} ${name} ${ARGN})
endfunction()

foreach(name smooth reduction wavelet matrix_product radix_sort migration macro_nest launch_options)
  blockfit_add_example(${name})
endforeach()
blockfit_add_example(file_histogram ${CMAKE_CURRENT_SOURCE_DIR}/file_histogram.cu)
blockfit_add_example(tuning ${CMAKE_CURRENT_BINARY_DIR}/add_one.tuning)

# Only the baked forms are built here. transformer/loop.py builds the whole tables, which is slow.
blockfit_add_program(transformer transformer/main.cu transformer/tables.cu)
blockfit_add_gpu_test(example_transformer transformer)
blockfit_add_gpu_test(example_transformer_decode transformer --decode 1)
add_library(transformer_hand_picked OBJECT transformer/hand_picked.cu)
blockfit_configure(transformer_hand_picked)

blockfit_add_program(norm tutorial/norm.cu)
blockfit_add_gpu_test(example_norm norm check)
if(TARGET blockfit::bake)
  target_compile_definitions(norm PRIVATE BAKED)
  blockfit_bake(norm tutorial/norm.tuning)
endif()

# Without a GPU, smooth plans for several, and needs machine code for each.
set(demo_architectures ${CMAKE_CUDA_ARCHITECTURES})
if(demo_architectures MATCHES "^[0-9]")
  list(APPEND demo_architectures 75 80 86 90)
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND demo_architectures 100 120)
  endif()
  list(REMOVE_DUPLICATES demo_architectures)
  set_target_properties(smooth PROPERTIES CUDA_ARCHITECTURES "${demo_architectures}")
endif()
set_tests_properties(example_smooth PROPERTIES SKIP_REGULAR_EXPRESSION "nothing was launched")
add_test(NAME example_smooth_offline COMMAND smooth)
set_tests_properties(example_smooth_offline PROPERTIES
  ENVIRONMENT CUDA_VISIBLE_DEVICES=-1
  PASS_REGULAR_EXPRESSION "Chosen by best_fit: 256.*a100: [0-9]+ and.*nothing was launched")

if(MPI_FOUND)
  blockfit_add_program(mpi_tuning mpi_tuning.cu)
  target_link_libraries(mpi_tuning PRIVATE MPI::MPI_CXX Threads::Threads)
  blockfit_add_gpu_test(example_mpi_tuning ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4 $<TARGET_FILE:mpi_tuning>)
  set_tests_properties(example_mpi_tuning PROPERTIES ENVIRONMENT
    "OMPI_MCA_rmaps_base_oversubscribe=1;PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe;OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1")
else()
  message(STATUS "blockfit: MPI is not installed, so the mpi_tuning example is left out")
endif()

# The extension is built by pytorch/rms_norm.py. Its kernels need no PyTorch, so they compile here too.
add_library(rms_norm_kernels OBJECT pytorch/rms_norm.cu)
blockfit_configure(rms_norm_kernels)
