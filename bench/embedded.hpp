#pragma once

#include <string_view>

/// Files and facts that the build puts into the program; see cmake/Embed.cmake.
namespace twinbench::embedded {

std::string_view experiment_schema();
std::string_view datasets();
std::string_view commit();

std::string_view report_html();
std::string_view report_css();
std::string_view report_js();
std::string_view report_markdown();
std::string_view chart_js();
std::string_view summary_markdown();
std::string_view summary_junit();

}  // namespace twinbench::embedded
