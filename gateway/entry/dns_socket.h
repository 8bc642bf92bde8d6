#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <functional>
#include <string>

#include "base/file.h"
#include "gateway/identity/name_book.h"
#include "gateway/net/event_loop.h"

namespace exeat::gateway {

// Takes DNS queries, and answers each from the address that it was sent to.
class DnsSocket : Pinned {
 public:
  struct Query {
    // For receiving it, and for answering it. The result points here, and at `data`.
    msghdr envelope(iovec& data);

    std::string bytes;
    sockaddr asker{};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(in_pktinfo))> control{};
  };

  // It is not given stray packets.
  using OnQuery = std::function<void(const Query& query, const IpAddress& source)>;

  // `socket` is IPv4.
  DnsSocket(EventLoop& loop, UniqueFd socket, OnQuery on_query);

  // With a made-up address, which it enters in `names`.
  void answer(Query query, NameBook& names) const;
  // Reads nothing for a moment.
  void rest();

 private:
  bool take_query();

  UniqueFd socket_;
  OnQuery on_query_;
  Watch watch_;
  Timer rest_;
};

}  // namespace exeat::gateway
