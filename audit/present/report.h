#pragma once

#include <string>

#include "audit/present/summary.h"
#include "audit/proof/verdict.h"

namespace exeat::audit {

// One HTML page, which loads nothing and runs nothing. `query` is what `summary` is of.
std::string report_page(const Query& query, const Summary& summary, const Verdict& verdict,
                        WallTime now);

}  // namespace exeat::audit
