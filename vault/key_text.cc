#include "vault/key_text.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/ascii.h"
#include "base/encoding.h"
#include "base/file.h"
#include "vault/cipher.h"
#include "vault/key_command.h"

namespace exeat::vault {
namespace {

Result<> check_private(const std::string& path, int file) {
  struct stat status{};
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
    return fail("the master key {} is not a regular file; check vault.key_file", path);
  }
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    return fail("the master key file {0} is open to other users (mode {1:04o}); run: chmod 600 {0}",
                path, status.st_mode & ALLPERMS);
  }
  return {};
}

}  // namespace

Result<Secret> decode_key(const Secret& text, std::string_view origin) {
  std::string_view spelled = text.reveal();
  if (spelled.starts_with("\xFF\xFE") || spelled.starts_with("\xFE\xFF")) {
    return fail("{} is in UTF-16; save it as UTF-8", origin);
  }
  spelled = trim(without_bom(spelled));
  if (spelled.empty()) return fail("{} is empty; it must hold the master key", origin);

  std::optional<std::string> bytes =
      spelled.size() == 2 * kKeyBytes ? from_hex(spelled) : from_base64(spelled);
  Secret key = bytes ? Secret::take(std::move(*bytes)) : Secret();
  if (key.size() != kKeyBytes) {
    return fail("{} is not a key; it must be 32 bytes, as 64 hex digits or in base64", origin);
  }
  return key;
}

Result<Secret> read_key_file(const std::string& path) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file && errno == ENOENT) {
    return fail("the master key file {} is missing; restore it, or correct vault.key_file", path);
  }
  if (!file) {
    return fail("cannot read the master key file {}: {}; check its owner and permissions", path,
                errno_text(errno));
  }
  EXEAT_TRY(check_private(path, file.get()));
  const std::string origin = "the master key file " + path;
  const Secret text = Secret::take(EXEAT_TRY(read_all(file.get(), origin, kMaxKeyTextBytes)));
  return decode_key(text, origin);
}

Result<> create_key_file(const std::string& path) {
  const Secret digits = Secret::take(to_hex(random_key().reveal()));
  EXEAT_TRY(make_private_folders(parent_folder(path)));
  return create_file(path, Secret::join({digits.reveal(), "\n"}).reveal(), S_IRUSR | S_IWUSR);
}

}  // namespace exeat::vault
