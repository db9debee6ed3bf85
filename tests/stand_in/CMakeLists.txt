# Link it in place of the CUDA runtime: machine.hpp.
add_library(stand_in STATIC
  contexts.cpp functions.cpp graphs.cpp machine.cpp registration.cpp streams.cpp)
blockfit_warn(stand_in)
target_link_libraries(stand_in PRIVATE blockfit::blockfit PUBLIC Threads::Threads)

function(blockfit_use_stand_in target)
  set_target_properties(${target} PROPERTIES CUDA_RUNTIME_LIBRARY None)
  target_link_libraries(${target} PRIVATE stand_in)
endfunction()
