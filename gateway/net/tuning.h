#pragma once

namespace exeat::gateway {

// For a process that will hold many connections. Before it starts any thread.
void tune_process();

}  // namespace exeat::gateway
