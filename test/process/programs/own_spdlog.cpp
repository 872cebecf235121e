// A host with the shared spdlog, which it has given a pattern of its own and a logger of our name.

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "products.h"

int main() {
  const auto logger = spdlog::stdout_logger_mt("blastoff");
  spdlog::set_pattern("host: %v");
  spdlog::set_level(spdlog::level::critical);
  logger->critical("right: {}", small_product_is_right());
}
