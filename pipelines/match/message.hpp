#pragma once

#include <cstring>
#include <stdexcept>
#include <string>
#include <type_traits>

/// Values as bytes, between the ranks of one program. A type is plain, or a vector or string, or
/// lists its members in `exchange(auto& wire)`.
namespace twinbench::pipelines {

using Message = std::string;

template <typename Wire, typename T>
void exchange_value(Wire& wire, T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    wire.bytes(&value, sizeof value);
  } else if constexpr (requires { value.resize(0); }) {
    std::size_t count = value.size();
    wire(count);
    value.resize(count);
    if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
      wire.bytes(value.data(), count * sizeof(typename T::value_type));
    } else {
      for (auto& element : value) {
        wire(element);
      }
    }
  } else {
    value.exchange(wire);
  }
}

struct Packer {
  Message message;

  void operator()(auto&... values) { (exchange_value(*this, values), ...); }
  void bytes(const void* data, std::size_t count) {
    message.append(static_cast<const char*>(data), count);
  }
};

class Unpacker {
 public:
  explicit Unpacker(const Message& message) : message_(message) {}

  void operator()(auto&... values) { (exchange_value(*this, values), ...); }
  void bytes(void* data, std::size_t count) {
    if (count > message_.size() - used_) {
      throw std::runtime_error("a message is cut short: do all ranks run the same build?");
    }
    if (count > 0) {
      std::memcpy(data, &message_[used_], count);
    }
    used_ += count;
  }

  template <typename T>
  T take() {
    T value{};
    (*this)(value);
    return value;
  }

 private:
  const Message& message_;
  std::size_t used_ = 0;
};

Message pack(auto&&... values) {
  Packer packer;
  packer(values...);
  return std::move(packer.message);
}

template <typename T>
T unpack(const Message& message) {
  return Unpacker(message).take<T>();
}

}  // namespace twinbench::pipelines
