"""What kernels are written with: raw pointers, explicit vectors, and our own log and exp."""
