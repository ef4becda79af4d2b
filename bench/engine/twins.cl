// The kernels of workloads.cu in OpenCL C.
kernel void add(global const int* a, global const int* b, global const int* c, global int* d, int n) {
  int i = get_global_id(0);
  if (i < n) d[i] = a[i] + b[i] + c[i];
}

kernel void matmul(global const float* a, global const float* b, global float* c, int n) {
  local float left[16][16], right[16][16];
  int tx = get_local_id(0), ty = get_local_id(1), col = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int t = 0; t < n; t += 16) {
    left[ty][tx] = a[row * n + t + tx];
    right[ty][tx] = b[(t + ty) * n + col];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; ++k) sum += left[ty][k] * right[k][tx];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + col] = sum;
}

kernel void dot_product(global const float* a, global const float* b, global float* partial) {
  local float part[256];
  int t = get_local_id(0), i = get_global_id(0);
  part[t] = a[i] * b[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int h = 128; h > 0; h >>= 1) {
    if (t < h) part[t] += part[t + h];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (t == 0) partial[get_group_id(0)] = part[0];
}

kernel void loop(global uint* out, uint factor, int trips) {
  uint i = get_global_id(0), x = i;
  for (int k = 0; k < trips; ++k) x = x * factor + k;
  out[i] = x;
}
