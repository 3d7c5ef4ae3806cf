/// On the CPU, sorting is a least-significant-digit radix sort, which orders keys as CUB does on the GPU.
#include <algorithm>
#include <array>

#include "core/views.hpp"
#include "gridstride/device/detail/portable.hpp"
#include "gridstride/parallel.hpp"
#include "parallel/gpu_blocks.hpp"
#include "runtime/threads.hpp"
#include "runtime/workspace.hpp"

namespace gridstride {
namespace {

constexpr int digit_bits = 8;
using Places = std::array<std::int64_t, 1U << digit_bits>;

/// Extracts one digit of a key, after mapping its bits so that unsigned order matches the key's order.
template <class Bits>
struct Digit {
  static constexpr Bits sign = Bits{1} << ((8 * sizeof(Bits)) - 1);
  Bits flip;
  bool real;
  int shift = 0;

  explicit Digit(Element element)
      : flip(element == Element::u32 || element == Element::u64 ? 0 : sign), real(is_real(element)) {}

  std::size_t operator()(Bits key) const {
    // Converting a real from sign-magnitude to two's complement orders it as an integer, and maps −0 to 0.
    const Bits negative = real ? Bits{0} - (key / sign) : 0;
    const Bits ordered = ((key ^ (negative & ~sign)) - negative) ^ flip;
    return (ordered >> shift) % Places().size();
  }
};

/// Turns each thread's digit counts into output positions. Returns false if all keys have the same digit.
bool plan_pass(std::vector<Places>& shares, std::int64_t count) {
  std::int64_t place = 0;
  for (std::size_t digit = 0; digit < Places().size(); ++digit) {
    const std::int64_t first = place;
    for (Places& share : shares) place += std::exchange(share[digit], place);
    if (place - first == count) return false;
  }
  return true;
}

/// `values` is null when only keys are sorted.
template <class Bits, class Value>
void sort_on_cpu(runtime::Workspace& work, int threads, const View& keys, Value* values) {
  const std::int64_t count = keys.size();
  std::array<Bits*, 2> key{keys.as<Bits>(), work.take(keys.element, {count}).template as<Bits>()};
  std::array<Value*, 2> value{
      values, work.take(element_of<Value>, {values != nullptr ? count : 0}).template as<Value>()};
  const std::int64_t length = std::max(divide_up<std::int64_t>(count, threads), runtime::light_grain);
  std::vector<Places> shares(divide_up(count, length));
  const auto for_shares = [&](const auto& body) {
    runtime::share_each(threads, std::ssize(shares), [&](std::int64_t k) {
      body(shares[k], k * length, std::min((k + 1) * length, count));
    });
  };
  for (Digit<Bits> digit(keys.element); digit.shift < 8 * int{sizeof(Bits)}; digit.shift += digit_bits) {
    for_shares([digit, key](Places& counts, std::int64_t begin, std::int64_t end) {
      Places own{};
      for (std::int64_t k = begin; k < end; ++k) ++own[digit(key[0][k])];
      counts = own;
    });
    if (!plan_pass(shares, count)) continue;
    for_shares(
        [digit, key, value, paired = values != nullptr](Places places, std::int64_t begin, std::int64_t end) {
          for (std::int64_t k = begin; k < end; ++k) {
            const std::int64_t place = places[digit(key[0][k])]++;
            key[1][place] = key[0][k];
            if (paired) value[1][place] = value[0][k];
          }
        });
    std::swap(key[0], key[1]);
    std::swap(value[0], value[1]);
  }
  if (key[0] == keys.data) return;
  std::copy_n(key[0], count, key[1]);
  if (values != nullptr) std::copy_n(value[0], count, values);
}

void sort_pairs(Context& context, const View& keys, const View* values) {
  if (keys.size() == 0) return;
  runtime::Workspace work(context);
  const View own_keys = work.in_out(keys);
  const View own_values = values != nullptr ? work.in_out(*values) : View();
  work.run(
      [&](auto& gpu) { parallel::sort_on_gpu(gpu, own_keys, values != nullptr ? &own_values : nullptr); },
      [&](auto& cpu) {
        with_bits(keys.element, [&]<class Bits>() {
          with_bits(own_values.element, [&]<class Value>() {
            sort_on_cpu<Bits>(work, cpu.threads, keys, static_cast<Value*>(own_values.data));
          });
        });
      });
}

}  // namespace

void sort(Context& context, const View& keys) {
  require_number("keys", keys);
  sort_pairs(context, keys, nullptr);
}

void sort(Context& context, const View& keys, const View& values) {
  require_number("keys", keys);
  require_number("values", values);
  require_list("values", values, values.element, keys.size());
  require_apart("values", values, keys);
  sort_pairs(context, keys, &values);
}

}  // namespace gridstride
