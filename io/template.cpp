#include "io/template.hpp"

#include <kainjow/mustache.hpp>
#include <stdexcept>

#include "io/printable.hpp"

namespace twinbench::io {
namespace {

namespace mustache = kainjow::mustache;

/// Mustache repeats a section for a list and shows it for any string, which is why there are flags.
mustache::data to_data(const Json& json) {
  if (json.is_object()) {
    mustache::data object;
    for (const auto& [key, value] : json.items()) {
      object.set(key, to_data(value));
      object.set("has_" + key,
                 value.is_string() ? !value.get_ref<const std::string&>().empty() : !value.empty());
    }
    return object;
  }
  if (json.is_array()) {
    mustache::data list(mustache::data::type::list);
    for (const Json& value : json) {
      list.push_back(to_data(value));
    }
    return list;
  }
  return json.is_boolean() ? mustache::data(json.get<bool>())
                           : mustache::data(json.get<std::string>());
}

std::string escape_markdown(const std::string& text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    if (std::string_view("\\`*_[]<>|&#~$!").find(letter) != std::string_view::npos) {
      escaped += '\\';
    }
    escaped += letter;
  }
  return escaped;
}

}  // namespace

std::string render(std::string_view text, const Json& view, Markup markup) {
  mustache::mustache document{std::string(text)};
  document.set_custom_escape(markup == Markup::html ? mustache::html_escape<std::string>
                                                    : escape_markdown);
  std::string rendered = document.render(to_data(view));
  if (!document.is_valid()) {
    throw std::logic_error("template: " + document.error_message());
  }
  return rendered;
}

}  // namespace twinbench::io
