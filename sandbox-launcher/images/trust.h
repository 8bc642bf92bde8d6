#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/home.h"
#include "base/result.h"
#include "sandbox-launcher/channel/protocol.h"
#include "sandbox-launcher/images/image.h"

namespace exeat::launcher {

// The files that make a guest of `image` trust `authorities`, which are in PEM: for the system, for
// each Java that it has, and for NSS if this machine has certutil.
Result<std::vector<Settings::File>> trust_files(const Home& home, const Image& image,
                                                const std::string& authorities);

// A keystore in the format JKS, with the password that Java's own has.
std::string java_keystore(std::string_view certificates);

}  // namespace exeat::launcher
