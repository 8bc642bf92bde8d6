#include <doctest/doctest.h>

#include <filesystem>
#include <future>

#include "audit/members.h"
#include "base/encoding.h"
#include "tests/audit/fixture.h"

namespace exeat::audit {
namespace {

using namespace testing;

TEST_CASE("Ed25519 agrees with test 2 of RFC 8032") {
  const auto signer = must(make_signer(Secret(
      from_hex("4ccd089b28ff96da9db6c346ec114e0f5b8a319f35aba624da8cf6ed4fb8a6fb").value())));
  CHECK(to_hex(signer->public_key()) ==
        "3d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c");
  const std::string signature = must(signer->sign("r"));
  CHECK(to_hex(signature).starts_with("92a009a9f0d4cab8720e820b5f642540"));
  CHECK(is_signed_by(signer->public_key(), "r", signature));
  CHECK_FALSE(is_signed_by(signer->public_key(), "s", signature));
  CHECK_FALSE(is_signed_by("", "r", signature));
  CHECK_FALSE(is_signed_by(signer->public_key(), "r", ""));
  CHECK(must(public_keys_in(must(public_key_pem(signer->public_key())))) ==
        Lines{signer->public_key()});
}

TEST_CASE_FIXTURE(SignedLogFolder, "no bit of a closed log or its head can change unseen") {
  write(notes(1));
  for (const std::string& path : {segment(1), head_path(folder)}) {
    const std::string whole = contents(path);
    for (size_t i = 0; i + 1 < whole.size(); ++i) {
      std::string changed = whole;
      changed[i] = static_cast<char>(changed[i] ^ (1U << (i % 7)));
      overwrite(path, changed);
      CAPTURE(changed);
      CHECK(judged(folder).fault.has_value());
    }
    overwrite(path, whole);
  }
  CHECK(judged(folder).is_closed);
}

TEST_CASE_FIXTURE(SignedLogFolder, "opening a log and writing nothing changes nothing") {
  write(notes(1));
  const auto before = scratch.snapshot();
  open();
  CHECK(scratch.snapshot() == before);
}

TEST_CASE_FIXTURE(SignedLogFolder,
                  "a log from before signatures goes on, and is signed as it is found") {
  const auto key = std::exchange(signer, nullptr);
  write(notes(3), 1);
  write(notes(2));
  const std::string before = contents(segment(4));
  CHECK(sound().keys.empty());

  signer = key;
  CHECK(judged(folder).fault.value().kind == Fault::Kind::kUnsigned);
  check_error(Log::open(folder, {signer}), "has no signatures");
  key_is_new = true;
  open();
  const Verdict verdict = judged(folder);
  REQUIRE(!verdict.fault);
  CHECK(contents(segment(4)).starts_with(before));
  REQUIRE(verdict.restarts.size() == 1);
  CHECK(verdict.restarts[0].cause == Restart::Cause::kSigningBegan);
  CHECK(verdict.restarts[0].unsigned_records == 5);
  CHECK(verdict.signed_seq == verdict.last.seq);
}

TEST_CASE_FIXTURE(SignedLogFolder, "a log that two keys have signed needs both") {
  write(notes(1));
  const auto first = std::exchange(signer, signer_of('b'));
  write(notes(1));
  CHECK(judged(folder).fault.value().seq == 1);
  CHECK(must(verify(folder, {{first->public_key()}})).fault.value().seq == 4);
  CHECK(!must(verify(folder, {{first->public_key(), signer->public_key()}})).fault);
}

TEST_CASE_FIXTURE(SignedLogFolder, "an expiry counts only under its own signature") {
  write(notes(1), 1);
  Batch claim;
  claim.add("log").text("action", "expired").number("last_seq", 3);
  std::filesystem::remove(segment(1));
  CHECK(judged(folder).fault.value().kind == Fault::Kind::kMissingSegment);

  SUBCASE("signed") {
    must(open()->append_signed(claim));
    CHECK(!judged(folder).fault);
  }
  SUBCASE("slipped in before a later checkpoint") {
    write(claim);
    CHECK(judged(folder).fault.value().kind == Fault::Kind::kBadSignature);
  }
}

TEST_CASE_FIXTURE(SignedLogFolder, "whoever waits for the disk hears once the records are there") {
  const auto log = open();
  must(log->append_without_waiting(notes(2)));
  std::promise<uint64_t> synced;
  log->when_synced([&](bool ok) { synced.set_value(ok ? log->synced_seq() : 0); });
  CHECK(synced.get_future().get() >= 3);

  log->configure({.syncs_always = true});
  must(log->append(notes(1)));
  CHECK(log->synced_seq() >= 4);
}

TEST_CASE("no text passes for a member") {
  Batch batch;
  const std::string hostile = R"(","host":"evil\)";
  batch.add("request")
      .text("path", hostile)
      .text_or_null("user", "")
      .text("host", "é")
      .number("port", 443);
  const std::string line = fmt::format("{{\"v\":1{}}}", batch[0].members);
  CHECK(from_stored(stored_at(line, "path")) == hostile);
  CHECK(stored_at(line, "host") == as_stored("é"));
  CHECK(stored_at(line, "user").empty());
  CHECK(stored_at(line, "absent").empty());
  CHECK(number_at(line, "port") == 443);
}

}  // namespace
}  // namespace exeat::audit
