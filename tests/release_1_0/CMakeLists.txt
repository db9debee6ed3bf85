# Programs written against release 1.0. They are frozen: a change that breaks one breaks its users.
file(GLOB_RECURSE examples CONFIGURE_DEPENDS examples/*.cu)
if(NOT TARGET MPI::MPI_CXX)
  list(FILTER examples EXCLUDE REGEX "mpi_tuning.cu$")
endif()
add_library(release_1_0_examples OBJECT ${examples})
blockfit_configure(release_1_0_examples)
target_link_libraries(release_1_0_examples PRIVATE $<TARGET_NAME_IF_EXISTS:MPI::MPI_CXX>)

set(blockfit_mode blockfit)  # 1.0 had no other
blockfit_add_program(release_1_0_names names.cu)
set_property(TARGET release_1_0_names APPEND PROPERTY CUDA_ARCHITECTURES 90)
target_link_libraries(release_1_0_names PRIVATE Threads::Threads)
blockfit_add_gpu_test(release_1_0_names release_1_0_names)
