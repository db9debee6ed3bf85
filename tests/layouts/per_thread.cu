// Built with --default-stream per-thread.
#include "files.hpp"
#include "table.cuh"

const blockfit::kernel_handle<int*>& marker_from_per_thread_file() { return marker; }

void launch_from_per_thread_file(int* total) { marker.launch(large_work(), nullptr, total); }
