// The page and the Markdown: one view through two Mustache templates.

#include "bench/embedded.hpp"
#include "bench/report/report.hpp"
#include "bench/report/view.hpp"
#include "io/file.hpp"
#include "io/template.hpp"

namespace twinbench::bench {

std::string render_html(std::span<const Results> runs) {
  Json view = make_view(runs);
  view.update({{"style", embedded::report_css()},
               {"chart_library", embedded::chart_js()},
               {"script", embedded::report_js()}});
  return io::render(embedded::report_html(), view, io::Markup::html);
}

std::string render_markdown(std::span<const Results> runs) {
  return io::render(embedded::report_markdown(), make_view(runs), io::Markup::markdown);
}

void write_reports(std::span<const Results> runs, const std::filesystem::path& folder) {
  io::write_file(folder / "report.html", render_html(runs));
  io::write_file(folder / "report.md", render_markdown(runs));
  io::write_file(folder / "results.csv", render_csv(runs));
  io::write_file(folder / "benchmark.json", render_google_benchmark(runs));
}

}  // namespace twinbench::bench
