#include "admin/outpost/ledger.h"

#include <unistd.h>

#include "base/ascii.h"
#include "base/file.h"
#include "base/random.h"
#include "base/text.h"

namespace exeat::admin {
namespace {

constexpr std::string_view kLedgerTitle = "exeat sandbox 1";
constexpr size_t kMaxLedgerBytes = 4096;

}  // namespace

Result<std::string> Ledger::path_of(const std::string& id) const {
  if (!time_in_id(id)) return fail("'{}' is not the id of a sandbox", printable(id));
  return fmt::format("{}/{}", folder_, id);
}

Result<> Ledger::add(const std::string& id, const Line& line) const {
  EXEAT_TRY(make_private_folders(folder_));
  const Secret text =
      Secret::join({kLedgerTitle, "\n", line.token.reveal(), "\n", line.supervisor, "\n"});
  return create_file(EXEAT_TRY(path_of(id)), text.reveal(), 0600);
}

Result<Ledger::Line> Ledger::find(const std::string& id) const {
  const std::string path = EXEAT_TRY(path_of(id));
  const Secret text = Secret::take(EXEAT_TRY(read_file(path, kMaxLedgerBytes)));
  std::string_view rest = text.reveal();
  if (take_until(rest, '\n') != kLedgerTitle) {
    return fail("{} is damaged, or of a later release; remove it, and revoke that sandbox", path);
  }
  Line line{Secret(take_until(rest, '\n'))};
  line.supervisor = take_until(rest, '\n');
  return line;
}

void Ledger::remove(const std::string& id) const {
  if (const Result<std::string> path = path_of(id)) unlink(path->c_str());
}

std::vector<std::string> Ledger::ids() const {
  std::vector<std::string> all;
  for (const std::string& path : paths_in(folder_)) {
    std::string name = path.substr(path.rfind('/') + 1);
    if (time_in_id(name)) all.push_back(std::move(name));
  }
  return all;
}

}  // namespace exeat::admin
