#include "finance/script/language/tokens.hpp"

#include <algorithm>
#include <tao/pegtl/ascii.hpp>
#include <tao/pegtl/memory_input.hpp>
#include <tao/pegtl/parse.hpp>
#include <tao/pegtl/rules.hpp>

namespace gridstride::finance::script::language {
namespace {

/// These rules follow "Lexical analysis" in the Python Language Reference.
namespace grammar {

using namespace tao::pegtl;

struct LineEnd : sor<string<'\r', '\n'>, one<'\n', '\r'>> {};
struct Newline : LineEnd {};
struct Continuation : seq<one<'\\'>, LineEnd> {};
struct Blanks : plus<blank> {};
struct Comment : seq<one<'#'>, star<not_one<'\n', '\r'>>> {};

struct Escape : seq<one<'\\'>, sor<LineEnd, any>> {};
template <char Quote>
struct LongString : seq<three<Quote>, until<three<Quote>, sor<Escape, any>>> {};
template <char Quote>
struct ShortString
    : seq<not_at<three<Quote>>, one<Quote>, until<one<Quote>, sor<Escape, not_one<'\n', '\r'>>>> {};
struct String : seq<rep_opt<2, one<'r', 'R', 'u', 'U', 'f', 'F', 'b', 'B'>>,
                    sor<LongString<'"'>, LongString<'\''>, ShortString<'"'>, ShortString<'\''>>> {};

struct Digits : seq<digit, star<opt<one<'_'>>, digit>> {};
struct Mantissa : sor<seq<Digits, opt<one<'.'>, opt<Digits>>>, seq<one<'.'>, Digits>> {};
struct Exponent : seq<one<'e', 'E'>, opt<one<'+', '-'>>, Digits> {};
/// Letters that follow a number stay with it, so that the parser can refuse 6M or 0x10 as a whole.
struct Number : seq<Mantissa, opt<Exponent>, star<identifier_other>> {};

struct Name : identifier {};
struct Opening : one<'(', '[', '{'> {};
struct Closing : one<')', ']', '}'> {};
struct Operation : sor<two<'*'>, two<'/'>, two<'<'>, two<'>'>,
                       one<'+', '-', '*', '/', '%', '&', '|', '^', '@', '<', '>', '=', '!', ':'>> {};
struct Symbol : sor<string<'-', '>'>, seq<Operation, opt<one<'='>>>, one<',', ';', '.', '~'>> {};
struct Stray : any {};

struct Text : until<eof, sor<Blanks, Newline, Comment, Continuation, String, Name, Number, Opening, Closing,
                             Symbol, Stray>> {};

}  // namespace grammar

/// Turns the grammar's matches into tokens, and the layout of lines into newlines, indents and dedents.
class Layout {
 public:
  explicit Layout(Progress& progress) : line_(progress.line) {}

  void add(Token::Kind kind, std::string_view text) {
    if (!in_statement_) indent();
    in_statement_ = true;
    tokens_.push_back({kind, text, line_});
  }

  void take(grammar::Name /*rule*/, std::string_view text) { add(Token::Kind::name, text); }
  void take(grammar::Number /*rule*/, std::string_view text) { add(Token::Kind::number, text); }
  void take(grammar::Symbol /*rule*/, std::string_view text) { add(Token::Kind::symbol, text); }
  void take(grammar::Blanks /*rule*/, std::string_view text) { margin_ = text; }

  void take(grammar::String /*rule*/, std::string_view text) {
    add(Token::Kind::string, text);
    // A string ends with a quote, so a character follows every carriage return.
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n')) ++line_;
    }
  }

  void take(grammar::Opening /*rule*/, std::string_view text) {
    add(Token::Kind::symbol, text);
    brackets_.push_back(tokens_.back());
  }

  void take(grammar::Closing /*rule*/, std::string_view text) {
    require(!brackets_.empty(), "'{}' closes nothing", text);
    const Token opening = brackets_.back();
    require(std::string_view("([{").find(opening.text) == std::string_view(")]}").find(text),
            "'{}' does not match the '{}' on line {}", text, opening.text, opening.line);
    brackets_.pop_back();
    add(Token::Kind::symbol, text);
  }

  void take(grammar::Newline /*rule*/, std::string_view /*text*/) {
    if (brackets_.empty()) end_statement();
    margin_ = {};
    ++line_;
  }

  void take(grammar::Continuation /*rule*/, std::string_view /*text*/) {
    require(in_statement_, "a line cannot start with a backslash");
    ++line_;
  }

  [[noreturn]] static void take(grammar::Stray /*rule*/, std::string_view text) {
    const auto byte = static_cast<unsigned char>(text[0]);
    require(byte != '"' && byte != '\'', "a string is never closed");
    require(byte != '\\', "nothing may follow a backslash on its line");
    require(byte < 0x80, "characters outside ASCII are allowed only in strings and comments");
    require(byte > ' ' && byte < 0x7f, "the control character {:#04x} is not allowed", byte);
    refuse("the character '{}' is not allowed", text);
  }

  std::vector<Token> finish() {
    if (!brackets_.empty()) {
      line_ = brackets_.back().line;
      refuse("'{}' is never closed", brackets_.back().text);
    }
    end_statement();
    if (!tokens_.empty()) line_ = tokens_.back().line;
    for (; margins_.size() > 1; margins_.pop_back()) tokens_.push_back({Token::Kind::dedent, {}, line_});
    tokens_.push_back({Token::Kind::end, {}, line_});
    return std::move(tokens_);
  }

 private:
  void end_statement() {
    if (in_statement_) tokens_.push_back({Token::Kind::newline, {}, line_});
    in_statement_ = false;
  }

  /// Margins are compared as text, so the meaning never depends on the width of a tab.
  void indent() {
    if (margins_.empty()) margins_.push_back(margin_);
    if (margin_.size() > margins_.back().size() && margin_.starts_with(margins_.back())) {
      margins_.push_back(margin_);
      tokens_.push_back({Token::Kind::indent, {}, line_});
    }
    while (margin_ != margins_.back()) {
      margins_.pop_back();
      require(!margins_.empty(), "the indentation matches no enclosing block; check its tabs and spaces");
      tokens_.push_back({Token::Kind::dedent, {}, line_});
    }
  }

  int& line_;
  std::vector<Token> tokens_;
  std::vector<Token> brackets_;
  /// These are the margins of the open blocks, from that of the first statement.
  std::vector<std::string_view> margins_;
  std::string_view margin_;
  bool in_statement_ = false;
};

template <class Rule>
struct Report : tao::pegtl::nothing<Rule> {};

/// Reports the rules that Layout takes.
template <class Rule>
  requires requires(Layout layout) { layout.take(Rule{}, std::string_view{}); }
struct Report<Rule> {
  template <class Match>
  static void apply(const Match& match, Layout& layout) {
    layout.take(Rule{}, match.string_view());
  }
};

}  // namespace

std::vector<Token> tokenize(std::string_view text, Progress& progress) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  tao::pegtl::memory_input<tao::pegtl::tracking_mode::lazy> input(text, "");
  Layout layout(progress);
  tao::pegtl::parse<grammar::Text, Report>(input, layout);
  return layout.finish();
}

std::string excerpt(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 60);
  // The cut must not fall inside a character of UTF-8.
  while (length > 0 && length < text.size() && (static_cast<unsigned char>(text[length]) & 0xc0U) == 0x80)
    --length;
  std::string shown(text.substr(0, length));
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' '; }, ' ');
  return fmt::format("'{}{}'", shown, length < text.size() ? "..." : "");
}

}  // namespace gridstride::finance::script::language
