#include "finance/script/graph/cuda_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace gridstride::finance::script {
namespace {

/// NVRTC takes about a second for each few thousand statements.
constexpr std::size_t most_statements = 30'000;
constexpr int packet_bytes = 16;
constexpr int integers_in_packet = packet_bytes / sizeof(int);

class KernelWriter {
 public:
  KernelWriter(const Listing& listing, const KernelOptions& options)
      : listing_(listing), options_(options), rolled_(roll_up(listing, options.first_place)) {}

  CudaKernel write() && {
    std::size_t statements = 0;
    for (const Piece& piece : rolled_.pieces) {
      statements += piece.body.statements.size();
      for (const Code& exit : piece.exits) statements += exit.statements.size();
    }
    if (statements > most_statements) return {};
    kernel_.memory_size = rolled_.memory_size;
    find_fixed_constants();
    find_loop_exits();
    fill_tables();
    write_source();
    return std::move(kernel_);
  }

 private:
  using Kind = Statement::Kind;
  static constexpr int varying = -1;

  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(kernel_.source), format, std::forward<Arguments>(arguments)...);
    kernel_.source += '\n';
  }

  [[nodiscard]] int reals_in_packet() const { return packet_bytes / options_.real_bytes; }

  /// Calls `visit(run, its body's integers, its exit's, its constants)` for each run.
  template <class Visit>
  void each_run(const Visit& visit) const {
    const auto take = [](std::span<const int>& from, int count) {
      return std::exchange(from, from.subspan(count)).first(count);
    };
    std::span<const int> integers = rolled_.integers;
    std::span<const int> constants = rolled_.constants;
    for (const PieceRun& run : rolled_.runs) {
      const Piece& piece = rolled_.pieces[run.piece];
      const std::span of_body = take(integers, piece.body.integer_count);
      visit(run, of_body, take(integers, piece.exits[run.exit].integer_count),
            take(constants, piece.body.constant_count));
    }
  }

  /// A constant is fixed if every run of its piece has the very same one, and not just an equal one.
  void find_fixed_constants() {
    fixed_places_.resize(rolled_.pieces.size());
    std::vector<int> run_counts(rolled_.pieces.size());
    each_run([&](PieceRun run, auto /*of_body*/, auto /*of_exit*/, std::span<const int> constants) {
      std::vector<int>& same = fixed_places_[run.piece];
      if (run_counts[run.piece]++ == 0) same.assign(constants.begin(), constants.end());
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

  /// A piece's loop takes the exit that most often leads back to it, if any does so often.
  void find_loop_exits() {
    constexpr int fewest = 8;
    std::vector<std::vector<int>> counts;
    for (const Piece& piece : rolled_.pieces) counts.emplace_back(piece.exits.size());
    for (std::size_t k = 1; k < rolled_.runs.size(); ++k) {
      if (const auto [piece, exit] = rolled_.runs[k - 1]; piece == rolled_.runs[k].piece)
        ++counts[piece][exit];
    }
    for (const std::vector<int>& own : counts) {
      const auto most = std::ranges::max_element(own);
      loop_exits_.push_back(*most < fewest ? -1 : static_cast<int>(most - own.begin()));
    }
  }

  void fill_tables() {
    std::vector<Repeat>& repeats = kernel_.repeats;
    each_run([&](PieceRun run, auto of_body, auto of_exit, std::span<const int> constants) {
      if (repeats.empty() || repeats.back().piece != run.piece ||
          repeats.back().exit != loop_exits_[run.piece])
        repeats.push_back({static_cast<std::int16_t>(run.piece), 0, 0});
      repeats.back().exit = static_cast<std::int16_t>(run.exit);
      ++repeats.back().count;
      for (const std::span<const int> integers : {of_body, of_exit})
        kernel_.integers.insert(kernel_.integers.end(), integers.begin(), integers.end());
      kernel_.integers.resize(round_up<std::size_t>(kernel_.integers.size(), integers_in_packet));
      for (std::size_t k = 0; k < constants.size(); ++k) {
        if (fixed_places_[run.piece][k] == varying) kernel_.reals.push_back(constants[k]);
      }
      kernel_.reals.resize(round_up<std::size_t>(kernel_.reals.size(), reals_in_packet()));
    });
    // The kernel reads one entry ahead of the one that ends it.
    repeats.insert(repeats.end(), 2, {-1, 0, 0});
  }

  /// Returns an integer of the run. The compiler loads each packet only once.
  static std::string integer(int k) {
    return fmt::format("packet(integers, {}).at[{}]", k / integers_in_packet, k % integers_in_packet);
  }

  static std::string memory(const Statement& statement, int first_integer) {
    return fmt::format("path.memory.from({})[{}]", integer(first_integer + statement.a), statement.b);
  }

  void write_operation(int position, const Statement& statement) {
    const auto [kind, op, a, b, c] = statement;
    if (is_arithmetic(op)) {
      const int count = operand_count(op);
      return line("const Real v{} = by_value<Op({})>(v{}, v{}, v{});", position, static_cast<int>(op), a,
                  count > 1 ? b : a, count > 2 ? c : a);
    }
    if (op == Op::look_up) line("const Real v{} = path.look_up(v{}, {}, {});", position, a, integer(c), b);
    if (op == Op::philox) line("const auto v{} = path.philox({});", position, integer(c));
    if (op == Op::normal)
      line("const Real v{} = gridstride::random::normal_from_tail(v{}[{}]);", position, a, c);
    if (op == Op::draw) line("const Real v{} = path.memory[{}];", position, integer(c));
    if (op == Op::sum) line("path.sum(v{}, {});", a, integer(c));
    if (op == Op::record) line("path.record(v{}, {});", a, integer(c));
    if (op == Op::spread) line("path.spread(v{}, v{}, {});", a, b, c);
    if (op == Op::flush) line("path.flush({}, {});", b, integer(c));
  }

  void write_body(int number) {
    const Code& body = rolled_.pieces[number].body;
    int reals = 0;
    for (int position = 0; const Statement& statement : body.statements) {
      const auto [kind, op, a, b, c] = statement;
      if (kind == Kind::operation) write_operation(position, statement);
      if (kind == Kind::literal) line("const Real v{} = Real({:a});", position, listing_.numbers[a].value);
      if (kind == Kind::from_register) line("const Real v{} = r{};", position, a);
      if (kind == Kind::from_memory) line("const Real v{} = {};", position, memory(statement, 0));
      if (kind == Kind::to_memory) line("{} = v{};", memory(statement, 0), c);
      if (kind == Kind::constant && fixed_places_[number][a] != varying) {
        line("const Real v{} = launch.fixed[{}];", position, fixed_places_[number][a]);
      } else if (kind == Kind::constant) {
        const auto [packet, within] = std::div(reals++, reals_in_packet());
        if (within == 0) line("const auto c{0} = packet(reals, {0});", packet);
        line("const Real v{} = c{}.at[{}];", position, packet, within);
      }
      ++position;
    }
    line("reals += {};", round_up(reals, reals_in_packet()));
  }

  /// In a loop, the loads for the next turn were made before the body, so that it hides their latency.
  void write_exit(const Code& body, const Code& exit, bool in_loop) {
    for (auto position = body.statements.size(); const Statement& statement : exit.statements) {
      const auto [kind, op, a, b, c] = statement;
      if (kind == Kind::from_register) line("const Real v{} = r{};", position, a);
      if (kind == Kind::from_memory)
        line("const Real v{} = {};", position,
             in_loop ? fmt::format("next{}", position) : memory(statement, body.integer_count));
      if (kind == Kind::to_memory) line("{} = v{};", memory(statement, body.integer_count), c);
      if (kind == Kind::to_register) line("r{} = v{};", a, c);
      ++position;
    }
    line("integers += {};", round_up(body.integer_count + exit.integer_count, integers_in_packet));
  }

  void write_early_loads(const Code& body, const Code& exit) {
    for (auto position = body.statements.size(); const Statement& statement : exit.statements) {
      if (statement.kind == Kind::from_memory)
        line("Real next{0}; if (repeat.count > 1) next{0} = {1};", position,
             memory(statement, body.integer_count));
      ++position;
    }
  }

  static int registers_filled(const Code& exit) {
    return static_cast<int>(std::ranges::count(exit.statements, Kind::to_register, &Statement::kind));
  }

  /// Tells the compiler that some registers hold nothing, so that it can use them within a piece.
  void write_unused(int first, int end) {
    for (int k = first; k < end; ++k)
      line("asm(\"\" : \"={}\"(r{}));", options_.real_bytes == 4 ? 'f' : 'd', k);
  }

  void write_piece(int number) {
    const auto& [body, exits] = rolled_.pieces[number];
    const int loop_exit = loop_exits_[number];
    line("case {}:\n#pragma unroll 1\nfor (;;) {{", number);
    if (loop_exit >= 0) write_early_loads(body, exits[loop_exit]);
    write_body(number);
    if (loop_exit >= 0) {
      line("if (--repeat.count > 0) {{");
      write_exit(body, exits[loop_exit], true);
      line("continue;\n}}");
    }
    int most_filled = 0;
    for (const Code& exit : exits) most_filled = std::max(most_filled, registers_filled(exit));
    line("switch (repeat.exit) {{");
    for (std::size_t k = 0; k < exits.size(); ++k) {
      line("{}: {{", k + 1 < exits.size() ? fmt::format("case {}", k) : "default");
      write_exit(body, exits[k], false);
      write_unused(registers_filled(exits[k]), most_filled);
      line("}} break;");
    }
    line("}}\nbreak;\n}}");
    write_unused(most_filled, rolled_.register_count);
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
  /// For each piece, this is the exit that its loop takes, or -1 if it has no loop.
  std::vector<int> loop_exits_;
  CudaKernel kernel_;
};

}  // namespace

CudaKernel write_kernel(const Listing& listing, const KernelOptions& options) {
  return KernelWriter(listing, options).write();
}

}  // namespace gridstride::finance::script
