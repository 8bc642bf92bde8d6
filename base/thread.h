#pragma once

#include <functional>
#include <stop_token>
#include <thread>

namespace exeat {

// It starts with every signal blocked, so it never takes one that is meant for another thread.
// `name` is a literal of at most 15 characters.
std::jthread start_thread(const char* name, std::function<void(const std::stop_token&)> work);

}  // namespace exeat
