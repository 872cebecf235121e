// Records as JSON Lines, without the newline. schema.h lists their fields.
#pragma once

#include "log/summary.h"

namespace blastoff {

// Each record starts so. The text cannot occur inside a record, where quotes are escaped.
inline constexpr std::string_view kJsonRecordStart = R"({"format":)";

std::string call_as_json(const CallRecord& call);
std::string message_as_json(std::string_view type, const Writer& writer, std::string_view message);
std::string summary_as_json(const Writer& writer, const Summary& summary);

}  // namespace blastoff
