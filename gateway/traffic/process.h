#pragma once

#include <string_view>

namespace exeat::gateway {

// The key holder starts this program again under this name, with its end of the channel as this
// descriptor.
constexpr std::string_view kTrafficProcessName = "exeat-traffic";
constexpr int kChannelDescriptor = 3;

// All that such a process does. Gives its exit status.
int run_traffic_process();

}  // namespace exeat::gateway
