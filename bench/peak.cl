// A variant's multiply instruction with no traffic to global memory: the arithmetic limit of the device.
KERNEL peak(global PACKED* out, uint steps) {
  local Stages stages;
  for (uint i = get_local_id(0); i < sizeof(Stages) / sizeof(PACKED); i += THREADS) ((local PACKED*)&stages)[i] = i % 7;
  barrier(CLK_LOCAL_MEM_FENCE);
  PACKED sums[SUMS];
  UNROLL for (int i = 0; i < SUMS; ++i) sums[i] = i;
#pragma unroll 1
  for (uint step = 0; step < steps; ++step) {
    multiply_step(sums, &stages, step);
    mem_fence(CLK_LOCAL_MEM_FENCE);  // Or the compiler tries to keep a whole step in registers.
  }
  PACKED total = 0;
  UNROLL for (int i = 0; i < SUMS; ++i) total += sums[i];
  out[get_local_id(0)] = total;
}
