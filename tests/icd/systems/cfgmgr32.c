/* A stand-in for Windows's Configuration Manager, which in Wine lists no device. The loader asks it too.
 *
 * Device N is the key HKLM\SOFTWARE\TestDevices\N. Its properties are the values that are named by their numbers.
 */
#define _CFGMGR32_
#include <windows.h>

#include <cfgmgr32.h>
#include <objbase.h>
#include <wchar.h>

enum { LONGEST = 512 };

static LSTATUS read_value(DEVINST device, const wchar_t *name, void *data, DWORD *size) {
    wchar_t key[LONGEST];
    swprintf(key, LONGEST, L"SOFTWARE\\TestDevices\\%lu", device);
    return RegGetValueW(HKEY_LOCAL_MACHINE, key, name, RRF_RT_ANY, NULL, data, size);
}

static DWORD number(DEVINST device, const wchar_t *name) {
    DWORD value = 0;
    read_value(device, name, &value, &(DWORD){sizeof value});
    return value;
}

static BOOL text(DEVINST device, const wchar_t *name, wchar_t value[LONGEST]) {
    value[0] = 0;
    return !read_value(device, name, value, &(DWORD){LONGEST * sizeof *value});
}

CONFIGRET WINAPI CM_Get_Device_ID_List_SizeW(PULONG length, PCWSTR filter, ULONG flags) {
    *length = 16 * LONGEST;
    return CR_SUCCESS;
}

CONFIGRET WINAPI CM_Get_Device_ID_ListW(PCWSTR filter, PWCHAR list, ULONG length, ULONG flags) {
    wchar_t instance[LONGEST], key[LONGEST];
    for (DEVINST device = 1; text(device, L"instance", instance); device++) {
        text(device, L"10", key);
        if (flags & CM_GETIDLIST_FILTER_PRESENT && number(device, L"absent")) continue;
        if (_wcsnicmp(flags & CM_GETIDLIST_FILTER_CLASS ? key : instance, filter, wcslen(filter))) continue;
        list += wcslen(wcscpy(list, instance)) + 1;
    }
    *list = 0;
    return CR_SUCCESS;
}

CONFIGRET WINAPI CM_Locate_DevNodeW(PDEVINST device, DEVINSTID_W wanted, ULONG flags) {
    wchar_t instance[LONGEST];
    for (*device = 1; text(*device, L"instance", instance); ++*device)
        if (!wcscmp(instance, wanted)) return CR_SUCCESS;
    return CR_NO_SUCH_DEVNODE;
}

CONFIGRET WINAPI CM_Get_Device_IDW(DEVINST device, PWCHAR instance, ULONG length, ULONG flags) {
    return read_value(device, L"instance", instance, &length) ? CR_NO_SUCH_DEVNODE : CR_SUCCESS;
}

CONFIGRET WINAPI CM_Get_DevNode_Status(PULONG status, PULONG problem, DEVINST device, ULONG flags) {
    *problem = number(device, L"problem");
    *status = (*problem ? DN_HAS_PROBLEM : DN_STARTED) | (number(device, L"needs_restart") ? DN_NEED_RESTART : 0);
    return CR_SUCCESS;
}

static CONFIGRET next_child(PDEVINST child, DEVINST parent, DEVINST after) {
    wchar_t instance[LONGEST];
    for (*child = after + 1; text(*child, L"instance", instance); ++*child)
        if (number(*child, L"parent") == parent) return CR_SUCCESS;
    return CR_NO_SUCH_DEVNODE;
}

CONFIGRET WINAPI CM_Get_Child(PDEVINST child, DEVINST parent, ULONG flags) { return next_child(child, parent, 0); }

CONFIGRET WINAPI CM_Get_Sibling(PDEVINST sibling, DEVINST device, ULONG flags) {
    return next_child(sibling, number(device, L"parent"), device);
}

static CONFIGRET class_of(DEVINST device, GUID *class) {
    wchar_t key[LONGEST];
    text(device, L"10", key);
    key[MAX_GUID_STRING_LEN - 1] = 0;
    return IIDFromString(key, class) ? CR_NO_SUCH_VALUE : CR_SUCCESS;
}

CONFIGRET WINAPI CM_Get_DevNode_Registry_PropertyW(DEVINST device, ULONG property, PULONG type, PVOID data,
                                                   PULONG size, ULONG flags) {
    wchar_t name[LONGEST];
    if (property == CM_DRP_CLASSGUID && *size == sizeof(GUID)) return class_of(device, data);
    swprintf(name, LONGEST, L"%lu", property);
    return read_value(device, name, data, size) ? CR_NO_SUCH_VALUE : CR_SUCCESS;
}

/* Some loaders ask for the class in this way, and for nothing else. */
CONFIGRET WINAPI CM_Get_DevNode_PropertyW(DEVINST device, const DEVPROPKEY *key, DEVPROPTYPE *type, PBYTE data,
                                          PULONG size, ULONG flags) {
    return class_of(device, (GUID *)data);
}

CONFIGRET WINAPI CM_Open_DevNode_Key(DEVINST device, REGSAM access, ULONG profile, REGDISPOSITION disposition,
                                     PHKEY opened, ULONG flags) {
    wchar_t key[LONGEST], path[2 * LONGEST];
    if (!text(device, L"10", key)) return CR_NO_SUCH_REGISTRY_KEY;
    swprintf(path, 2 * LONGEST, L"SYSTEM\\CurrentControlSet\\Control\\Class\\%ls", key);
    return RegOpenKeyExW(HKEY_LOCAL_MACHINE, path, 0, access, opened) ? CR_NO_SUCH_REGISTRY_KEY : CR_SUCCESS;
}
