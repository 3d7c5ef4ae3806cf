/// Builds the syntax tree by recursive descent. It never goes back over a token, so its time is linear.
#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <span>

#include "finance/script/language/literals.hpp"
#include "finance/script/language/syntax.hpp"
#include "finance/script/language/tokens.hpp"

namespace gridstride::finance::script::language {
namespace {

/// The levels of precedence, from the loosest.
enum Precedence : std::uint8_t {
  logical_or,
  logical_and,
  logical_not,
  comparing,
  bitwise_or,
  bitwise_and,
  adding,
  multiplying,
  signing
};

struct Spelling {
  std::string_view text;
  Precedence precedence;
  Operator meaning{};
};

constexpr std::array<Spelling, 20> infix_operators{{
    {"or", logical_or},
    {"and", logical_and},
    {"<", comparing, Operator::less},
    {"<=", comparing, Operator::at_most},
    {">", comparing, Operator::greater},
    {">=", comparing, Operator::at_least},
    {"==", comparing, Operator::equal},
    {"!=", comparing, Operator::unequal},
    {"in", comparing, Operator::in},
    {"not", comparing, Operator::not_in},
    {"is", comparing, Operator::is},
    {"|", bitwise_or, Operator::bit_or},
    {"&", bitwise_and, Operator::bit_and},
    {"+", adding, Operator::add},
    {"-", adding, Operator::subtract},
    {"*", multiplying, Operator::multiply},
    {"/", multiplying, Operator::divide},
    {"//", multiplying, Operator::floor_divide},
    {"%", multiplying, Operator::modulo},
    {"**", signing, Operator::power},
}};

constexpr auto keywords =
    std::to_array<std::string_view>({"and", "break", "continue", "elif", "else", "for", "if", "in", "is",
                                     "not", "or", "pass", "return", "True", "False", "None"});

/// These are Python's, and left out of the language.
constexpr auto forbidden_tokens = std::to_array<std::string_view>(
    {"as",     "assert", "async",  "await",    "class", "def", "del",   "except", "finally", "from",
     "global", "import", "lambda", "nonlocal", "raise", "try", "while", "with",   "yield",   "{",
     "^",      "^=",     "~",      "@",        "@=",    "<<",  "<<=",   ">>",     ">>=",     ":="});

bool is_among(std::span<const std::string_view> words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

const Spelling* infix_operator(std::string_view text) {
  const auto* found = std::ranges::find(infix_operators, text, &Spelling::text);
  return found == infix_operators.end() ? nullptr : found;
}

std::string_view advice_on(std::string_view token) {
  if (token == "import" || token == "from") return "; math.exp and its likes need none";
  if (token == "while") return "; use for, with break";
  if (token == "def") return ", unless the whole script is one function";
  if (token == "^") return "; a power is written **";
  if (token == "{") return ", which has no dictionaries or sets";
  return "";
}

// NOLINTBEGIN(misc-no-recursion): Nesting bounds the depth.
class Parser {
 public:
  Parser(std::string_view text, Progress& progress)
      : line_(progress.line), tokens_(tokenize(text, progress)) {
    line_ = tokens_[0].line;
  }

  SyntaxTree script() {
    while (skip_bare_string()) accept(Token::Kind::newline);
    tree_.body = at("@") || at("def") ? function() : statements(Token::Kind::end);
    require(peek().kind == Token::Kind::end, "nothing may follow the function, for it is the whole script");
    return std::move(tree_);
  }

 private:
  using Kind = Syntax::Kind;

  class Nesting {
   public:
    explicit Nesting(int& depth) : depth_(depth) { check_depth(++depth_); }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --depth_; }

   private:
    int& depth_;
  };

  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  [[nodiscard]] bool at(std::string_view text) const { return peek().text == text; }
  [[nodiscard]] bool at_statement_end() const { return at(";") || peek().kind == Token::Kind::newline; }

  void advance() {
    ++next_;
    line_ = peek().line;
  }

  bool accept(std::string_view text) {
    if (!at(text)) return false;
    advance();
    return true;
  }

  bool accept(Token::Kind kind) {
    if (peek().kind != kind) return false;
    advance();
    return true;
  }

  void expect(std::string_view text) {
    if (!accept(text)) unexpected(excerpt(text));
  }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    const Token& token = peek();
    require(!is_among(forbidden_tokens, token.text), "'{}' is not allowed in a script{}", token.text,
            advice_on(token.text));
    require(token.kind != Token::Kind::indent, "this line is indented, but no block starts here");
    refuse("expected {}, but found {}", wanted,
           token.text.empty() ? "the end of the line" : excerpt(token.text));
  }

