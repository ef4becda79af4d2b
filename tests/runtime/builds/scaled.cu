__constant__ int factor = 7;

__device__ int scaled(int value) { return value * factor; }
