"""Builds the extension. The metadata is in pyproject.toml.

SUMPARTS_CHECKED=1 turns on bounds checks, and SUMPARTS_PORTABLE=1 leaves out the x86 code.
"""

import os
from glob import glob

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# No -march=native, which crashes elsewhere, and no -ffast-math, which hides NaN.
# -fopenmp-simd allows vectorised sums and links no runtime.
GCC_FLAGS = ["-O3", "-fopenmp-simd", "-ffp-contract=fast", "-fno-math-errno", "-g0"]


class BuildWithFlags(build_ext):
    def build_extensions(self) -> None:
        for extension in self.extensions:
            msvc = self.compiler.compiler_type == "msvc"
            extension.extra_compile_args = ["/O2", "/std:c11"] if msvc else GCC_FLAGS
        super().build_extensions()


checked = bool(os.environ.get("SUMPARTS_CHECKED"))
extension = Extension(
    "sumparts._fast",
    ["sumparts/_fast.pyx"],
    include_dirs=["sumparts"],
    depends=sorted(glob("sumparts/kernels/*")),
    define_macros=[("SUMPARTS_PORTABLE", "1")] if os.environ.get("SUMPARTS_PORTABLE") else [],
)
directives = {
    "language_level": 3,
    "boundscheck": checked,
    "initializedcheck": checked,
    "wraparound": False,
    "cdivision": True,
}
setup(
    ext_modules=cythonize([extension], compiler_directives=directives, force=True),
    cmdclass={"build_ext": BuildWithFlags},
)
