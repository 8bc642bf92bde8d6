#pragma once

#include <boost/pfr/core.hpp>

#include <chrono>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>

#include "base/ip_address.h"
#include "gateway/channel/parcel.h"
#include "policy/marks.h"

// Plain values, to and from parcels. A struct is its members in order, so none can be forgotten.
namespace exeat::gateway {

template <typename T>
concept IsOptional = std::is_same_v<T, std::optional<typename T::value_type>>;
template <typename T>
concept IsPair = std::is_same_v<T, std::pair<typename T::first_type, typename T::second_type>>;
template <typename T>
concept IsDuration = std::is_same_v<T, std::chrono::duration<typename T::rep, typename T::period>>;
template <typename T>
concept IsTime = requires(T time) { time.time_since_epoch(); };
template <typename T>
concept CanGrow =
    requires(T items) { items.insert(items.end(), std::declval<typename T::value_type>()); };

template <typename T>
void write_value(Wrapper& out, const T& value) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    out.number(static_cast<uint64_t>(value));
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    out.bytes(value);
  } else if constexpr (std::is_same_v<T, Secret>) {
    out.bytes(value.reveal());
  } else if constexpr (std::is_same_v<T, UniqueFd>) {
    out.descriptor(value.get());
  } else if constexpr (std::is_same_v<T, IpAddress>) {
    out.bytes(value.to_string());
  } else if constexpr (std::is_same_v<T, policy::Marks>) {
    for (const policy::Mark mark : policy::kMarks) write_value(out, value.has(mark));
  } else if constexpr (IsDuration<T>) {
    write_value(out, value.count());
  } else if constexpr (IsTime<T>) {
    write_value(out, value.time_since_epoch());
  } else if constexpr (IsOptional<T>) {
    write_value(out, value.has_value());
    if (value) write_value(out, *value);
  } else if constexpr (IsPair<T>) {
    write_value(out, value.first);
    write_value(out, value.second);
  } else if constexpr (CanGrow<T>) {
    out.number(value.size());
    for (const auto& item : value) write_value(out, item);
  } else if constexpr (!std::is_empty_v<T>) {
    boost::pfr::for_each_field(value, [&out](const auto& member) { write_value(out, member); });
  }
}

// An enum may get any value of its underlying type, so only the trusted side sends one.
template <typename T>
T read_number(Opener& in) {
  if constexpr (std::is_enum_v<T>) {
    return static_cast<T>(read_number<std::underlying_type_t<T>>(in));
  } else {
    return static_cast<T>(
        in.number(std::is_signed_v<T> ? UINT64_MAX : std::numeric_limits<T>::max()));
  }
}

template <typename T>
void read_value(Opener& in, T& value) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    value = read_number<T>(in);
  } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, Secret>) {
    value = T(in.bytes());
  } else if constexpr (std::is_same_v<T, UniqueFd>) {
    value = in.descriptor();
  } else if constexpr (std::is_same_v<T, IpAddress>) {
    const std::optional<IpAddress> address = IpAddress::parse(in.bytes());
    if (!address) in.refuse();
    value = address.value_or(IpAddress());
  } else if constexpr (std::is_same_v<T, policy::Marks>) {
    for (const policy::Mark mark : policy::kMarks) {
      if (in.number(1) == 1) value |= policy::Marks(mark);
    }
  } else if constexpr (IsDuration<T>) {
    value = T(read_number<typename T::rep>(in));
  } else if constexpr (IsTime<T>) {
    value = T(typename T::duration(read_number<typename T::rep>(in)));
  } else if constexpr (IsOptional<T>) {
    if (in.number(1) == 1) read_value(in, value.emplace());
  } else if constexpr (IsPair<T>) {
    read_value(in, value.first);
    read_value(in, value.second);
  } else if constexpr (CanGrow<T>) {
    for (size_t left = in.count(); left > 0 && !in.has_failed(); --left) {
      typename T::value_type item{};
      read_value(in, item);
      value.insert(value.end(), std::move(item));
    }
  } else if constexpr (!std::is_empty_v<T>) {
    boost::pfr::for_each_field(value, [&in](auto& member) { read_value(in, member); });
  }
}

template <typename... Values>
Parcel wrap(const Values&... values) {
  Wrapper counter;
  (write_value(counter, values), ...);
  Parcel parcel{Secret::zeroed(counter.size()), counter.descriptors()};
  Wrapper out(parcel.bytes.reveal_for_writing());
  (write_value(out, values), ...);
  return parcel;
}

// Absent unless what is left is exactly one.
template <typename T>
std::optional<T> unwrap(Opener& in) {
  T value{};
  read_value(in, value);
  return in.is_done() ? std::optional<T>(std::move(value)) : std::nullopt;
}

}  // namespace exeat::gateway
