#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

// As much XML as GDAL and OME use: elements, attributes, text and the built-in entities.
namespace cuvis_cuda::impl::tiff {

// An element's start tag, and the text that follows it. The views point into the document.
struct XmlElement {
  std::string_view name;                                                  // without its namespace
  uint64_t depth;                                                         // 0 for the root
  std::vector<std::pair<std::string_view, std::string_view>> attributes;  // the first few
  std::string_view escaped_text;

  // An attribute that is absent is empty.
  std::string_view escaped_attribute(std::string_view wanted) const;
  std::string attribute(std::string_view wanted) const;
  std::string text() const;
};

// Visits the elements in order, in linear time. Returns false at the first malformed tag, or if
// some element is never closed.
bool for_each_element(std::string_view xml, const std::function<void(const XmlElement&)>& visit);

std::string xml_escaped(std::string_view text);
// Leaves an "&" that starts no entity as it is.
std::string xml_unescaped(std::string_view text);

void append_utf8(std::string& text, uint32_t code_point);

}  // namespace cuvis_cuda::impl::tiff
