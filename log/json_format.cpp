#include "log/json_format.h"

#include <nlohmann/json.hpp>

#include "host/stopwatch.h"
#include "log/schema.h"

namespace blastoff {
namespace {

using Json = nlohmann::ordered_json;

struct FieldWriter {
  Json& object;

  static bool includes(bool is_written) { return is_written; }

  void operator()(const Field& field, const auto& value) const { object[field.name] = value; }
  void operator()(const Field& field, std::optional<double> value) const { object[field.name] = value.value_or(0); }
  void operator()(const Field& field, bool flag) const {
    const char* word = field.words[flag ? 1 : 0];
    object[field.name] = word != nullptr ? Json(word) : Json(flag);
  }
  void sizes(const SizeList& list) const {
    for (const auto& [name, value] : list) object[std::string(name)] = value;
  }
};

}  // namespace

// The JSON library calls this for a record, nested or not. It adds to the fields that `object` has.
void to_json(Json& object, const HasFields<const FieldWriter> auto& record) {
  const FieldWriter writer{object};
  visit_fields(writer, record);
}

namespace {

Json start_record(std::string_view type, const Writer& writer) {
  return RecordHeader{.type = type, .unix_seconds = unix_seconds(), .writer = writer};
}

std::string as_line(const Json& record) { return record.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace

Json RoutineTotals::to_json() const { return *this; }

Json Summary::to_json() const {
  Json object = *this;
  if (routines.empty()) object[kMessageField.name] = table().front();
  return object;
}

std::string call_as_json(const CallRecord& call) {
  Json record = start_record(kCallType, call.writer);
  to_json(record, call);
  return as_line(record);
}

std::string message_as_json(std::string_view type, const Writer& writer, std::string_view message) {
  Json record = start_record(type, writer);
  record[kMessageField.name] = message;
  return as_line(record);
}

std::string summary_as_json(const Writer& writer, const Summary& summary) {
  Json record = start_record(kSummaryType, writer);
  record.update(summary.to_json());
  return as_line(record);
}

}  // namespace blastoff
