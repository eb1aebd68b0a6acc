"""Commands in job objects. Git Bash's processes lose their Windows parents, so no tree of them can be walked."""

import ctypes
import subprocess
import sys
from collections.abc import Sequence
from ctypes import c_int64, c_size_t, c_uint32, c_uint64, c_void_p

from sidecar.core.system.interface import Commands

assert sys.platform == "win32"

_CREATE_SUSPENDED = 0x4
_PROCESS_RIGHTS = 0x1 | 0x100 | 0x800  # TERMINATE, SET_QUOTA and SUSPEND_RESUME
_EXTENDED_LIMITS, _KILL_ON_JOB_CLOSE = 9, 0x2000
_KILLED = 137  # As bash reports SIGKILL.

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = c_void_p


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION."""

    _fields_ = (
        ("times", c_int64 * 2),
        ("flags", c_uint32),
        ("working_set", c_size_t * 2),
        ("process_count", c_uint32),
        ("affinity", c_size_t),
        ("classes", c_uint32 * 2),
        ("io", c_uint64 * 6),
        ("memory", c_size_t * 4),
    )


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


class Jobs(Commands):
    """One for each command. Its processes die when our handle to it closes, as it does however we end."""

    def __init__(self) -> None:
        self._jobs: dict[subprocess.Popen[bytes], c_void_p] = {}

    def start(self, words: Sequence[str]) -> subprocess.Popen[bytes]:
        job, limits = c_void_p(_checked(_kernel.CreateJobObjectW(None, None))), _Limits(flags=_KILL_ON_JOB_CLOSE)
        _checked(_kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits)))
        # Suspended, so that it starts nothing before it is in the job.
        process = self._piped(words, creationflags=subprocess.CREATE_NO_WINDOW | _CREATE_SUSPENDED)
        try:
            handle = c_void_p(_checked(_kernel.OpenProcess(_PROCESS_RIGHTS, False, process.pid)))
            _checked(_kernel.AssignProcessToJobObject(job, handle))
        except OSError:
            process.kill()
            raise
        ctypes.windll.ntdll.NtResumeProcess(handle)  # Popen keeps no handle to the thread, for ResumeThread.
        _kernel.CloseHandle(handle)
        self._jobs[process] = job
        return process

    def wait(self, process: subprocess.Popen[bytes]) -> int:
        return process.wait()

    def kill(self, process: subprocess.Popen[bytes]) -> None:
        _kernel.TerminateJobObject(self._jobs[process], _KILLED)

    def kill_all(self) -> None:
        for process in self._jobs:
            self.kill(process)
