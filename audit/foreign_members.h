#pragma once

#include <string_view>

namespace exeat::audit {

// For a Batch::Entry that another process has written. True if its members make one line of ASCII
// and of JSON, and no reader could take one for a part of the envelope or of a signature.
bool are_fit_members(std::string_view members);

}  // namespace exeat::audit
