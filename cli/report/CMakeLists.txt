add_layer(report
  SOURCES call_size.cpp findings.cpp json_log.cpp ledger.cpp line_reader.cpp log_reader.cpp page.cpp plot.cpp
          ranks.cpp report.cpp scatter.cpp text_log.cpp units.cpp
  USES dispatcher)
embed_text(report page.css page.html)
