#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "base/file.h"
#include "cli/access.h"
#include "cli/commands.h"
#include "cli/scan_report.h"
#include "config/catalogue.h"

namespace exeat::cli {
namespace {

namespace fs = std::filesystem;

// About what the gateway gets from a fast connection at a time.
constexpr size_t kFragmentBytes = size_t{64} << 10U;

// It needs no home, unless a profile is asked for.
Result<std::shared_ptr<const config::Profile>> find_profile(const Context& context,
                                                            const std::string& name) {
  if (name.empty() && !context.config_was_named && !path_exists(context.config_file)) {
    const inspect::Catalogue* const catalogue = EXEAT_TRY(config::built_in_detectors());
    auto detectors = EXEAT_TRY(inspect::Detectors::compile(*catalogue));
    return std::make_shared<const config::Profile>(config::Profile{.detectors = detectors});
  }
  const auto snapshot = EXEAT_TRY(load_config(context));
  return snapshot->profile(name.empty() ? config::kDefaultProfile : name);
}

// The vault stays shut, so these are only the canaries that the config spells out.
inspect::SecretSet canaries_of(const config::Profile& profile) {
  std::vector<inspect::NamedSecret> named;
  for (const config::Canary& canary : profile.canaries) {
    if (canary.value) named.push_back({canary.name, canary.value.get(), true});
  }
  return inspect::SecretSet(named);
}

class FileScan {
 public:
  FileScan(const config::Profile& profile, inspect::Direction direction, ScanReport& report)
      : detectors_(*profile.detectors),
        secrets_(canaries_of(profile)),
        direction_(direction),
        report_(report) {}

  Result<> scan_argument(const std::string& path) {
    if (path == "-") return scan_stream(path, STDIN_FILENO);
    std::error_code ignored;
    return fs::is_directory(path, ignored) ? scan_folder(path) : scan_file(path);
  }

 private:
  // Links could lead out of the folder, and devices and pipes need never end.
  Result<> scan_folder(const fs::path& folder) {
    std::error_code error;
    std::vector<fs::path> paths;
    for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator();
         at.increment(error)) {
      paths.push_back(at->path());
    }
    if (error) return report_.add_unreadable(folder.native(), error.message());
    std::ranges::sort(paths);
    for (const fs::path& path : paths) {
      const fs::file_type type = fs::symlink_status(path, error).type();
      if (error) EXEAT_TRY(report_.add_unreadable(path.native(), error.message()));
      if (type == fs::file_type::directory) EXEAT_TRY(scan_folder(path));
      if (type == fs::file_type::regular) EXEAT_TRY(scan_file(path));
    }
    return {};
  }

  Result<> scan_file(const std::string& path) {
    const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    return file ? scan_stream(path, file.get()) : report_.add_unreadable(path, errno_text(errno));
  }

  Result<> scan_stream(const std::string& path, int fd) {
    inspect::Findings unread;
    inspect::Survey survey({detectors_, secrets_, unread}, direction_);
    for (bool last = false; !last;) {
      const ssize_t size = ::read(fd, buffer_.data(), buffer_.size());
      if (size < 0 && errno == EINTR) continue;
      if (size < 0) return report_.add_unreadable(path, errno_text(errno));
      last = size == 0;
      std::vector<inspect::Survey::Hit> hits;
      survey.feed(std::string_view(buffer_).substr(0, size), last, hits);
      report_.count_bytes(size);
      for (const inspect::Survey::Hit& hit : hits) EXEAT_TRY(report_.add(path, hit));
    }
    report_.count_file();
    for (const inspect::Finding& finding : unread) EXEAT_TRY(report_.add(path, finding));
    return {};
  }

  const inspect::Detectors& detectors_;
  inspect::SecretSet secrets_;
  inspect::Direction direction_;
  ScanReport& report_;
  std::string buffer_ = std::string(kFragmentBytes, '\0');
};

}  // namespace

Result<int> scan(const Context& context, const ScanOptions& options) {
  const auto profile = EXEAT_TRY(find_profile(context, options.profile));
  const bool is_answer = options.direction == name_of(inspect::Direction::kResponse);
  ScanReport report(context.json);
  FileScan files(*profile, is_answer ? inspect::Direction::kResponse : inspect::Direction::kRequest,
                 report);
  for (const std::string& path : options.paths) EXEAT_TRY(files.scan_argument(path));
  return report.finish();
}

}  // namespace exeat::cli
