set_source_files_properties(per_thread.cu PROPERTIES COMPILE_OPTIONS --default-stream=per-thread)
set_source_files_properties(lean.cu PROPERTIES COMPILE_OPTIONS -Xcompiler=-fno-exceptions,-fno-rtti)
# So the compiled form of the test also mixes the two modes.
set_source_files_properties(plain.cpp PROPERTIES COMPILE_OPTIONS -UBLOCKFIT_COMPILED)

function(blockfit_add_layout_tests blockfit_mode suffix)
  set(paths plugin_paths${suffix})
  add_library(${paths} INTERFACE)
  target_link_libraries(${paths} INTERFACE ${CMAKE_DL_LIBS})
  foreach(mark 2 3)
    set(plugin plugin_${mark}${suffix})
    add_library(${plugin} MODULE plugin.cu)
    blockfit_configure(${plugin})
    target_compile_definitions(${plugin} PRIVATE LIBRARY_MARK=${mark})
    set_property(TARGET ${plugin} APPEND PROPERTY CUDA_ARCHITECTURES 90)
    target_compile_definitions(${paths} INTERFACE BLOCKFIT_PLUGIN_${mark}="$<TARGET_FILE:${plugin}>")
    add_dependencies(${paths} ${plugin})
  endforeach()

  # lean.cu is first, so that its copies of inline functions are the ones that the linker keeps.
  blockfit_add_program(layouts_test${suffix} lean.cu per_thread.cu plain.cpp layouts_test.cu)
  set_target_properties(layouts_test${suffix} PROPERTIES ENABLE_EXPORTS ON)
  target_link_libraries(layouts_test${suffix} PRIVATE test_gpu_main ${paths})
  blockfit_add_gpu_test(layouts_test${suffix} layouts_test${suffix})

  set(blockfit_mode blockfit)
  blockfit_add_program(libraries_test${suffix} libraries_test.cpp)
  target_link_libraries(libraries_test${suffix} PRIVATE test_main ${paths})
  add_test(NAME libraries_test${suffix} COMMAND libraries_test${suffix})
endfunction()

blockfit_add_layout_tests(blockfit "")
blockfit_add_layout_tests(compiled _compiled)