  int add(Syntax node) {
    tree_.nodes.push_back(std::move(node));
    return static_cast<int>(tree_.nodes.size()) - 1;
  }

  int intern(std::string name) {
    const auto [entry, added] = names_.try_emplace(name, static_cast<int>(names_.size()));
    if (added) tree_.names.push_back(std::move(name));
    return entry->second;
  }

  std::string identifier() {
    const std::string_view text = peek().text;
    if (peek().kind != Token::Kind::name || is_among(keywords, text) || is_among(forbidden_tokens, text)) {
      unexpected("a name or a value");
    }
    advance();
    return std::string(text);
  }

  /// Skips a decorator or an annotation, which may be any Python, up to one of `ends` or the end of the line.
  void skip_until(std::initializer_list<std::string_view> ends) {
    for (int open = 0; peek().kind != Token::Kind::newline && peek().kind != Token::Kind::end; advance()) {
      if (open == 0 && is_among(ends, peek().text)) return;
      if (at("(") || at("[") || at("{")) ++open;
      if (at(")") || at("]") || at("}")) --open;
    }
  }

  /// Skips the type in an assignment such as `x: list[float] | None = []`.
  void skip_type() {
    do {
      if (!accept("None")) identifier();
      if (accept("[")) {
        skip_until({"]"});
        expect("]");
      }
    } while (accept("|"));
    if (!at("=")) unexpected("'='");
  }

  /// Skips a docstring, if one is the whole of a line.
  bool skip_bare_string() {
    if (peek().kind != Token::Kind::string || peek(1).kind != Token::Kind::newline) return false;
    // An f-string would run the code in it.
    if (peek().text.find_first_of("fF") < peek().text.find_first_of("'\"")) return false;
    advance();
    return true;
  }

  int function() {
    while (accept("@")) {
      skip_until({});
      accept(Token::Kind::newline);
    }
    expect("def");
    identifier();
    expect("(");
    while (!at(")")) {
      parameter();
      if (!accept(",")) break;
    }
    expect(")");
    if (accept("->")) skip_until({":"});
    return suite();
  }

  void parameter() {
    if (peek(1).text == "," || peek(1).text == ")") {
      if (accept("*") || accept("/")) return;
    }
    require(!at("*") && !at("**"), "*args and **kwargs are not allowed in a script");
    Syntax node{.kind = Kind::parameter, .line = line_, .index = intern(identifier())};
    if (accept(":")) skip_until({",", "=", ")"});
    if (accept("=")) node.children = {expression()};
    tree_.parameters.push_back(add(std::move(node)));
  }

  int statements(Token::Kind end) {
    Syntax block{Kind::block, line_};
    while (!accept(end)) {
      if (at("if")) {
        block.children.push_back(branches());
      } else if (at("for")) {
        block.children.push_back(loop());
      } else {
        simple_statements(block);
      }
    }
    return add(std::move(block));
  }

  /// Reads a colon and the block after it.
  int suite() {
    const Nesting nesting(depth_);
    expect(":");
    if (accept(Token::Kind::newline)) {
      require(accept(Token::Kind::indent), "expected an indented block");
      return statements(Token::Kind::dedent);
    }
    Syntax block{Kind::block, line_};
    simple_statements(block);
    return add(std::move(block));
  }

  int branches() {
    Syntax node{Kind::branches, line_};
    expect("if");
    do {
      node.children.push_back(expression());
      node.children.push_back(suite());
    } while (accept("elif"));
    if (accept("else")) node.children.push_back(suite());
    return add(std::move(node));
  }

  int loop() {
    Syntax node{Kind::loop, line_, {loop_target(), expressions()}};
    ++loops_;
    node.children.push_back(suite());
    --loops_;
    require(!at("else"), "'else' after a loop is not allowed in a script");
    return add(std::move(node));
  }

  /// Reads `for`, the names after it, and `in`.
  int loop_target() {
    expect("for");
    const int target = tuple_of([&] { return primary(); });
    check_target(target, false);
    expect("in");
    return target;
  }

  void check_target(int target, bool allow_items) const {
    const Syntax& node = tree_.nodes[target];
    if (node.kind == Kind::list || node.kind == Kind::tuple) {
      for (const int child : node.children) check_target(child, allow_items);
    } else if (node.kind == Kind::subscript && allow_items) {
      require(tree_.nodes[node.children.back()].kind != Kind::slice,
              "assigning to a slice is not allowed in a script");
    } else {
      require(node.kind == Kind::name && tree_.names[node.index].find('.') == std::string::npos,
              "only a name{} can be assigned to", allow_items ? " or an item of a list" : "");
    }
  }

