"""The parts of versus_kernel_tuner.py, beside its large kernels."""
