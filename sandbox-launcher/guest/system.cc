#include "sandbox-launcher/guest/system.h"

#include <fcntl.h>
#include <linux/random.h>
#include <net/if.h>
#include <net/route.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
#include <cstdlib>
#include <filesystem>

#include "base/ascii.h"
#include "base/clock.h"
#include "sandbox-launcher/channel/layout.h"

namespace exeat::launcher::guest {
namespace {

Result<> start_interface(int control, std::string_view name, const char* ip, const char* netmask) {
  ifreq request{};
  name.copy(request.ifr_name, IFNAMSIZ - 1);
  const std::string action = fmt::format("start {}", name);
  request.ifr_addr = socket_address(ip);
  EXEAT_TRY(checked(ioctl(control, SIOCSIFADDR, &request), action));
  request.ifr_netmask = socket_address(netmask);
  EXEAT_TRY(checked(ioctl(control, SIOCSIFNETMASK, &request), action));
  request.ifr_flags = IFF_UP;
  EXEAT_TRY(checked(ioctl(control, SIOCSIFFLAGS, &request), action));
  return {};
}

Result<> set_clock(WallTime time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  const timespec now{.tv_sec = seconds.time_since_epoch().count(),
                     .tv_nsec = std::chrono::nanoseconds(time - seconds).count()};
  EXEAT_TRY(checked(clock_settime(CLOCK_REALTIME, &now), "set the clock"));
  return {};
}

Result<> seed_generator(std::string_view entropy) {
  const std::string action = "seed the random number generator";
  const UniqueFd device(EXEAT_TRY(checked(open("/dev/urandom", O_WRONLY | O_CLOEXEC), action)));
  EXEAT_TRY(write_all(device.get(), entropy, "/dev/urandom"));
  const int bits = static_cast<int>(entropy.size() * CHAR_BIT);
  EXEAT_TRY(checked(ioctl(device.get(), RNDADDTOENTCNT, &bits), action));
  EXEAT_TRY(checked(ioctl(device.get(), RNDRESEEDCRNG), action));
  return {};
}

std::string_view variable(const char* name) {
  const char* const value = secure_getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

Result<Setup> Setup::from_environment() {
  constexpr auto kNames = std::to_array<std::string_view>({"vm", "gvisor", "process"});
  const auto* const name = std::ranges::find(kNames, variable("exeat_isolation"));
  if (name == kNames.end()) return fail("it was started without exeat_isolation");
  const auto number = [](const char* key) { return parse_decimal(variable(key)).value_or(0); };
  return Setup{.isolation = static_cast<Isolation>(name - kNames.begin()),
               .shape = {.memory = number("exeat_memory"),
                         .disk = number("exeat_disk"),
                         .processes = number("exeat_processes")}};
}

Result<> make_folders(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) return fail("cannot make {}: {}", path, error.message());
  return {};
}

Result<UniqueFd> create(const std::string& path, bool append) {
  const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | (append ? O_APPEND : O_EXCL);
  UniqueFd file(open(path.c_str(), flags, 0644));
  if (file) return file;
  if (errno == EEXIST) unlink(path.c_str());
  EXEAT_TRY(make_folders(parent_folder(path)));
  return UniqueFd(EXEAT_TRY(checked(open(path.c_str(), flags, 0644), "write " + path)));
}

Result<> write_file(const Settings::File& file) {
  const UniqueFd created = EXEAT_TRY(create(file.path, file.is_appended));
  return write_all(created.get(), file.bytes, file.path);
}

Result<> write_setting(const std::string& path, std::string_view value) {
  const UniqueFd file(EXEAT_TRY(checked(open(path.c_str(), O_WRONLY | O_CLOEXEC), "open " + path)));
  return write_all(file.get(), value, path);
}

Result<> start_network() {
  const UniqueFd control(EXEAT_TRY(checked(socket(AF_INET, SOCK_DGRAM, 0), "open a socket")));
  EXEAT_TRY(start_interface(control.get(), "lo", "127.0.0.1", "255.0.0.0"));
  EXEAT_TRY(start_interface(control.get(), "eth0", kGuestAddress, kNetmask));
  rtentry route{.rt_dst = socket_address("0.0.0.0"),
                .rt_gateway = socket_address(kHostAddress),
                .rt_genmask = socket_address("0.0.0.0"),
                .rt_flags = RTF_UP | RTF_GATEWAY};
  EXEAT_TRY(checked(ioctl(control.get(), SIOCADDRT, &route), "add the default route"));
  return {};
}

Result<> apply(const Settings& settings) {
  if (settings.clock) EXEAT_TRY(set_clock(*settings.clock));
  if (!settings.entropy.empty()) EXEAT_TRY(seed_generator(settings.entropy));
  const std::string& name = settings.hostname;
  if (!name.empty()) EXEAT_TRY(checked(sethostname(name.data(), name.size()), "set the host name"));
  for (const Settings::File& file : settings.files) EXEAT_TRY(write_file(file));
  return {};
}

}  // namespace exeat::launcher::guest
