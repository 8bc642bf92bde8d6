#include "audit/present/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "audit/embedded_files.h"
#include "base/ascii.h"
#include "base/text.h"
#include "base/version.h"

namespace exeat::audit {

namespace {

std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : printable(text)) {
    const bool is_markup = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    html += is_markup ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return html;
}

std::string in_thousands(std::string digits) {
  for (size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, 1, ',');
  return digits;
}

std::string anchor_of(const Section& section) {
  std::string anchor = to_lower(section.title);
  std::ranges::replace(anchor, ' ', '-');
  return anchor;
}

std::string row_of(const Section& section, const std::vector<std::string>& cells,
                   std::string_view tag) {
  std::string html = "<tr>";
  for (size_t i = 0; i < cells.size(); ++i) {
    const std::string& column = section.columns[i];
    const bool is_figure = i + section.figures >= cells.size();
    const bool is_time = column == "Time" || column == "First" || column == "Last";
    std::string_view kind = is_time ? R"( class="time")" : "";
    if (is_figure) kind = R"( class="figure")";
    html += fmt::format("<{0}{1}>{2}</{0}>", tag, kind,
                        escaped(is_figure && tag == "td" ? in_thousands(cells[i]) : cells[i]));
  }
  return html + "</tr>\n";
}

std::string section_of(const Section& section) {
  std::string html = fmt::format("<section id=\"{}\">\n<h2>{}</h2>\n<p>{}</p>\n",
                                 anchor_of(section), section.title, section.about);
  if (section.rows.empty()) {
    return html + "<p class=\"none\">None in this period.</p>\n</section>\n";
  }
  html += fmt::format("<div class=\"table\"><table>\n<thead>{}</thead>\n<tbody>\n",
                      row_of(section, section.columns, "th"));
  for (const std::vector<std::string>& row : section.rows) html += row_of(section, row, "td");
  html += "</tbody>\n</table></div>\n";
  if (section.left_out > 0) {
    html += fmt::format(
        "<p class=\"none\">Left out: {}. <code>exeat audit export --format csv</code> gives every "
        "record.</p>\n",
        counted(section.left_out, "more row"));
  }
  return html + "</section>\n";
}

std::string verification_of(const Verdict& verdict) {
  std::string_view state = "sound";
  std::string_view title = "The log verifies";
  if (verdict.fault) {
    state = "broken";
    title = "The log does not verify, so nothing below can be relied on";
  } else if (verdict.keys.empty() || !verdict.keys_were_given) {
    state = "doubtful";
    title = "The chain is intact, but no known key vouches for it";
  }
  std::string html = fmt::format(
      "<section id=\"verification\" class=\"verdict {}\">\n<h2>Verification: {}</h2>\n<ul>\n",
      state, title);
  for (const std::string& line :
       verdict.fault ? std::vector{describe(*verdict.fault)} : describe_sound(verdict)) {
    html += fmt::format("<li>{}</li>\n", escaped(line));
  }
  return html + "</ul>\n</section>\n";
}

std::string scope_of(const Query& query, const Summary& summary) {
  std::string scope =
      fmt::format("From {} to {}", query.since ? format_time(*query.since) : "the oldest record",
                  query.until ? format_time(*query.until) : "the newest");
  const auto add = [&scope](std::string_view name, std::string_view value) {
    if (!value.empty()) scope += fmt::format(", {} {}", name, value);
  };
  add("sandbox", query.sandbox);
  add("user", query.user);
  for (const Label& label : query.labels) {
    add("label", label.value ? label.name + '=' + *label.value : label.name);
  }
  add("host", query.host);
  if (summary.records > 0) {
    scope += fmt::format(". The records run from {} to {}", summary.first_time, summary.last_time);
  }
  return scope + '.';
}

}  // namespace

std::string report_page(const Query& query, const Summary& summary, const Verdict& verdict,
                        WallTime now) {
  std::string html = fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>exeat audit report</title>
<style>
{}</style>
<main>
<h1>Audit report</h1>
<p>{}</p>
{}<dl>
)",
                                 report_files().front().text, escaped(scope_of(query, summary)),
                                 verification_of(verdict));
  for (const auto& [name, count] : {std::pair{"Events recorded", summary.records},
                                    {"Requests allowed", summary.allowed},
                                    {"Requests denied", summary.denied},
                                    {"With findings", summary.with_findings},
                                    {"Not inspected", summary.uninspected}}) {
    html += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>\n", name,
                        in_thousands(std::to_string(count)));
  }
  html += "</dl>\n<nav>\n";
  for (const Section& section : summary.sections) {
    html += fmt::format("<a href=\"#{}\">{}</a>\n", anchor_of(section), section.title);
  }
  html += "</nav>\n";
  for (const Section& section : summary.sections) html += section_of(section);
  return html +
         fmt::format(
             "<footer>Made by exeat {} at {}. Times are UTC. This page is not signed; a bundle "
             "from <code>exeat audit export</code> is the evidence.</footer>\n</main>\n</html>\n",
             version(), format_time(now));
}

}  // namespace exeat::audit
