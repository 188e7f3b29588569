"""How the peers that use pystencils 2 are compiled: with OpenMP and its own vectoriser, at the widest vectors."""
import os

import pystencils as ps


def vector_config(**options):
    with open("/proc/cpuinfo") as file:
        features = file.read().split()
    target = ps.Target.X86_AVX512 if "avx512f" in features else ps.Target.X86_AVX if "avx" in features else ps.Target.ARM_NEON
    config = ps.CreateKernelConfig(target=target, **options)
    config.cpu.openmp.enable = True
    config.cpu.openmp.num_threads = int(os.environ["OMP_NUM_THREADS"])
    config.cpu.vectorize.enable = True
    config.cpu.vectorize.assume_inner_stride_one = True
    return config
