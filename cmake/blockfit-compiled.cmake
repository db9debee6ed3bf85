# Targets that the user's own compiler and flags build. What they hold is hidden, so each binary that
# links one gets its own copy.
function(blockfit_add_library_of target kind header)
  set(extension cpp)
  if(NOT CMAKE_CXX_COMPILER_LOADED)
    set(extension cu)
  endif()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${target}.${extension})
  file(CONFIGURE OUTPUT ${source} CONTENT "#include <blockfit/${header}>\n")
  add_library(${target} ${kind} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${target} PUBLIC blockfit::blockfit)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endfunction()

# blockfit::compiled is blockfit::blockfit with its cold functions built once. blockfit::autotune stands
# for including <blockfit/autotune.hpp>.
function(blockfit_add_compiled_target)
  if(TARGET blockfit::compiled)
    return()
  endif()
  blockfit_add_library_of(blockfit_compiled STATIC compiled.hpp)
  add_library(blockfit::compiled ALIAS blockfit_compiled)
  target_compile_definitions(blockfit_compiled PUBLIC BLOCKFIT_COMPILED)

  # An object file on the link line: nothing refers to it strongly, so in an archive it would be dropped.
  blockfit_add_library_of(blockfit_autotune_object OBJECT autotune.hpp)
  add_library(blockfit_autotune INTERFACE)
  add_library(blockfit::autotune ALIAS blockfit_autotune)
  target_link_libraries(blockfit_autotune INTERFACE blockfit::blockfit $<TARGET_OBJECTS:blockfit_autotune_object>)
  add_dependencies(blockfit_autotune blockfit_autotune_object)
endfunction()