  void simple_statements(Syntax& block) {
    do {
      if (const auto statement = simple_statement()) block.children.push_back(*statement);
    } while (accept(";") && peek().kind != Token::Kind::newline);
    if (!accept(Token::Kind::newline)) unexpected("the end of the line");
  }

  std::optional<int> simple_statement() {
    const int line = line_;
    if (accept("pass") || skip_bare_string()) return {};
    if (at("break") || at("continue")) {
      require(loops_ > 0, "'{}' is outside a loop", peek().text);
      const Kind kind = at("break") ? Kind::break_loop : Kind::continue_loop;
      advance();
      return add({kind, line});
    }
    if (accept("return")) {
      accept("None");
      require(at_statement_end(), "a script returns no value; it makes its payments with pay(amount, t)");
      return add({Kind::stop, line});
    }
    const int first = expressions();
    if (accept(".")) return append(first, line);
    if (tree_.nodes[first].kind == Kind::name && accept(":")) skip_type();
    if (at("=")) return assignment(first, line);
    const std::string_view symbol = peek().text;
    const Spelling* spelling =
        symbol.ends_with('=') ? infix_operator(symbol.substr(0, symbol.size() - 1)) : nullptr;
    return spelling == nullptr ? first : update(first, spelling->meaning, line);
  }

  int append(int list, int line) {
    const Kind kind = tree_.nodes[list].kind;
    require(kind == Kind::name || kind == Kind::subscript, "append() must be a statement of its own");
    expect("append");
    expect("(");
    const int item = expression();
    accept(",");
    expect(")");
    require(at_statement_end(), "append() must be a statement of its own");
    return add({Kind::append, line, {list, item}});
  }

  int assignment(int first, int line) {
    Syntax node{Kind::assignment, line, {first}};
    while (accept("=")) {
      check_target(node.children.back(), true);
      node.children.push_back(expressions());
    }
    return add(std::move(node));
  }

  int update(int target, Operator meaning, int line) {
    const Kind kind = tree_.nodes[target].kind;
    require(kind != Kind::list && kind != Kind::tuple, "{} takes one target", peek().text);
    check_target(target, true);
    advance();
    return add(
        {.kind = Kind::update, .line = line, .children = {target, expressions()}, .operators = {meaning}});
  }

  /// Reads one item, or a tuple without brackets.
  template <class Item>
  int tuple_of(const Item& item) {
    const int line = line_;
    const int first = item();
    if (!at(",")) return first;
    Syntax node{Kind::tuple, line, {first}};
    while (accept(",") && !at_statement_end() && !at("=") && !at(":") && !at("in"))
      node.children.push_back(item());
    return add(std::move(node));
  }

  int expressions() {
    return tuple_of([&] { return expression(); });
  }

  int expression() {
    const Nesting nesting(depth_);
    const int line = line_;
    const int value = operation(logical_or);
    if (!accept("if")) return value;
    const int condition = operation(logical_or);
    expect("else");
    return add({Kind::conditional, line, {condition, value, expression()}});
  }

  /// Reads the operators that bind at least as tightly as `loosest`, by precedence climbing.
  int operation(int loosest) {
    int left = operand(loosest);
    for (const Spelling* next = infix_operator(peek().text);
         next != nullptr && next->precedence >= loosest;) {
      const Precedence level = next->precedence;
      Syntax node{kind_at(level), tree_.nodes[left].line, {left}};
      for (; next != nullptr && next->precedence == level; next = infix_operator(peek().text)) {
        node.operators.push_back(take_operator(*next));
        node.children.push_back(operation(level + 1));
      }
      left = add(std::move(node));
    }
    return left;
  }

  static Kind kind_at(Precedence level) {
    if (level == logical_or) return Kind::disjunction;
    if (level == logical_and) return Kind::conjunction;
    return level == comparing ? Kind::comparison : Kind::arithmetic;
  }

  Operator take_operator(const Spelling& spelling) {
    advance();
    if (spelling.meaning == Operator::not_in) expect("in");
    if (spelling.meaning != Operator::is) return spelling.meaning;
    const bool negated = accept("not");
    require(at("None"), "'is' is allowed only before None; use ==");
    return negated ? Operator::is_not : Operator::is;
  }

  /// Reads a value with its prefixes and its exponent.
  int operand(int loosest) {
    const int line = line_;
    if (loosest <= logical_not && accept("not")) {
      const Nesting nesting(depth_);
      return add({Kind::negation, line, {operation(logical_not)}});
    }
    if (at("-") || at("+")) {
      const Nesting nesting(depth_);
      const Kind kind = at("-") ? Kind::minus : Kind::plus;
      advance();
      return add({kind, line, {operand(signing)}});
    }
    const int base = primary();
    if (!accept("**")) return base;
    const Nesting nesting(depth_);
    return add({.kind = Kind::arithmetic,
                .line = line,
                .children = {base, operand(signing)},
                .operators = {Operator::power}});
  }

