// What the linker puts in place of Trail::record_allowed() and Trail::record_result().

// NOLINTBEGIN(misc-use-internal-linkage): only the linker knows their callers.
void skip_allowed() asm(
    "__wrap__ZNK5exeat7gateway5Trail14record_allowedERNS0_8RecorderERKNS0_7SandboxE");
void skip_allowed() {}

void skip_result() asm(
    "__wrap__ZNK5exeat7gateway5Trail13record_resultERNS0_8RecorderERKNS0_7SandboxENS0_"
    "6EndingEPKNS0_6DenialE");
void skip_result() {}
// NOLINTEND(misc-use-internal-linkage)
