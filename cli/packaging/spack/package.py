"""Spack recipe. Copy this folder into a package repository as `rankline`, then from a checkout of Rankline:

    spack dev-build rankline@0.1.0
"""

from spack.package import CMakePackage, depends_on, variant, version


class Rankline(CMakePackage):
    """Records every MPI call of a program, and explains where its time went."""

    version("0.1.0")

    variant("papi", default=True, description="Hardware counters")

    depends_on("c", type="build")
    depends_on("cmake@3.18:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("xxhash", type="build")
    depends_on("binutils+libiberty")
    depends_on("capstone@4:")
    depends_on("elfutils")
    depends_on("jansson")
    depends_on("libunwind")
    depends_on("mpi")
    depends_on("otf2@3:")
    depends_on("papi", when="+papi")
    depends_on("zstd@1.4:")

    def cmake_args(self):
        return [
            self.define("RANKLINE_MPICC", self.spec["mpi"].mpicc),
            self.define_from_variant("RANKLINE_WITH_PAPI", "papi"),
        ]
