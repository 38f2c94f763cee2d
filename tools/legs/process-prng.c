/* bcryptprimitives.dll, which Wine 8 lacks. Rust's library imports it, and so typer's pydantic does. */
#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *data, SIZE_T size) { return RtlGenRandom(data, size); }
