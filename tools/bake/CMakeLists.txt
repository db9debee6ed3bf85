set(blockfit_mode blockfit)  # the compiled part needs the CUDA runtime, and these programs do not
add_library(blockfit_baker OBJECT baker.cpp)
blockfit_configure(blockfit_baker)
blockfit_add_program(blockfit-bake main.cpp $<TARGET_OBJECTS:blockfit_baker>)
add_executable(blockfit::bake ALIAS blockfit-bake)
set_target_properties(blockfit-bake PROPERTIES EXPORT_NAME bake)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # Higher levels take longer to compile than they would ever save.
  target_compile_options(blockfit_baker PRIVATE -O1)
  target_compile_options(blockfit-bake PRIVATE -O0)
endif()
