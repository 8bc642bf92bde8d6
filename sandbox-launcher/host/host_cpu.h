#pragma once

#include <cstdint>
#include <string_view>

#include "base/result.h"

// What the host's processor can do for a guest.
namespace exeat::launcher {

constexpr const char* kKvmDevice = "/dev/kvm";

// Whether the flags in this text of /proc/cpuinfo include vmx or svm.
bool lists_virtualization(std::string_view cpuinfo);

// Fails with the reason why KVM cannot work. Success proves nothing: only a boot does.
Result<> check_kvm();

// Changes with the processor, on which a snapshot depends.
std::string cpu_model();

// The rate of the time-stamp counter, which an emulated guest shares. Takes 10 ms.
Result<uint64_t> measure_tsc_khz();

}  // namespace exeat::launcher
