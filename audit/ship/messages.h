#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

// Records as their receivers take them. Each line must be a record.
namespace exeat::audit {

// What a message carries: the record's own line, or its OCSF event.
enum class Format : uint8_t { kExeat, kOcsf };

std::string in_format(std::string_view line, Format format);

// Each on a line.
std::string json_lines(std::span<const std::string> lines, Format format);

// Messages of RFC 5424, each after its length as in RFC 5425.
std::string syslog_frames(std::span<const std::string> lines, Format format,
                          std::string_view host_name);

// An ExportLogsServiceRequest of OpenTelemetry, in Protocol Buffers.
std::string otlp_request(std::span<const std::string> lines, Format format,
                         std::string_view host_name);
// How many records the receiver's answer to it says that it will never take.
uint64_t otlp_rejections(std::string_view answer);

}  // namespace exeat::audit
