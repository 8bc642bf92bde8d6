#include <openssl/err.h>

#include "base/random.h"
#include "tests/tls/fixtures.h"

namespace exeat::tls {
namespace {

using doctest::Contains;

struct Sessions : Gateway {
  End accept(std::string_view scope = "sandbox") const {
    return {.session = must(interceptor->accept(scope)), .leaf = leaf("a.test")};
  }
  End connect() const {
    return {.session = must(trusting(ca->certificates_pem())->connect(host("a.test"), nullptr))};
  }
  Stranger stranger(std::string name = "a.test") const {
    return Stranger::client(ca->certificates_pem(), std::move(name));
  }
};

TEST_CASE_FIXTURE(Sessions, "two sessions talk at any fragment size") {
  const std::string upload = random_bytes(40'000);
  const std::string download = random_bytes(16'384);
  for (const size_t fragment : {1, 2, 3, 5, 6, 64, 1460, 16'384, 16'406, 100'000}) {
    for (const size_t room : {7, 16'384, 65'536}) {
      CAPTURE(fragment);
      CAPTURE(room);
      End near = connect();
      End far = accept();
      near.fragment = far.fragment = fragment;
      near.room = far.room = fragment < 64 ? std::min<size_t>(room, 512) : room;
      converse(near, far);
      CHECK(far.certificates_asked == 1);
      CHECK(far.session->server_name() == "a.test");
      CHECK(near.session->speaks_http2());
      CHECK(far.session->speaks_http2());
      CHECK(near.session->verified_peer().has_value());
      CHECK_FALSE(far.session->verified_peer().has_value());

      CHECK(near.session->write(upload, near.wire));
      CHECK(far.session->write(download, far.wire));
      far.session->close(far.wire);
      converse(near, far);
      CHECK(far.plain == upload);
      CHECK(near.plain == download);
      CHECK(near.status == Status::kClosed);
      CHECK(far.status == Status::kNeedsInput);
    }
  }
}

TEST_CASE_FIXTURE(Sessions, "data that comes with the end of the handshake is not lost") {
  End near = connect();
  End far = accept();
  const std::string finished = near.exchange(far.exchange(near.exchange("")));
  REQUIRE(near.session->write("hello", near.wire));
  far.exchange(finished + near.exchange(""));
  CHECK(far.plain == "hello");
}

TEST_CASE_FIXTURE(Sessions, "each direction closes by itself") {
  End near = connect();
  End far = accept();
  CHECK_FALSE(near.session->write("too early", near.wire));
  CHECK_FALSE(near.session->verified_peer().has_value());
  converse(near, far);
  near.session->close(near.wire);
  CHECK_FALSE(near.session->write("too late", near.wire));
  converse(near, far);
  CHECK(far.status == Status::kClosed);
  CHECK(far.session->write("answer", far.wire));
  converse(near, far);
  CHECK(near.plain == "answer");
}

TEST_CASE_FIXTURE(Sessions, "the handshake waits for a certificate and sends nothing meanwhile") {
  End far = accept();
  const std::string hello = stranger("A.Test").exchange("");
  std::string_view input = hello;
  CHECK(far.session->handshake(input, far.wire) == Status::kNeedsCertificate);
  CHECK(far.session->handshake(input, far.wire) == Status::kNeedsCertificate);
  CHECK(far.session->server_name() == "A.Test");
  CHECK(far.wire.empty());
  far.session->present(*far.leaf);
  CHECK(far.session->handshake(input, far.wire) == Status::kNeedsInput);
  CHECK_FALSE(far.wire.empty());
}

TEST_CASE_FIXTURE(Sessions, "both versions prefer AES-128-GCM, with or without a server name") {
  for (const int version : {TLS1_2_VERSION, TLS1_3_VERSION}) {
    for (const char* name : {"a.test", ""}) {
      End far = accept();
      Stranger client = stranger(name);
      SSL_set_max_proto_version(client.ssl(), version);
      converse(client, far);
      REQUIRE(far.established);
      CHECK(far.session->server_name() == name);
      CHECK(SSL_version(client.ssl()) == version);
      CHECK(SSL_CIPHER_get_cipher_nid(SSL_get_current_cipher(client.ssl())) == NID_aes_128_gcm);
    }
  }
}

TEST_CASE_FIXTURE(Sessions, "a client gets HTTP/2 only if it offers it") {
  const auto http2_for = [this](std::string_view offer) {
    End far = accept();
    Stranger client = stranger();
    SSL_set_alpn_protos(client.ssl(), as_octets(offer), static_cast<unsigned>(offer.size()));
    converse(client, far);
    REQUIRE(far.established);
    return far.session->speaks_http2();
  };
  CHECK(http2_for("\x08http/1.1\x02h2"));
  CHECK_FALSE(http2_for("\x08http/1.1"));
  CHECK_FALSE(http2_for("\x04spdy"));
  CHECK_FALSE(http2_for(""));
}

TEST_CASE_FIXTURE(Sessions, "a HelloRetryRequest") {
  End far = accept();
  Stranger client = stranger();
  // Its first key share is for a group that we lack.
  std::string groups = "P-521:P-256";
  REQUIRE(SSL_ctrl(client.ssl(), SSL_CTRL_SET_GROUPS_LIST, 0, groups.data()) == 1);
  std::string second_hello = client.exchange(far.exchange(client.exchange("")));
  const size_t name = second_hello.find("a.test");
  REQUIRE(name != std::string::npos);

  SUBCASE("asks for no second certificate") {
    far.exchange(client.exchange(far.exchange(second_hello)));
    CHECK(far.established);
    CHECK(far.certificates_asked == 1);
  }
  SUBCASE("cannot change the name") {
    second_hello[name] = 'b';
    far.exchange(second_hello);
    CHECK(far.status == Status::kFailed);
    CHECK(far.session->failure().c_str() == Contains("server name"));
  }
}

TEST_CASE_FIXTURE(Sessions, "a client's ticket resumes only its own sandbox and name") {
  for (const int version : {TLS1_2_VERSION, TLS1_3_VERSION}) {
    CAPTURE(version);
    End first = accept("one");
    Stranger holder = stranger();
    SSL_set_max_proto_version(holder.ssl(), version);
    converse(holder, first);

    const auto resumes = [&](std::string_view scope, const char* name) {
      End far = accept(scope);
      Stranger client = stranger(name);
      const Owned<SSL_SESSION> ticket(SSL_SESSION_dup(SSL_get_session(holder.ssl())));
      SSL_set_session(client.ssl(), ticket.get());
      SSL_set_max_proto_version(client.ssl(), version);
      converse(client, far);
      CHECK(far.established);
      CHECK(far.certificates_asked == 1);
      CHECK(far.session->server_name() == name);
      return far.session->resumed();
    };
    CHECK(resumes("one", "a.test"));
    CHECK_FALSE(resumes("two", "a.test"));
    CHECK_FALSE(resumes("one", "b.test"));
  }
}

TEST_CASE_FIXTURE(Sessions, "a handshake brings one ticket") {
  End far = accept();
  Stranger client = stranger();
  int tickets = 0;
  SSL_set_app_data(client.ssl(), &tickets);
  SSL_CTX* const context = SSL_get_SSL_CTX(client.ssl());
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_CLIENT);
  SSL_CTX_sess_set_new_cb(context, [](SSL* ssl, SSL_SESSION*) {
    ++*static_cast<int*>(SSL_get_app_data(ssl));
    return 0;
  });
  converse(client, far);
  CHECK(tickets == 1);
}

TEST_CASE_FIXTURE(Sessions, "keys may be updated but not renegotiated") {
  End far = accept();
  Stranger client = stranger();
  SUBCASE("TLS 1.3") {
    converse(client, far);
    REQUIRE(SSL_key_update(client.ssl(), SSL_KEY_UPDATE_REQUESTED) == 1);
    SSL_write(client.ssl(), "ping", 4);
    converse(client, far);
    CHECK(far.session->write("pong", far.wire));
    converse(client, far);
    CHECK(far.plain + client.plain == "pingpong");
  }
  SUBCASE("TLS 1.2") {
    SSL_set_max_proto_version(client.ssl(), TLS1_2_VERSION);
    converse(client, far);
    REQUIRE(SSL_renegotiate(client.ssl()) == 1);
    converse(client, far);
    CHECK(SSL_renegotiate_pending(client.ssl()) == 1);
    CHECK(far.status == Status::kFailed);
  }
}

TEST_CASE_FIXTURE(Sessions, "a failed handshake is explained, and leaves no error behind") {
  End far = accept();
  const char* words = "";
  SUBCASE("a client with other roots") {
    Stranger client = Stranger::client(make_identity({}).pem(), "a.test");
    SUBCASE("TLS 1.3") {}
    SUBCASE("TLS 1.2") { SSL_set_max_proto_version(client.ssl(), TLS1_2_VERSION); }
    converse(client, far);
    words = "the client does not trust our CA";
  }
  SUBCASE("plain HTTP") {
    far.exchange("GET / HTTP/1.1\r\n\r\n");
    words = "something other than TLS";
  }
  SUBCASE("TLS 1.1") {
    Stranger client = stranger();
    SSL_set_security_level(client.ssl(), 0);
    SSL_set_min_proto_version(client.ssl(), TLS1_VERSION);
    SSL_set_max_proto_version(client.ssl(), TLS1_1_VERSION);
    far.exchange(client.exchange(""));
    words = "neither TLS 1.2 nor 1.3";
  }
  SUBCASE("a name with a false length") {
    std::string hello = stranger().exchange("");
    ++hello[hello.find("a.test") - 1];
    far.exchange(hello);
    words = "malformed";
  }
  CHECK(far.status == Status::kFailed);
  CHECK(far.session->failure().c_str() == Contains(words));
  CHECK(ERR_peek_error() == 0);
}

TEST_CASE_FIXTURE(Sessions, "a client that hangs up on our certificate gets a hint") {
  End far = accept();
  far.exchange(stranger().exchange(""));
  CHECK(far.session->failure().c_str() == Contains("trust our CA"));
}

TEST_CASE_FIXTURE(Sessions, "an altered record ends the session for good") {
  End near = connect();
  End far = accept();
  converse(near, far);
  near.session->write("good", near.wire);
  near.session->write("bad", near.wire);
  near.wire.bytes().back() ^= 1;
  converse(near, far);
  CHECK(far.plain == "good");
  CHECK(far.status == Status::kFailed);
  CHECK(near.status == Status::kFailed);  // The alert is no clean end.
  CHECK_FALSE(far.session->write("more", far.wire));
  CHECK(ERR_peek_error() == 0);
}

TEST_CASE_FIXTURE(Sessions, "an error that other code left on the thread harms no session") {
  End near = connect();
  End far = accept();
  converse(near, far);
  far.fragment = 3;
  near.session->write("hello", near.wire);
  near.session->close(near.wire);
  ERR_raise(ERR_LIB_EVP, ERR_R_INTERNAL_ERROR);
  far.exchange(near.wire.view());
  CHECK(far.plain == "hello");
  CHECK(far.status == Status::kClosed);
}

}  // namespace
}  // namespace exeat::tls
