"""Adds the programs vrun and vrulec, which CMake builds, to the wheel that pyproject.toml describes.

CMAKE_ARGS holds further arguments for CMake. VRULE_BUILD_DIR names the build folder, so that one which is
already compiled can be used again.
"""
import os
import re
import shlex
import subprocess
import sysconfig
import tempfile
from pathlib import Path

from setuptools import Distribution, setup  # type: ignore[import]

# `pip install --target` drops what a wheel puts in lib, so the shared libraries cannot lie there.
LIBRARIES = "libexec/vrule"
NOTICES = "share/doc/vrule/third-party"


def version() -> str:
    return str(re.findall(r"project\(vrule VERSION (\S+)", Path("CMakeLists.txt").read_text("utf-8"))[0])


def install_programs(prefix: Path) -> None:
    """Builds the programs so that they need only libc, and installs them in the prefix."""
    build = os.environ.get("VRULE_BUILD_DIR", "build-wheel")
    os.environ.setdefault("CMAKE_BUILD_PARALLEL_LEVEL", str(len(os.sched_getaffinity(0))))
    try:
        subprocess.run(["cmake", "-S", ".", "-B", build, "-DVRULE_TESTS=OFF", "-DVRULE_KERNELS=OFF",
                        "-DVRULE_PORTABLE=ON", f"-DVRULE_BUNDLE_DIR={LIBRARIES}",
                        "-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON",
                        *shlex.split(os.environ.get("CMAKE_ARGS", ""))], check=True)
    except (FileNotFoundError, subprocess.CalledProcessError):
        packages = subprocess.check_output(["bash", "-c", 'source "$0" && packages_for build',
                                            "scripts/common.sh"], text=True)
        raise SystemExit("vrule cannot be built: CMake is missing, or has failed as it says above.\n"
                         "On Debian and Ubuntu, this installs the tools and libraries that the build needs:\n"
                         f"  sudo apt-get install {packages.strip()}")
    subprocess.run(["cmake", "--build", build], check=True)
    subprocess.run(["cmake", "--install", build, "--prefix", str(prefix), "--component", "vrule", "--strip"],
                   check=True)


def platform_tag(binaries: list[Path]) -> str:
    """Names the machine, and the oldest glibc that has every symbol that the binaries use."""
    headers = subprocess.check_output(["objdump", "-p", *map(str, binaries)], text=True)
    minors = [int(minor) for minor in re.findall(r"\bGLIBC_2\.(\d+)", headers)]
    system = f"manylinux_2_{max(minors)}" if minors else "linux"
    return sysconfig.get_platform().replace("linux-", f"{system}_")


# Older versions of setuptools take this command from the package `wheel`, and newer ones have their own.
class WheelWithPrograms(Distribution().get_command_class("bdist_wheel")):  # type: ignore[misc]
    def run(self) -> None:
        prefix = Path(scratch, "prefix")
        install_programs(prefix)
        binaries = [*prefix.glob("bin/*"), *prefix.glob(f"{LIBRARIES}/*")]
        notices = [path for path in prefix.glob(f"{NOTICES}/**/*") if path.is_file()]
        # Installers copy data files to the environment's prefix as they are. That puts the real programs on
        # PATH, and the libraries where the programs' RPATH expects them.
        self.distribution.data_files = [(str(path.parent.relative_to(prefix)), [os.path.relpath(path)])
                                        for path in binaries + notices]
        self.plat_name = platform_tag(binaries)
        self.plat_name_supplied = True
        super().run()


# By default setuptools works in ./build, which is CMake's, and packs files that an earlier run left there.
with tempfile.TemporaryDirectory() as scratch:
    setup(version=version(), license="MIT", cmdclass={"bdist_wheel": WheelWithPrograms},
          options={"build": {"build_base": scratch}, "egg_info": {"egg_base": scratch}})
