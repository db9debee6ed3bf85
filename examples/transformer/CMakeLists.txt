# A user's project, which builds the program in four ways against an installed blockfit, and once
# more for tuning. loop.py drives it.
cmake_minimum_required(VERSION 3.22)
project(transformer LANGUAGES CXX CUDA)
find_package(blockfit REQUIRED)

add_executable(hand_picked main.cu hand_picked.cu)
target_compile_features(hand_picked PRIVATE cuda_std_17)

add_executable(best_fit main.cu tables.cu)
target_compile_definitions(best_fit PRIVATE BLOCKFIT_IGNORE_BAKED)
target_link_libraries(best_fit PRIVATE blockfit::blockfit)

add_executable(tuned main.cu tables.cu)
target_compile_definitions(tuned PRIVATE BLOCKFIT_IGNORE_BAKED)
target_link_libraries(tuned PRIVATE blockfit::blockfit blockfit::autotune)

# What blockfit-tune builds and runs.
add_executable(searched main.cu tables.cu)
target_link_libraries(searched PRIVATE blockfit::compiled blockfit::autotune)

add_executable(baked main.cu tables.cu)
target_link_libraries(baked PRIVATE blockfit::blockfit)
