#pragma once

#include <string>

#include "base/file.h"
#include "base/result.h"
#include "sandbox-launcher/backends/backend.h"
#include "sandbox-launcher/host/confinement.h"

// What QEMU and Firecracker have in common.
namespace exeat::launcher {

// The files of a saved machine. It has memory of its own unless that is within its state.
constexpr const char* kSavedState = "/state";
constexpr const char* kSavedDisk = "/disk";
constexpr const char* kSavedMemory = "/memory";

// An empty file system, or a copy of the one that `from` holds.
Result<UniqueFd> make_disk(const Blueprint& blueprint, const std::string& from);

// Empty for a machine that is restored. A copy of `boot`'s modules, with the agent.
Result<UniqueFd> initramfs_for(const Image& boot, const Backend::Start& start);

// Shows /root.erofs, and for a cold boot /vmlinux and the descriptor `initramfs` as /initramfs.
Confinement confinement_of(const Backend& backend, const Image& boot, const Backend::Start& start,
                           int initramfs);

// A reboot or a panic ends the monitor. Only the gravest messages reach the console.
std::string kernel_options(const Shape& shape);

}  // namespace exeat::launcher
