// A library that a host loads after the addon. From then on CreateProcessW refuses the addon's jobs, as it
// does for a packaged program: the job list is swapped for a handle without the right to assign.
#include <windows.h>

static BOOL WINAPI UpdateAttribute(LPPROC_THREAD_ATTRIBUTE_LIST list, DWORD flags, DWORD_PTR name,
                                   void* value, SIZE_T size, void* previous, SIZE_T* returned) {
  static HANDLE refusing;
  if (name == PROC_THREAD_ATTRIBUTE_JOB_LIST) {
    HANDLE self = GetCurrentProcess();
    DuplicateHandle(self, CreateJobObjectW(NULL, NULL), self, &refusing, JOB_OBJECT_QUERY, FALSE,
                    DUPLICATE_CLOSE_SOURCE);
    value = &refusing;
    DWORD written;
    WriteFile(GetStdHandle(STD_ERROR_HANDLE), "refused\n", 8, &written, NULL);
  }
  return UpdateProcThreadAttribute(list, flags, name, value, size, previous, returned);
}

static void ReplaceImport(char* module, const char* name, void* replacement) {
  const IMAGE_NT_HEADERS* headers = (IMAGE_NT_HEADERS*)(module + ((IMAGE_DOS_HEADER*)module)->e_lfanew);
  const DWORD imports = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
  for (IMAGE_IMPORT_DESCRIPTOR* library = (void*)(module + imports); library->Name; library++) {
    void** slot = (void**)(module + library->FirstThunk);
    for (ULONG_PTR* entry = (void*)(module + library->OriginalFirstThunk); *entry; entry++, slot++) {
      if (IMAGE_SNAP_BY_ORDINAL(*entry)) continue;
      if (lstrcmpA((char*)((IMAGE_IMPORT_BY_NAME*)(module + *entry))->Name, name) != 0) continue;
      DWORD before;
      VirtualProtect(slot, sizeof *slot, PAGE_READWRITE, &before);
      *slot = replacement;
    }
  }
}

// Node calls this, as for any addon.
__declspec(dllexport) void* napi_register_module_v1(void* env, void* exports) {
  ReplaceImport((char*)GetModuleHandleA("spawn-in-job.node"), "UpdateProcThreadAttribute", UpdateAttribute);
  return exports;
}
