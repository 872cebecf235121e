#include "log/read/json_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "host/files.h"
#include "log/json_format.h"
#include "log/totals_file.h"

namespace blastoff {
namespace {

using Json = nlohmann::json;  // ordered_json would take quadratic time over an object with many keys.

// A record has at most one array. Parsing nested arrays takes about a hundred times their length in memory.
constexpr std::ptrdiff_t kMostArrays = 1000;

// A field that is null counts as absent. Views of strings point into `object`.
struct FieldReader {
  const Json& object;

  static bool includes(bool /*is_written*/) { return true; }

  void operator()(const Field& field, auto& value) const try {
    const auto found = object.find(std::string_view(field.name));
    if (found != object.end() && !found->is_null()) return read(field, *found, value);
    if (field.is_required) throw DamagedRecord(field.name, "is missing");
  } catch (const Json::type_error&) {
    throw DamagedRecord(field.name, "has the wrong type");
  }
  void sizes(SizeList& list) const {
    for (const char* name : kSizeNames) {
      std::optional<Index> size;
      (*this)(optional_field(name, kSizeRange), size);
      if (size) list.add(name, *size);
    }
  }

  template <class T>
  static void read(const Field& field, const Json& json, T& value) {
    if constexpr (std::is_arithmetic_v<T>) in_range(field.name, json.get<double>(), field.range);
    if (std::is_integral_v<T> && json.is_number_float()) throw DamagedRecord(field.name, "is not an integer");
    json.get_to(value);
  }
  template <class T>
  static void read(const Field& field, const Json& json, std::optional<T>& value) {
    read(field, json, value.emplace());
  }
  static void read(const Field&, const Json& json, std::string_view& text) {
    text = json.get_ref<const std::string&>();
  }
  static void read(const Field& field, const Json& json, bool& flag) {
    flag = field.words[0] != nullptr ? flag_of_word(field, json.get_ref<const std::string&>()) : json.get<bool>();
  }
};

}  // namespace

// The JSON library calls this for a record, nested or not.
void from_json(const Json& object, HasFields<const FieldReader> auto& record) {
  const FieldReader reader{object};
  visit_fields(reader, record);
}

bool read_json_line(std::string_view line, Findings& findings) {
  const bool is_shallow = std::ranges::count(line, '[') <= kMostArrays;
  const Json record = is_shallow ? Json::parse(line, nullptr, false) : Json();
  if (!record.is_object()) {
    if (!line.starts_with(kJsonRecordStart) && !kJsonRecordStart.starts_with(line)) return false;
    throw DamagedRecord("the JSON", "is invalid, or nested too deeply");
  }
  if (!record.contains(kFormatField.name) || !record.contains(kPidField.name)) return false;

  // A later format may have changed any other field, so its number is read first.
  const FieldReader read_field{record};
  Index format = 0;
  read_field(kFormatField, format);
  if (format > kLogFormat) {
    throw std::runtime_error(
        fmt::format("the record has format {}, and this blastoff reads format {}. Use the release that "
                    "wrote the log, or a later one",
                    format, kLogFormat));
  }
  const auto header = record.get<RecordHeader>();
  if (header.type == kCallType) {
    auto call = record.get<CallRecord>();
    call.writer = header.writer;
    findings.add_call(std::move(call));
  } else if (header.type == kSummaryType) {
    findings.add_summary(header.writer, record.get<Summary>());
  } else if (header.type == kWarningType) {
    std::string_view message;
    read_field(kMessageField, message);
    findings.add_warning(header.writer.process.rank, message);
  } else {
    return header.type == kProfileType;
  }
  return true;
}

Summary collect_totals(const std::string& folder) {
  Summary all;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == kTotalsExtension) all.merge(Json::parse(read_text_file(entry.path())));
  }
  return all;
}

}  // namespace blastoff
