#include "report/report.h"

void blastoff::report(const ReportOptions&) {}
