#pragma once

#include <blockfit/kernel.hpp>

// What the files of the layout test, each built with its own flags, give one another.
const blockfit::kernel_handle<int*>& marker_from_per_thread_file();
void launch_from_per_thread_file(int* total);

cudaError_t launch_without_exceptions(int* total, int block_size);
std::string name_without_rtti();

void launch_from_cpp(const blockfit::launch_plan<int*>& plan, int* total);
blockfit::launch_plan<int*> plan_from_cpp(const blockfit::kernel_handle<int*>& kernel);
