"""The functions of Windows that this package calls, with their types."""

import ctypes
import sys
from ctypes import c_int, c_size_t, c_uint32, c_void_p, c_wchar_p
from functools import cache
from typing import Any

assert sys.platform == "win32"

HANDLE, POINTER, DWORD, TEXT, BOOL = c_void_p, c_void_p, c_uint32, c_wchar_p, c_int
THIS_PROCESS = -1

# By library and name: the type of the result, and then those of the parameters.
SIGNATURES: dict[str, dict[str, tuple[Any, ...]]] = {
    "kernel32": {
        "AssignProcessToJobObject": (BOOL, HANDLE, HANDLE),
        "CloseHandle": (BOOL, HANDLE),
        "CreateFileW": (ctypes.c_ssize_t, TEXT, DWORD, DWORD, POINTER, DWORD, DWORD, HANDLE),
        "CreateJobObjectW": (HANDLE, POINTER, TEXT),
        "CreateThread": (HANDLE, POINTER, c_size_t, POINTER, POINTER, DWORD, POINTER),
        "GetConsoleMode": (BOOL, HANDLE, POINTER),
        "GetModuleFileNameW": (DWORD, HANDLE, TEXT, DWORD),
        "GetModuleHandleExW": (BOOL, DWORD, POINTER, POINTER),
        "GetModuleHandleW": (HANDLE, TEXT),
        "GetStdHandle": (HANDLE, c_int),
        "GetSystemTimes": (BOOL, POINTER, POINTER, POINTER),
        "GlobalMemoryStatusEx": (BOOL, POINTER),
        "LoadLibraryExW": (HANDLE, TEXT, HANDLE, DWORD),
        "ReplaceFileW": (BOOL, TEXT, TEXT, TEXT, DWORD, POINTER, POINTER),
        "SearchPathW": (DWORD, TEXT, TEXT, TEXT, DWORD, TEXT, POINTER),
        "SetConsoleMode": (BOOL, HANDLE, DWORD),
        "SetErrorMode": (DWORD, DWORD),
        "SetInformationJobObject": (BOOL, HANDLE, c_int, POINTER, DWORD),
        "TerminateJobObject": (BOOL, HANDLE, DWORD),
        "TerminateProcess": (BOOL, HANDLE, DWORD),
        "VirtualProtect": (BOOL, POINTER, c_size_t, DWORD, POINTER),
        "WaitForSingleObject": (DWORD, HANDLE, c_int),
        "GetPackagePathByFullName": (DWORD, TEXT, POINTER, TEXT),
        "GetPackagesByPackageFamily": (DWORD, TEXT, POINTER, POINTER, POINTER, TEXT),
    },
    "ntdll": {"NtResumeProcess": (DWORD, HANDLE)},
    "advapi32": {
        "CheckTokenMembership": (BOOL, HANDLE, POINTER, POINTER),
        "CreateWellKnownSid": (BOOL, c_int, POINTER, POINTER, POINTER),
        "RegOpenKeyExA": (DWORD, HANDLE, ctypes.c_char_p, DWORD, DWORD, POINTER),
    },
    "cfgmgr32": {
        "CM_Get_Child": (DWORD, POINTER, DWORD, DWORD),
        "CM_Get_DevNode_Registry_PropertyW": (DWORD, DWORD, DWORD, POINTER, POINTER, POINTER, DWORD),
        "CM_Get_DevNode_Status": (DWORD, POINTER, POINTER, DWORD, DWORD),
        "CM_Get_Device_ID_ListW": (DWORD, TEXT, POINTER, DWORD, DWORD),
        "CM_Get_Device_ID_List_SizeW": (DWORD, POINTER, TEXT, DWORD),
        "CM_Get_Sibling": (DWORD, POINTER, DWORD, DWORD),
        "CM_Locate_DevNodeW": (DWORD, POINTER, TEXT, DWORD),
    },
}
LONGEST_PATH = 1 << 15


@cache
def function(name: str) -> Any:
    """Return a function of SIGNATURES. Raise AttributeError if this Windows lacks it."""
    library = next(library for library, names in SIGNATURES.items() if name in names)
    prototype = ctypes.WINFUNCTYPE(*SIGNATURES[library][name], use_last_error=True)
    return prototype((name, ctypes.WinDLL(library)))


def call(name: str, *arguments: object) -> Any:
    return function(name)(*arguments)


def checked(name: str, *arguments: object) -> Any:
    """Call a function that returns zero when it fails, and raise OSError if it does."""
    if not (result := call(name, *arguments)):
        raise ctypes.WinError(ctypes.get_last_error())
    return result
