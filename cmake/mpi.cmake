# FindMPI ends the configuration where the compiler wrapper is installed without the headers.
execute_process(COMMAND mpicxx -E -x c++ -include mpi.h /dev/null
  RESULT_VARIABLE no_mpi_headers OUTPUT_QUIET ERROR_QUIET)
if(NOT no_mpi_headers OR MPI_CXX_COMPILER)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
