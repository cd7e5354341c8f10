"""A stand-in for NVIDIA's driver, under the real bindings. It translates each kernel's PTX to C, and runs that."""

import ctypes
import shlex
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def build(folder):
    """Compile the driver into the folder, where it also puts its kernels. Returns its path."""
    library = Path(folder, "libcuda.so.1")
    translator = shlex.join([sys.executable, str(HERE / "ptx_to_c.py")])
    settings = [f'-DTRANSLATOR="{translator}"', f'-DFOLDER="{folder}"']
    command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{library.name}", *settings, HERE / "driver.c", "-o", library]
    subprocess.run([*command, "-ldl"], check=True)
    return library


def install(folder):
    """Load the driver into this process for good. The bindings then find it by its name."""
    return ctypes.CDLL(str(build(folder)))
