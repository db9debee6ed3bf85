find_program(BLOCKFIT_CUOBJDUMP cuobjdump HINTS ${CUDAToolkit_BIN_DIR})
list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_include)
list(JOIN hana_flags " " hana_words)
set(environment
  PYTHONDONTWRITEBYTECODE=1
  BUILD_DIR=${PROJECT_BINARY_DIR}
  CMAKE=${CMAKE_COMMAND}
  CPACK=${CMAKE_CPACK_COMMAND}
  CXX=${CMAKE_CXX_COMPILER}
  NVCC=${CUDAToolkit_NVCC_EXECUTABLE}
  CUDA_INCLUDE=${cuda_include}
  HANA_DIR=${BLOCKFIT_HANA_DIR}
  HANA_FLAGS=${hana_words}
  CUOBJDUMP=$<$<BOOL:${BLOCKFIT_CUOBJDUMP}>:${BLOCKFIT_CUOBJDUMP}>
  AUTOTUNED=$<TARGET_FILE:autotuned>
  FAULTY=$<TARGET_FILE:faulty>
  COMPILED=$<TARGET_FILE:blockfit_compiled>
  STAND_IN=$<TARGET_FILE:stand_in>
  TWO_FILES=$<TARGET_FILE:two_files>
  TWO_LIBRARIES=$<TARGET_FILE:two_libraries>
  MPIEXEC=$<$<BOOL:${MPI_FOUND}>:${MPIEXEC_EXECUTABLE}>
  OFFLINE_TEST=$<TARGET_FILE:offline_test>)

set(scripts autotune baked_declarations cmake_tools commands formats guests linking package tree)
if(TARGET blockfit-inspect)
  list(APPEND scripts inspect gates)
  list(APPEND environment INSPECT=$<TARGET_FILE:blockfit-inspect>)
else()
  list(APPEND environment INSPECT=)
endif()

if(TARGET blockfit-bake)
  list(APPEND scripts bake bake_headers loop)
  list(APPEND environment BAKE=$<TARGET_FILE:blockfit-bake>)
else()
  list(APPEND environment BAKE=)
endif()

if(TARGET blockfit-tune)
  list(APPEND scripts tune)
  list(APPEND environment TUNE=$<TARGET_FILE:blockfit-tune>)
else()
  list(APPEND environment TUNE=)
endif()

foreach(script IN LISTS scripts)
  add_test(NAME ${script}_test COMMAND ${Python3_EXECUTABLE} -m unittest test_${script}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${script}_test PROPERTIES ENVIRONMENT "${environment}" COST 10
    SKIP_REGULAR_EXPRESSION "OK \\(skipped")
endforeach()
set_tests_properties(autotune_test PROPERTIES LABELS gpu TIMEOUT 240)
