#pragma once

#include "base/result.h"

// What a process gives up, for good, before it meets anything hostile. A kernel that lacks a means
// is no failure; one that has it and refuses is.
namespace exeat::gateway {

// Before it has a second thread. It keeps its descriptors, and can make IP sockets and threads, but
// can open no file, start no program and signal no other process. As root it becomes `nobody`.
Result<> confine_traffic_process();

}  // namespace exeat::gateway
