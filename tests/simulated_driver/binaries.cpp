#include <elf.h>

#include <algorithm>

#include "code.hpp"
#include "entry.hpp"

namespace simulated {
namespace {

struct FatbinHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t header_size;
  uint64_t contents_size;
};

struct FatbinEntry {
  uint32_t kind;
  uint32_t header_size;
  uint64_t contents_size;
};

// A kernel's .nv.info section is a list of these. The value of a sized one is the size of what
// follows.
struct Record {
  static constexpr uint8_t kSized = 4;
  static constexpr uint8_t kParameter = 0x17;

  uint8_t format;
  uint8_t kind;
  uint16_t value;
};

struct ParameterRecord {
  uint32_t unused;
  uint16_t ordinal;
  uint16_t offset;
  uint32_t flags : 18;
  uint32_t size : 14;
};

std::string_view slice(std::string_view bytes, size_t offset, size_t size) {
  require(offset <= bytes.size() && size <= bytes.size() - offset, CUDA_ERROR_INVALID_IMAGE);
  return bytes.substr(offset, size);
}

template <class Part>
Part read(std::string_view bytes, size_t offset = 0) {
  Part part{};
  slice(bytes, offset, sizeof part).copy(reinterpret_cast<char*>(&part), sizeof part);
  return part;
}

std::vector<Parameter> read_parameters(std::string_view info) {
  std::vector<Parameter> parameters;
  for (size_t offset = 0; offset < info.size();) {
    const auto record = read<Record>(info, offset);
    offset += sizeof record;
    if (record.format != Record::kSized) continue;
    if (record.kind == Record::kParameter) {
      const auto parameter = read<ParameterRecord>(info, offset);
      parameters.resize(std::max(parameters.size(), size_t{parameter.ordinal} + 1));
      parameters[parameter.ordinal] = {parameter.offset, parameter.size};
    }
    offset += record.value;
  }
  return parameters;
}

class Cubin {
 public:
  explicit Cubin(std::string_view bytes) : bytes_(bytes), header_(read<Elf64_Ehdr>(bytes)) {}

  Declarations declarations() const {
    constexpr std::string_view kInfo = ".nv.info.";
    Declarations found;
    for (size_t index = 0; index < header_.e_shnum; ++index) {
      const auto part = section(index);
      const auto name = text(header_.e_shstrndx, part.sh_name);
      if (name.starts_with(kInfo))
        found.kernels[name.substr(kInfo.size())] = read_parameters(contents(part));
      if (part.sh_type == SHT_SYMTAB) add_variables(found, part);
    }
    return found;
  }

 private:
  Elf64_Shdr section(size_t index) const {
    return read<Elf64_Shdr>(bytes_, header_.e_shoff + index * sizeof(Elf64_Shdr));
  }

  std::string_view contents(const Elf64_Shdr& part) const {
    return slice(bytes_, part.sh_offset, part.sh_size);
  }

  std::string text(size_t table, size_t offset) const {
    const auto strings = contents(section(table));
    return std::string(slice(strings, offset, strings.find('\0', offset) - offset));
  }

  void add_variables(Declarations& found, const Elf64_Shdr& table) const {
    for (size_t offset = 0; offset < table.sh_size; offset += sizeof(Elf64_Sym)) {
      const auto symbol = read<Elf64_Sym>(contents(table), offset);
      if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_shndx == SHN_UNDEF ||
          symbol.st_size == 0)
        continue;
      const auto home = section(symbol.st_shndx);
      auto& variable = found.variables[text(table.sh_link, symbol.st_name)];
      variable.size = symbol.st_size;
      if (home.sh_type == SHT_PROGBITS)
        variable.initial_bytes = slice(contents(home), symbol.st_value, symbol.st_size);
    }
  }

  std::string_view bytes_;
  Elf64_Ehdr header_;
};

}  // namespace

Declarations scan_cubin(const char* image) {
  const auto header = read<Elf64_Ehdr>({image, sizeof(Elf64_Ehdr)});
  require(header.e_machine == EM_CUDA, CUDA_ERROR_INVALID_IMAGE);
  const unsigned target = header.e_ident[EI_ABIVERSION] >= 8 ? header.e_flags >> 8 : header.e_flags;
  require((target & 0xff) == 90, CUDA_ERROR_NO_BINARY_FOR_GPU);
  return Cubin({image, header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr)}).declarations();
}

// Any cubin will do, so that the tests run whichever GPUs the kernels were built for.
Declarations scan_fatbin(const char* image) {
  const auto header = read<FatbinHeader>({image, sizeof(FatbinHeader)});
  const std::string_view entries(image + header.header_size, header.contents_size);
  require(!entries.empty(), CUDA_ERROR_NO_BINARY_FOR_GPU);
  for (size_t offset = 0; offset < entries.size();) {
    const auto entry = read<FatbinEntry>(entries, offset);
    require(entry.header_size >= sizeof entry, CUDA_ERROR_INVALID_IMAGE);
    const auto code = slice(entries, offset + entry.header_size, entry.contents_size);
    if (code.starts_with(ELFMAG)) return Cubin(code).declarations();
    offset += entry.header_size + entry.contents_size;
  }
  return {.is_compressed = true};
}

}  // namespace simulated
