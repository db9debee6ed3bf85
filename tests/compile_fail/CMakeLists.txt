
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS misuse.cu)
file(STRINGS misuse.cu cases REGEX "^#(el)?if defined")
foreach(case IN LISTS cases)
  string(REGEX MATCH "defined\\(([A-Z_]+)\\) +// (.*)" matched "${case}")
  string(TOLOWER ${CMAKE_MATCH_1} name)
  add_test(NAME misuse_${name} COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/expect_error.py
    "${CMAKE_MATCH_2}" ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -cubin -D${CMAKE_MATCH_1}
    -I${PROJECT_SOURCE_DIR}/include ${hana_flags} -o ${name}.cubin ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cu)
endforeach()
