#include "gateway/identity/name_book.h"

#include <fmt/format.h>

#include <utility>

#include "base/ascii.h"
#include "base/digest.h"

namespace exeat::gateway {

IpAddress made_up_address(std::string_view name) {
  const Sha256 digest = sha256(to_lower(name));
  const auto byte = [&digest](size_t at) { return static_cast<uint8_t>(digest.bytes[at]); };
  // Some programs take a last byte of 0 or 255 for a network's own address.
  return IpAddress(std::to_array<uint8_t>({198, static_cast<uint8_t>(18 + (byte(0) % 2)), byte(1),
                                           static_cast<uint8_t>(1 + (byte(2) % 254))}));
}

NameBook::Pages& NameBook::pages() {
  if (!pages_) pages_ = std::make_unique<Pages>();
  return *pages_;
}

IpAddress NameBook::enter(const Host& name) {
  const std::scoped_lock lock(mutex_);
  Pages& book = pages();
  if (const auto known = book.by_name.find(name.text()); known != book.by_name.end()) {
    return book.touch(known->second).address;
  }
  IpAddress address = made_up_address(name.text());
  for (int attempt = 1; book.by_address.contains(address); ++attempt) {
    address = made_up_address(fmt::format("{} {}", name.text(), attempt));
  }
  book.add({name, address, Kind::kPassing});
  return address;
}

bool NameBook::make_lasting(const Host& name) {
  const std::scoped_lock lock(mutex_);
  Pages& book = pages();
  const auto known = book.by_name.find(name.text());
  if (known == book.by_name.end() || known->second->kind == Kind::kLasting) return false;
  const IpAddress address = known->second->address;
  book.remove(known->second);
  book.add({name, address, Kind::kLasting});
  return !std::exchange(book.unsaved, true);
}

std::optional<Host> NameBook::name_at(const IpAddress& address) {
  const std::scoped_lock lock(mutex_);
  Pages& book = pages();
  const auto known = book.by_address.find(address);
  if (known == book.by_address.end()) return std::nullopt;
  return book.touch(known->second).name;
}

std::string NameBook::save() {
  const std::scoped_lock lock(mutex_);
  pages().unsaved = false;
  std::string saved;
  for (const Entry& entry : pages().entries_of(Kind::kLasting)) {
    saved += fmt::format("{} {}\n", entry.address.to_string(), entry.name.text());
  }
  return saved;
}

void NameBook::restore(std::string_view saved) {
  const std::scoped_lock lock(mutex_);
  while (!saved.empty()) {
    Pages& book = pages();
    const std::optional<IpAddress> address = IpAddress::parse(take_until(saved, ' '));
    const std::optional<Host> name = Host::parse(take_until(saved, '\n'));
    if (address && name && !book.by_address.contains(*address) &&
        !book.by_name.contains(name->text())) {
      book.add({*name, *address, Kind::kLasting});
    }
  }
}

const NameBook::Entry& NameBook::Pages::touch(Entries::iterator entry) {
  Entries& its_own = entries_of(entry->kind);
  its_own.splice(its_own.end(), its_own, entry);
  return *entry;
}

void NameBook::Pages::add(Entry entry) {
  Entries& its_own = entries_of(entry.kind);
  if (its_own.size() == kMaxNames) remove(its_own.begin());
  const auto added = its_own.insert(its_own.end(), std::move(entry));
  by_name[added->name.text()] = by_address[added->address] = added;
}

void NameBook::Pages::remove(Entries::iterator entry) {
  by_name.erase(entry->name.text());
  by_address.erase(entry->address);
  entries_of(entry->kind).erase(entry);
}

}  // namespace exeat::gateway
