set(blockfit_mode blockfit)  # the compiled part needs the CUDA runtime, and this program does not
blockfit_add_program(blockfit-tune main.cpp $<TARGET_OBJECTS:blockfit_baker>)
add_executable(blockfit::tune ALIAS blockfit-tune)
set_target_properties(blockfit-tune PROPERTIES EXPORT_NAME tune CXX_VISIBILITY_PRESET hidden)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  target_compile_options(blockfit-tune PRIVATE -O1)
endif()