  int primary() {
    const int line = line_;
    const bool starts_statement = next_ == 0 || tokens_[next_ - 1].text.empty() ||
                                  tokens_[next_ - 1].text == ";" || tokens_[next_ - 1].text == ":";
    int value = atom();
    if (at("[")) {
      Syntax node{Kind::subscript, line, {value}};
      while (accept("[")) node.children.push_back(subscript());
      value = add(std::move(node));
    }
    require(!at("("), "only the language's own functions can be called");
    if (at(".")) {
      if (peek(1).text != "append") {
        refuse(
            "the attribute {} is not allowed in a script, which has only a list's append() and math's "
            "functions",
            excerpt(peek(1).text));
      }
      require(starts_statement, "append() must be a statement of its own");
    }
    return value;
  }

  /// Reads an index or a slice, and the bracket after it.
  int subscript() {
    const int line = line_;
    const auto bound = [&] { return at(":") || at("]") ? add({Kind::none, line}) : expression(); };
    int index = at(":") ? bound() : expression();
    if (accept(":"))
      index = add({Kind::slice, line, {index, bound(), accept(":") ? bound() : add({Kind::none, line})}});
    expect("]");
    return index;
  }

  int atom() {
    const int line = line_;
    if (peek().kind == Token::Kind::number) {
      const double number = number_literal(peek().text);
      advance();
      return add({.kind = Kind::number, .line = line, .number = number});
    }
    if (peek().kind == Token::Kind::string) {
      std::string text;
      for (; peek().kind == Token::Kind::string; advance()) text += string_literal(peek().text);
      tree_.strings.push_back(std::move(text));
      return add({.kind = Kind::string, .line = line, .index = static_cast<int>(tree_.strings.size()) - 1});
    }
    if (accept("True")) return add({.kind = Kind::truth, .line = line, .number = 1});
    if (accept("False")) return add({Kind::truth, line});
    if (accept("None")) return add({Kind::none, line});
    if (accept("(")) return bracketed({Kind::tuple, line}, ")");
    if (accept("[")) return bracketed({Kind::list, line}, "]");
    require(!at("*") && !at("**"), "unpacking with * is not allowed in a script");
    std::string name = identifier();
    if ((name == "math" || name == "datetime") && accept(".")) name.append(".").append(identifier());
    const int index = intern(std::move(name));
    return accept("(") ? call({.kind = Kind::call, .line = line, .index = index})
                       : add({.kind = Kind::name, .line = line, .index = index});
  }

  /// Reads what follows the opening bracket of a list or a tuple.
  int bracketed(Syntax node, std::string_view closing) {
    if (accept(closing)) return add(std::move(node));
    const int first = expression();
    if (at("for")) {
      const int result =
          comprehension(node.kind == Kind::list ? Kind::comprehension : Kind::generator, first);
      expect(closing);
      return result;
    }
    if (node.kind == Kind::tuple && accept(closing)) return first;
    node.children = {first};
    while (accept(",") && !at(closing)) node.children.push_back(expression());
    expect(closing);
    return add(std::move(node));
  }

  int comprehension(Kind kind, int item) {
    const Nesting nesting(depth_);
    Syntax node{kind, tree_.nodes[item].line, {item}};
    while (at("for") || at("if")) {
      node.children.push_back(accept("if")
                                  ? operation(logical_or)
                                  : add({Kind::for_clause, line_, {loop_target(), operation(logical_or)}}));
    }
    return add(std::move(node));
  }

  int call(Syntax node) {
    for (bool named = false; !at(")");) {
      if (peek(1).text == "=") {
        Syntax keyword{.kind = Kind::keyword, .line = line_, .index = intern(identifier())};
        advance();
        keyword.children = {expression()};
        node.children.push_back(add(std::move(keyword)));
        named = true;
      } else {
        require(!named, "an argument without a name cannot follow one with a name");
        node.children.push_back(expression());
        if (node.children.size() == 1 && at("for")) {
          node.children[0] = comprehension(Kind::generator, node.children[0]);
          break;
        }
      }
      if (!accept(",")) break;
    }
    expect(")");
    return add(std::move(node));
  }

  /// It is the line of the next token.
  int& line_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int depth_ = 0;
  int loops_ = 0;
  std::map<std::string, int> names_;
  SyntaxTree tree_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

SyntaxTree parse(std::string_view text, Progress& progress) {
  return Parser(text, progress).script();
}

}  // namespace gridstride::finance::script::language
