"""The Numba kernels. X is read once, a tile of rows at a time, and each tile goes one of two ways.

    read/  ->  train/      training
    read/  ->  score/      prediction

Only a reader knows X's dtype and layout. Every later stage sees the same tile whatever the input
was, which is why dense and sparse input give the same bits. All three are written with `simd/`.
"""
