"""Says why SemFace cannot be installed here, before anything large is downloaded. Old Pythons can run it."""

import platform
import sys

PYTHONS = (3, 11), (3, 14)
OLDEST_MACOS, OLDEST_GLIBC = (14,), (2, 28)


def _numbers(version: str) -> "tuple[int, ...]":
    return tuple(int(part) for part in version.split(".") if part.isdigit())


def obstacle(python: "tuple[int, int]", system: str, machine: str, version: str) -> str:
    """`version` is macOS's, or glibc's on Linux. The limits are those of the model libraries' builds."""
    if not PYTHONS[0] <= python <= PYTHONS[1]:
        return f"SemFace needs Python 3.11 to 3.14, not {python[0]}.{python[1]}. Set PYTHON to another."
    if system == "Darwin":
        if machine != "arm64":
            return "On a Mac, SemFace needs Apple silicon and a Python built for it."
        return "SemFace needs macOS 14 or later." if _numbers(version) < OLDEST_MACOS else ""
    if system != "Linux" or machine not in ("x86_64", "aarch64"):
        return "SemFace needs macOS, or Linux on x86-64 or ARM64. On Windows, use WSL."
    return "SemFace needs a Linux with glibc 2.28 or later." if _numbers(version) < OLDEST_GLIBC else ""


if __name__ == "__main__":
    release = platform.mac_ver()[0] or platform.libc_ver()[1]
    sys.exit(obstacle(sys.version_info[:2], platform.system(), platform.machine(), release) or None)
