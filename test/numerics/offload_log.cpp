#include "offload_log.h"

#include <fstream>
#include <nlohmann/json.hpp>

LoggedCall take_logged_call() {
  static std::ifstream log(std::getenv("BLASTOFF_LOG_FILE"));
  std::string line;
  std::string extra;
  log.clear();
  if (!std::getline(log, line)) throw std::runtime_error("the call was not logged");
  if (std::getline(log, extra)) throw std::runtime_error("more than one record: " + line + extra);
  const auto record = nlohmann::json::parse(line);
  return {record.at("symbol"), record.at("route"), record.at("reason")};
}
