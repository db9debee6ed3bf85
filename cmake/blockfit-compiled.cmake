# Adds blockfit::compiled: blockfit::blockfit, with its cold functions built once, by the user's own
# compiler and flags. They are hidden, so each binary that links the library gets its own copy.
function(blockfit_add_compiled_target)
  if(TARGET blockfit::compiled)
    return()
  endif()
  set(extension cpp)
  if(NOT CMAKE_CXX_COMPILER_LOADED)
    set(extension cu)
  endif()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/blockfit_compiled.${extension})
  file(CONFIGURE OUTPUT ${source} CONTENT "#include <blockfit/compiled.hpp>\n")

  add_library(blockfit_compiled STATIC EXCLUDE_FROM_ALL ${source})
  add_library(blockfit::compiled ALIAS blockfit_compiled)
  target_link_libraries(blockfit_compiled PUBLIC blockfit::blockfit)
  target_compile_definitions(blockfit_compiled PUBLIC BLOCKFIT_COMPILED)
  set_target_properties(blockfit_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON)
endfunction()
