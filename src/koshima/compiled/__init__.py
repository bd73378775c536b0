"""What compiled kernels are written with: decorators, packed records and SIMD values."""
