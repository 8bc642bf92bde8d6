#include <openssl/err.h>

#include <cstdlib>
#include <filesystem>
#include <optional>

#include "base/file.h"
#include "tests/tls/fixtures.h"

namespace exeat::tls {
namespace {

using doctest::Contains;
using std::chrono::days;

// "trusted", or the reason why not.
doctest::String verdict(const OriginTrust& trust, const Identity& shown,
                        std::string_view name = "a.test") {
  Stranger origin = Stranger::server(*Stranger::server_context(shown));
  End end{.session = must(trust.connect(host(name), nullptr))};
  converse(end, origin);
  CHECK(ERR_peek_error() == 0);
  if (const std::optional<VerifiedPeer> peer = end.session->verified_peer()) {
    CHECK(peer->host() == host(name));
    return "trusted";
  }
  CHECK(end.status == Status::kUntrusted);
  CHECK_FALSE(end.session->write("a secret", end.wire));
  return end.session->failure().c_str();
}

struct Fixture {
  Identity root = make_identity({});
  std::shared_ptr<const OriginTrust> trust = trusting(root.pem());

  doctest::String judge(const Recipe& recipe, std::string_view name = "a.test") const {
    return verdict(*trust, make_identity(recipe, &root), name);
  }
};

TEST_CASE_FIXTURE(Fixture, "an origin's certificate must name its host") {
  const Contains misnamed("is for another name");
  CHECK(judge(server_recipe("DNS:b.test,DNS:a.test")) == "trusted");
  CHECK(judge(server_recipe("DNS:b.test")) == misnamed);
  CHECK(judge(server_recipe("DNS:*.a.test"), "api.a.test") == "trusted");
  CHECK(judge(server_recipe("DNS:*.a.test"), "a.test") == misnamed);
  CHECK(judge(server_recipe("DNS:*.a.test"), "x.api.a.test") == misnamed);
  CHECK(judge(server_recipe("DNS:ap*.a.test"), "api.a.test") == misnamed);
  CHECK(judge({.common_name = "a.test", .extensions = {}}) == misnamed);
  CHECK(judge(server_recipe("IP:192.0.2.1"), "192.0.2.1") == "trusted");
  CHECK(judge(server_recipe("IP:2001:db8::1"), "[2001:db8::1]") == "trusted");
  CHECK(judge(server_recipe("DNS:192.0.2.1"), "192.0.2.1") == misnamed);
  CHECK_FALSE(trust->connect(Host(), nullptr).ok());
}

TEST_CASE_FIXTURE(Fixture, "each other fault of an origin's certificate is named") {
  Recipe recipe = server_recipe("DNS:a.test");
  SUBCASE("expired") {
    recipe.ends = days(-1);
    CHECK(judge(recipe) == Contains("the certificate of a.test has expired"));
  }
  SUBCASE("from the future") {
    recipe.starts = days(1);
    CHECK(judge(recipe) == Contains("not valid yet"));
  }
  SUBCASE("weak") {
    recipe.key = "RSA1024";
    CHECK(judge(recipe) == Contains("weak key"));
  }
  SUBCASE("for clients") {
    recipe.extensions.emplace_back("extendedKeyUsage=clientAuth");
    CHECK(judge(recipe) == Contains("purpose"));
  }
  SUBCASE("self-signed") {
    const Identity shown = make_identity(recipe);
    CHECK(verdict(*trust, shown) == Contains("is self-signed"));
    CHECK(verdict(*trusting(shown.pem()), shown) == "trusted");
  }
  SUBCASE("from an unknown CA") {
    const Identity other = make_identity({.common_name = "Other"}, &root);
    const Identity shown = make_identity(recipe, &other);
    CHECK(verdict(*trust, shown) == Contains("unknown CA"));
    CHECK(verdict(*trusting(other.pem()), shown) == "trusted");
  }
}

TEST_CASE_FIXTURE(Fixture, "our own CA vouches for no origin") {
  const Identity own = make_identity({.common_name = "Own"}, &root);
  const Identity below = make_identity({.common_name = "Below"}, &own);
  const Recipe recipe = server_recipe("DNS:a.test");
  const Contains ours("exeat's own CA");

  const auto wide = must(OriginTrust::create({{root.pem(), own.pem()}, {own.pem() + root.pem()}}));
  CHECK(verdict(*wide, make_identity(recipe, &own)) == ours);
  CHECK(verdict(*wide, make_identity(recipe, &root)) == "trusted");
  CHECK(verdict(*must(OriginTrust::create({{}, {own.pem()}})), make_identity(recipe, &own)) ==
        ours);
  const auto rotated = must(OriginTrust::create({{root.pem()}, {own.pem(), root.pem()}}));
  CHECK(verdict(*rotated, make_identity(recipe, &root)) == ours);

  const Owned<SSL_CTX> context = Stranger::server_context(make_identity(recipe, &below));
  SSL_CTX_add1_chain_cert(context.get(), below.certificate.get());
  Stranger origin = Stranger::server(*context);
  End end{.session = must(wide->connect(host("a.test"), nullptr))};
  converse(end, origin);
  CHECK(end.session->failure().c_str() == ours);
}

TEST_CASE_FIXTURE(Fixture, "a name is sent to the origin, and an address is not") {
  const auto context =
      Stranger::server_context(make_identity(server_recipe("DNS:a.test,IP:192.0.2.1"), &root));
  const auto name_sent = [&](std::string_view name) -> std::string {
    Stranger origin = Stranger::server(*context);
    End end{.session = must(trust->connect(host(name), nullptr))};
    converse(end, origin);
    CHECK(end.established);
    CHECK_FALSE(end.session->speaks_http2());
    const char* const sent = SSL_get_servername(origin.ssl(), TLSEXT_NAMETYPE_host_name);
    return sent != nullptr ? sent : "none";
  };
  CHECK(name_sent("A.test.") == "a.test");
  CHECK(name_sent("192.0.2.1") == "none");
}

TEST_CASE_FIXTURE(Fixture, "an origin's ticket resumes only the same host under the same roots") {
  for (const int version : {TLS1_2_VERSION, TLS1_3_VERSION}) {
    CAPTURE(version);
    const auto context =
        Stranger::server_context(make_identity(server_recipe("DNS:a.test"), &root));
    SSL_CTX_set_max_proto_version(context.get(), version);
    const auto resumption = std::make_shared<Resumption>();
    // No connection here ends with close_notify.
    const auto visit = [&](const OriginTrust& roots, std::string_view name) -> std::string {
      Stranger origin = Stranger::server(*context);
      End end{.session = must(roots.connect(host(name), resumption))};
      converse(end, origin);
      if (!end.session->verified_peer()) return "refused";
      return end.session->resumed() ? "resumed" : "full";
    };
    CHECK(visit(*trust, "a.test") == "full");
    CHECK(visit(*trust, "a.test") == "resumed");
    CHECK(visit(*trust, "a.test") == "resumed");
    CHECK(visit(*trust, "b.test") == "refused");
    CHECK(visit(*trust, "a.test") == "full");
    CHECK(visit(*trusting(make_identity({.common_name = "Other"}).pem()), "a.test") == "refused");
  }
}

// Points SSL_CERT_FILE and SSL_CERT_DIR into an empty folder.
class SystemRoots : Pinned {
 public:
  // NOLINTBEGIN(concurrency-mt-unsafe): these tests have one thread.
  SystemRoots() {
    REQUIRE(mkdtemp(folder_.data()) != nullptr);
    setenv("SSL_CERT_FILE", (folder_ + "/bundle.pem").c_str(), 1);
    setenv("SSL_CERT_DIR", (folder_ + "/absent:" + folder_).c_str(), 1);
  }
  ~SystemRoots() {
    unsetenv("SSL_CERT_FILE");
    unsetenv("SSL_CERT_DIR");
    std::filesystem::remove_all(folder_);
  }
  // NOLINTEND(concurrency-mt-unsafe)

