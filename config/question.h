#pragma once

#include <string>
#include <string_view>

#include "config/snapshot.h"

namespace exeat::config {

// The request that a client would make for a method and a URL.
struct Question {
  Scheme scheme = Scheme::kHttps;
  Authority authority;
  RequestHead head;

  static Result<Question> parse(std::string_view method, std::string_view url);
  // "GET host/path", or a URL alone for a GET.
  static Result<Question> parse(std::string_view request);
};

// What the gateway would do, as far as can be told without a body. A member is empty where it does
// not apply.
struct Answer {
  // "allow", "ask" or "deny".
  std::string_view decision;
  std::string_view reason;
  // The one that decided. It lives as long as the profile.
  const policy::Rule* rule = nullptr;
  // The `allow` that supplies the options.
  const policy::Rule* allowed_by = nullptr;
  // It goes only because the profile observes.
  bool is_observed = false;
  std::string credential;
  std::string note;
  // Those that the answer would give.
  policy::Marks marks;
  bool safe_outlet = false;
};

// For a sandbox that has the marks `held`.
Answer answer_to(const Question& question, const Profile& profile, const Origins& origins,
                 policy::Marks held = {});

}  // namespace exeat::config
