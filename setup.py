"""Builds the extension. The metadata is in pyproject.toml.

SUMPARTS_CHECKED=1 turns on bounds checks, and SUMPARTS_PORTABLE=1 leaves out the intrinsics.
"""

import os
from copy import copy
from glob import glob

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# No -march=native, which crashes elsewhere, and no -ffast-math, which hides NaN.
# -fopenmp-simd allows vectorised sums and links no runtime.
GCC_FLAGS = [
    *("-O3", "-fopenmp-simd", "-ffp-contract=fast", "-fno-math-errno"),
    *("-fvisibility=hidden", "-Wno-unused-function", "-g0"),
]
# /GL- keeps the linker from mixing the code of different instruction sets.
MSVC_FLAGS = ["/O2", "/std:c11", "/GL-"]
CHECKED = bool(os.environ.get("SUMPARTS_CHECKED"))
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
}


class BuildWithFlags(build_ext):
    def build_extension(self, ext: Extension) -> None:
        ext = copy(ext)
        # Not at the top of this file, which pip runs three times for one build.
        ext.sources = cythonize([ext], compiler_directives=DIRECTIVES, force=True)[0].sources
        ext.extra_compile_args = GCC_FLAGS
        if self.compiler.compiler_type == "msvc":
            # It chooses instructions for a whole file, where the others do so for each function.
            ext.extra_compile_args = MSVC_FLAGS
            avx2 = [source for source in ext.sources if source.endswith("avx2.c")]
            ext.sources = [source for source in ext.sources if source not in avx2]
            ext.extra_objects = self.compiler.compile(
                avx2, self.build_temp, ext.define_macros, extra_postargs=[*MSVC_FLAGS, "/arch:AVX2"]
            )
        super().build_extension(ext)


extension = Extension(
    "sumparts._fast",
    ["sumparts/_fast.pyx", *sorted(glob("sumparts/kernels/*.c"))],
    include_dirs=["sumparts"],
    depends=sorted(glob("sumparts/kernels/*")),
    define_macros=[("SUMPARTS_PORTABLE", "1")] if os.environ.get("SUMPARTS_PORTABLE") else [],
)
setup(ext_modules=[extension], cmdclass={"build_ext": BuildWithFlags})
