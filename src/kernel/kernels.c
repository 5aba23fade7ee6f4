#include "kernel/kernels.h"

const char *const jb_simd_names[JB_SIMD_CHOICES] = {"auto", "portable", "avx2", "avx512"};

extern const jb_kernels jb_kernels_portable, jb_kernels_avx2, jb_kernels_avx512;

const jb_kernels *jb_kernels_for(jb_simd simd) {
    bool any = simd == JB_SIMD_AUTO;
#ifdef JB_X86_VARIANTS
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
    bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    if (avx512 && (any || simd == JB_SIMD_AVX512))
        return &jb_kernels_avx512;
    if (avx2 && (any || simd == JB_SIMD_AVX2))
        return &jb_kernels_avx2;
#endif
    return any || simd == JB_SIMD_PORTABLE ? &jb_kernels_portable : NULL;
}
