add_layer(report SOURCES report.cpp USES dispatcher)
