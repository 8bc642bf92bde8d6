#pragma once

#include <string>
#include <vector>

#include "base/result.h"

// What a process gives up, for good, before it meets anything hostile. A kernel that lacks a means
// is no failure; one that has it and refuses is.
namespace exeat::gateway {

// The passphrase, and whatever keys the caller had exported, have no business in a process that
// lives long. Names stay in place, since other threads may be searching them.
void wipe_environment();

// Before it has a second thread. It keeps its descriptors, and can make IP sockets and threads, but
// can open no file, start no program and signal no other process. As root it becomes `nobody`.
Result<> confine_traffic_process();

// Before it has a second thread. It can then write only in these folders and those for temporary
// files, and can start or trace no process. Root keeps its name, by which it owns the home, and
// only the capabilities to open files, bind low ports and end its child.
Result<> confine_key_holder(std::vector<std::string> folders);

}  // namespace exeat::gateway