  void write_bundle(std::string_view pem) const {
    must(create_file(folder_ + "/bundle.pem", pem, 0600));
  }
  void add_hashed(const Identity& root) const {
    const unsigned long hash = X509_subject_name_hash(root.certificate.get());
    must(create_file(fmt::format("{}/{:08x}.0", folder_, hash), root.pem(), 0600));
  }

 private:
  std::string folder_ = std::filesystem::temp_directory_path() / "exeat-roots-XXXXXX";
};

TEST_CASE_FIXTURE(SystemRoots, "the system's roots are those of its bundle and hashed folders") {
  CHECK(system_roots_pem().empty());
  const Identity bundled = make_identity({.common_name = "Bundled"});
  const Identity hashed = make_identity({.common_name = "Hashed"});
  const Identity own = make_identity({.common_name = "Own"});
  write_bundle(bundled.pem() + std::string(bundled.key_pem().reveal()) + own.pem());
  add_hashed(hashed);
  add_hashed(own);
  CHECK(system_roots_pem().size() == (bundled.pem() + own.pem() + hashed.pem()).size());
  CHECK(system_roots_pem().find("PRIVATE") == std::string::npos);

  const auto trust = must(OriginTrust::create({{}, {own.pem()}, system_roots()}));
  const Recipe recipe = server_recipe("DNS:a.test");
  CHECK(verdict(*trust, make_identity(recipe, &hashed)) == "trusted");
  CHECK(verdict(*trust, make_identity(recipe, &own)) == Contains("own CA"));
  SUBCASE("the first chain to need the bundle passes") {
    CHECK(verdict(*trust, make_identity(recipe, &bundled)) == "trusted");
  }
  SUBCASE("and is held to its name") {
    CHECK(verdict(*trust, make_identity(recipe, &bundled), "b.test") == Contains("another name"));
  }
}

}  // namespace
}  // namespace exeat::tls
