set(blockfit_mode blockfit)  # the compiled part needs the CUDA runtime, and this program does not
blockfit_add_program(blockfit-bake main.cpp)
add_executable(blockfit::bake ALIAS blockfit-bake)
set_target_properties(blockfit-bake PROPERTIES EXPORT_NAME bake)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # Higher levels take longer to compile than they would ever save.
  target_compile_options(blockfit-bake PRIVATE -O1)
endif()
