// A variant's multiply instruction with no traffic to global memory: the arithmetic limit of the device.
KERNEL peak(global SUM* out, uint steps) {
  local Stages stages;
  for (uint i = get_local_id(0); i < sizeof(Stages) / sizeof(SUM); i += THREADS) ((local SUM*)&stages)[i] = i % 7;
  barrier(CLK_LOCAL_MEM_FENCE);
  SUM sums[SUMS + SPARE_SUMS];
  UNROLL for (int i = 0; i < SUMS + SPARE_SUMS; ++i) sums[i] = i;
#pragma unroll 1
  for (uint step = 0; step < steps; ++step) {
    multiply_step(sums, &stages, step, steps);
    mem_fence(CLK_LOCAL_MEM_FENCE);  // Or the compiler tries to keep a whole step in registers.
  }
  SUM total = 0;
  UNROLL for (int i = 0; i < SUMS; ++i) total += sums[i];
  out[get_local_id(0)] = total;
}
