#include "finance/script/graph/cuda_source.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gridstride::finance::script {
namespace {

/// NVRTC takes about a second for each few thousand statements.
constexpr std::size_t most_statements = 60'000;
constexpr int packet_bytes = 16;

class KernelWriter {
 public:
  KernelWriter(const Listing& listing, const KernelOptions& options)
      : listing_(listing), options_(options), rolled_(roll_up(listing, options.first_place)) {}

  CudaKernel write() && {
    std::size_t statements = 0;
    for (const Piece& piece : rolled_.pieces) statements += piece.statements.size();
    if (statements > most_statements) return {};
    kernel_.memory_size = rolled_.memory_size;
    find_fixed_constants();
    fill_tables();
    write_source();
    return std::move(kernel_);
  }

 private:
  static constexpr int varying = -1;

  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(kernel_.source), format, std::forward<Arguments>(arguments)...);
    kernel_.source += '\n';
  }

  [[nodiscard]] int reals_in_packet() const { return packet_bytes / options_.real_bytes; }

  /// Calls `visit(piece, its integers, its constants)` for each run.
  template <class Visit>
  void each_run(const Visit& visit) const {
    std::span<const int> integers = rolled_.integers;
    std::span<const int> constants = rolled_.constants;
    for (const int number : rolled_.runs) {
      const Piece& piece = rolled_.pieces[number];
      visit(number, integers.first(piece.integer_count), constants.first(piece.constant_count));
      integers = integers.subspan(piece.integer_count);
      constants = constants.subspan(piece.constant_count);
    }
  }

  /// A constant is fixed if every run of its piece has the very same one, and not just an equal one.
  void find_fixed_constants() {
    fixed_places_.resize(rolled_.pieces.size());
    std::vector<int> run_counts(rolled_.pieces.size());
    each_run([&](int piece, std::span<const int> /*integers*/, std::span<const int> constants) {
      std::vector<int>& same = fixed_places_[piece];
      if (run_counts[piece]++ == 0) same.assign(constants.begin(), constants.end());
      for (std::size_t k = 0; k < same.size(); ++k) same[k] = same[k] == constants[k] ? same[k] : varying;
    });
    const std::size_t room = Launch<float>::most_fixed * sizeof(float) / options_.real_bytes;
    std::unordered_map<int, int> places;
    for (std::size_t piece = 0; piece < fixed_places_.size(); ++piece) {
      const bool is_hot = run_counts[piece] > 2 || rolled_.runs.size() == 1;
      for (int& constant : fixed_places_[piece]) {
        if (is_hot && constant != varying && places.size() < room &&
            places.try_emplace(constant, static_cast<int>(places.size())).second)
          kernel_.fixed.push_back(constant);
        constant = is_hot && places.contains(constant) ? places[constant] : varying;
      }
    }
  }

  void fill_tables() {
    each_run([&](int piece, std::span<const int> integers, std::span<const int> constants) {
      if (kernel_.repeats.empty() || kernel_.repeats.back().piece != piece)
        kernel_.repeats.push_back({piece, 0});
      ++kernel_.repeats.back().count;
      kernel_.integers.insert(kernel_.integers.end(), integers.begin(), integers.end());
      kernel_.integers.resize(round_up(kernel_.integers.size(), packet_bytes / sizeof(int)));
      for (std::size_t k = 0; k < constants.size(); ++k) {
        if (fixed_places_[piece][k] == varying) kernel_.reals.push_back(constants[k]);
      }
      kernel_.reals.resize(round_up<std::size_t>(kernel_.reals.size(), reals_in_packet()));
    });
    // The kernel reads one entry ahead of the one that ends it.
    kernel_.repeats.insert(kernel_.repeats.end(), 2, {-1, 0});
  }

  static std::string integer(int k) { return fmt::format("i{}.at[{}]", k / 4, k % 4); }

  void write_operation(int position, const Statement& statement) {
    const auto [kind, op, a, b, c] = statement;
    if (is_arithmetic(op)) {
      const int count = operand_count(op);
      return line("const Real v{} = apply<Op({})>(v{}, v{}, v{});", position, static_cast<int>(op), a,
                  count > 1 ? b : a, count > 2 ? c : a);
    }
    if (op == Op::look_up) line("const Real v{} = path.look_up(v{}, {});", position, a, integer(c));
    if (op == Op::philox) line("const auto v{} = path.philox({});", position, integer(c));
    if (op == Op::normal)
      line("const Real v{} = gridstride::random::normal_from_tail(v{}[{}]);", position, a, c);
    if (op == Op::draw) line("const Real v{} = path.memory[{}];", position, integer(c));
    if (op == Op::sum) line("path.sum(v{}, {});", a, integer(c));
    if (op == Op::record) line("path.record(v{}, {});", a, integer(c));
    if (op == Op::spread) line("path.spread(v{}, v{}, {});", a, b, c);
    if (op == Op::flush) line("path.flush({}, {});", b, integer(c));
  }

  void write_piece(int number) {
    using Kind = Statement::Kind;
    const Piece& piece = rolled_.pieces[number];
    line("case {}:\n#pragma unroll 1\ndo {{", number);
    const int integer_packets = divide_up(piece.integer_count, 4);
    for (int k = 0; k < integer_packets; ++k) line("const auto i{0} = packet(integers, {0});", k);
    int reals = 0;
    for (int position = 0; position < std::ssize(piece.statements); ++position) {
      const auto [kind, op, a, b, c] = piece.statements[position];
      if (kind == Kind::operation) write_operation(position, piece.statements[position]);
      if (kind == Kind::literal) line("const Real v{} = Real({:a});", position, listing_.numbers[a].value);
      if (kind == Kind::from_register) line("const Real v{} = r{};", position, a);
      if (kind == Kind::from_memory)
        line("const Real v{} = path.memory.from({})[{}];", position, integer(a), b);
      if (kind == Kind::to_register) line("r{} = v{};", a, c);
      if (kind == Kind::to_memory) line("path.memory.from({})[{}] = v{};", integer(a), b, c);
      if (kind != Kind::constant) continue;
      if (const int place = fixed_places_[number][a]; place != varying) {
        line("const Real v{} = launch.fixed[{}];", position, place);
        continue;
      }
      const auto [packet, within] = std::div(reals++, reals_in_packet());
      if (within == 0) line("const auto c{0} = packet(reals, {0});", packet);
      line("const Real v{} = c{}.at[{}];", position, packet, within);
    }
    line("integers += {}; reals += {};", 4 * integer_packets, round_up(reals, reals_in_packet()));
    line("}} while (--repeat.count > 0);");
    // This tells the compiler that the other registers hold nothing, so that it can use them within the
    // piece.
    for (auto k = std::ranges::count(piece.statements, Kind::to_register, &Statement::kind);
         k < rolled_.register_count; ++k)
      line("asm(\"\" : \"={}\"(r{}));", options_.real_bytes == 4 ? 'f' : 'd', k);
    line("break;");
  }

  void write_source() {
    line("#include \"finance/script/kernel/warps.cuh\"\nusing namespace gridstride::finance::script;");
    line("using Real = {};", options_.real_bytes == 4 ? "float" : "double");
    line(
        "extern \"C\" __global__ void __launch_bounds__({}) {}(const __grid_constant__ Launch<Real> launch) "
        "{{",
        block_warps * warp_size, kernel_name);
    line("each_tile<{}>(launch, [&](const auto& path) {{", options_.shared_sums);
    if (options_.stores_draws) line("path.store_draws();");
    for (int k = 0; k < rolled_.register_count; ++k) line("Real r{} = 0;", k);
    line("const int* integers = launch.integers;\nconst Real* reals = launch.reals;");
    line("const Repeat* repeats = launch.repeats;\nRepeat next = *repeats;");
    line("for (;;) {{\nRepeat repeat = next;\nnext = *++repeats;\nswitch (repeat.piece) {{");
    for (int number = 0; number < std::ssize(rolled_.pieces); ++number) write_piece(number);
    line("default: return;\n}}}}}});}}");
  }

  const Listing& listing_;
  KernelOptions options_;
  Pieces rolled_;
  /// For each constant of each piece, this is its place in Launch::fixed, or `varying`.
  std::vector<std::vector<int>> fixed_places_;
  CudaKernel kernel_;
};

}  // namespace

CudaKernel write_kernel(const Listing& listing, const KernelOptions& options) {
  return KernelWriter(listing, options).write();
}

}  // namespace gridstride::finance::script
