#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/secret.h"
#include "gateway/http/http1_parser.h"
#include "gateway/net/transport.h"
#include "gateway/origin/dialer.h"
#include "gateway/relay/way_to_central.h"

namespace exeat::gateway {

// One connection of a guest, carried to a central gateway by CONNECT. It looks at none of the
// guest's bytes: all judging is done there.
class Splice final : public Retirable {
 public:
  // Called once, from the loop. `trouble` is empty unless the gateways were not reached.
  using Done = std::function<void(Splice& splice, const std::string& trouble)>;

  Splice(std::shared_ptr<const WayToCentral> way, UniqueFd guest, const Authority& destination,
         const Secret& token, Done done);

  void abort();

 private:
  struct Side final : Transport::Owner {
    explicit Side(Splice& whole) : splice(whole) {}

    void on_bytes(std::string_view bytes) override { splice.carry(*this, bytes); }
    void on_eof() override { splice.end_input(*this); }
    void on_flush() override {}
    void on_drained() override { splice.resume(*this); }
    void on_secured() override { splice.ask(); }
    void on_closed(const Transport::Closure& closure) override { splice.close(*this, closure); }

    Splice& splice;
    std::optional<Transport> transport;
    bool has_ended = false;
    bool is_closed = false;
  };

  Side& other_than(const Side& side) { return &side == &guest_ ? central_ : guest_; }
  void on_dialled(Result<UniqueFd, Denial> socket);
  void ask();
  void read_answer(std::string_view& bytes);
  void carry(Side& from, std::string_view bytes);
  void resume(Side& drained);
  void end_input(Side& from);
  void close(Side& side, const Transport::Closure& closure);
  void give_up(std::string trouble);

  std::shared_ptr<const WayToCentral> way_;
  Route route_;
  Secret request_;
  Done done_;
  Side guest_{*this};
  Side central_{*this};
  std::unique_ptr<Dialer> dialer_;
  // Null once the gateway has agreed.
  std::unique_ptr<Http1Parser> answer_;
  Timer deadline_;
  std::string trouble_;
};

}  // namespace exeat::gateway
