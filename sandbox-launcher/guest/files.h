#pragma once

#include "base/result.h"
#include "sandbox-launcher/channel/channel.h"

namespace exeat::launcher::guest {

// Answers `first` and every later request for files, until the host closes the channel.
Result<> serve_files(Channel& channel, Frame first);

}  // namespace exeat::launcher::guest
