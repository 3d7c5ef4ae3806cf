#include <gmock/gmock.h>

#include <array>
#include <random>

#include "finance/script/language/payoffs.hpp"
#include "gridstride/error.hpp"

namespace gridstride::finance::script {
namespace {

using namespace std::chrono_literals;
using payoffs::Kind;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

Setting one_asset() {
  return {.today = 2026y / 1 / 1, .assets = {"Acme"}};
}

Payoff unrolled(const Script& script, const Setting& setting = one_asset()) {
  Payoff payoff = unroll(script, setting);
  EXPECT_EQ(payoffs::broken_promise(payoff), "") << script.text;
  return payoff;
}

std::string refusal(const Script& script, const Setting& setting = one_asset()) {
  try {
    unrolled(script, setting);
  } catch (const InputError& error) {
    return error.what();
  }
  return "it was accepted";
}

std::string times(int count, const std::string& text) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

struct Accepted {
  const char* text;
  std::initializer_list<double> amounts;
};

/// Runs each script on a path whose price is 100 today, and then 110, 90, 120 and 80 at each year's end.
void expect_amounts(std::initializer_list<Accepted> cases) {
  for (const auto& [text, amounts] : cases) {
    ASSERT_EQ(refusal({text}), "it was accepted") << text;
    EXPECT_EQ(payoffs::amounts(unrolled({text}), {100, 110, 90, 120, 80}), std::vector(amounts)) << text;
  }
}

struct Refused {
  std::string text;
  int line;
  const char* words;
};

void expect_refusals(std::initializer_list<Refused> cases) {
  for (const auto& [text, line, words] : cases) {
    const std::string message = refusal({text, "a.payoff"});
    EXPECT_THAT(message, StartsWith("a.payoff:" + std::to_string(line) + ": ")) << text.substr(0, 200);
    EXPECT_THAT(message, HasSubstr(words)) << text.substr(0, 200);
  }
}

TEST(ScriptLanguage, ReadsPythonsLayout) {
  expect_amounts({
      {"\xEF\xBB\xBF# note\r\n\r\nif True:\r\n\tpay(1, 1)  # \xC3\xA9\r\n  # note\r\n\tpay(2, 1)", {1, 2}},
      {"    x = 1 + \\\n  2\n    pay(\nx,\n\n 1,)\n", {3}},
      {"'''A\n\"note\"\n'''\nx = 1; y = 2;\nif x: pay(x, 1); pay(y, 1)\nelse: pass", {1, 2}},
      {"x: float = 1_0.5e-1_0 * 0 + .5 + 1.\npay(x, 0)", {1.5}},
      {"@gs.payoff(a={1: 2})\ndef f(a: dict[str, int] = 2, *, b=[3, 4], c=None) -> None:\n  'Note'\n"
       "  if c is None: pay(a * b[1], 1)\n  return",
       {8}},
  });
}

TEST(ScriptLanguage, FoldsConstantsAsPythonDoes) {
  for (const std::string truth : {
           "-2 ** 2 == -4 and 2 ** -1 == .5 and 2 ** 3 ** 2 == 512 and 7 - 2 - 1 == 4 and 8 / 2 * 4 == 16",
           "(-7 // 2, -7 % 2, 7 % -2, 1 // 0.1, 5.5 % 2) == (-4, 1, -1, 9, 1.5)",
           "[round(2.5), round(3.5), round(2.675, 2), int(-1.7), math.ceil(1.2)] == [2, 4, 2.67, -1, 2]",
           "1 < 2 <= 2 != 3 and not 3 > 2 > 2 and not 1 > 2 > 1 / 0 and True + True == 2",
           "(0 or 5, 2 and 3, 0 and 1 / 0, [] or 7, '' or 'a' \"b\") == (5, 3, 0, 7, 'ab')",
           "2 in [1, 2] and 'c' not in ('a', 'b') and [1] != (1,) and None != 0",
           "[1, 2, 3, 4][::-2] == [4, 2] and [1, 2, 3][-9:-1] == [1, 2] and [1, 2][5:] == []",
           "list(range(10, 0, -3)[1:]) == [7, 4, 1] and 2 * [1] + [2] * -1 == [1, 1]",
           "[i * j for i in range(3) if i for j in range(i + 1)] == [0, 1, 0, 2, 4]",
           "list(enumerate(zip([1, 2, 3], reversed((4, 5))), start=1)) == [(1, (1, 5)), (2, (2, 4))]",
           "min(3, 1, 2) + max([4, 5]) + sum((x for x in [1, 2]), 10) + len(range(5)) + abs(-1) == 25",
           "all([]) and not any([0, '']) and sorted([2, 3, 1], reverse=True) == [3, 2, 1]",
           "math.exp(0) + log(1) + sqrt(4) == 3 and -math.inf == float('-inf') < 0",
           "date(2027, 1, 1) == 1 == '2027-01-01' and '2025-01-01' < 0",
       }) {
    expect_amounts({{("pay(" + truth + ", 1)").c_str(), {1}}});
  }
}

TEST(ScriptLanguage, AssignsAndAliasesAsPythonDoes) {
  expect_amounts({
      {"a = b = [1]\na += (2,)\nb.append(3)\nc = a + [4]\nc[0] = 9\npay(sum(a), 1)", {6}},
      {"a, (b, c) = 1, [2, 3]\na, b = b, a\na **= 3\na //= 3\npay(100 * a + 10 * b + c, 1)", {213}},
      {"m = [[0] * 2] * 2\nm[0][-1] += 5\npay(m[1][1], 1)", {5}},
      {"x = 7\ny = [x for x in range(3)]\npay(x, 1)", {7}},
      {"a = [1, 1, 1]\nfor i, x in enumerate(a):\n  if i < 2: a[i + 1] += x\npay(a[2], 1)", {3}},
      {"a = [1]\nfor x in a:\n  if x < 3: a.append(x + 1)\npay(len(a), 1)", {3}},
  });
}

TEST(ScriptLanguage, FollowsEachPathThroughItsBranches) {
  expect_amounts({
      {"for t in 1, 2, 3:\n  if spot(t) > 115: x = 1\n  elif spot(t) > 100: x = 2\n  else: x = 3\n  pay(x, "
       "t)",
       {2, 3, 1}},
      {"n = 0\nfor t in range(1, 5):\n  if spot(t) < 95: continue\n  n += t\n  if spot(t) > 115: break\n"
       "  pay(n, t)\npay(10 * n + t, 4)",
       {1, 43}},
      {"for i in 1, 3:\n  for t in i, i + 1:\n    if spot(t) > 115: return\n    if spot(t) > 100: break\n"
       "    pay(t, t)\n  pay(10 * i, 4)\npay(99, 4)",
       {10}},
      {"a = b = [1, 2]\nif spot(1) > 100: a[0] = 5\nelse: b[1] = 6\npay(sum(b), 1)", {7}},
      {"a = [1, 2]\nif spot(1) > 100: a = [3]; a.append(4)\na[0] += 1\npay(sum(a), 1)", {8}},
      {"pay((spot(1) - 110 or 5) + (spot(1) and 2) + (90 < spot(1) < 100), 1)", {7}},
      {"pay(sum(t for t in range(5) if spot(t) > 100), 4)\npay(sorted(spot(t) for t in range(5))[1], 4)",
       {4, 90}},
      {"hit = False\nfor t in 1, 2: hit |= spot(t) < 95\npay(hit * spot(1) ** 2 + spot(0) ** -1, 2)",
       {12100.01}},
      {"if spot(1) < 0: pay(1 / 0 + log(-1) + 1 % 0 + 1e200 ** 2, 1)\npay(1, 1)", {1}},
  });
}

TEST(ScriptLanguage, KnowsWhatHoldsUnderACondition) {
  expect_amounts({
      {"alive = spot(0) > 0\nfor t in 1, 2, 3:\n  if alive: level = spot(t)\n"
       "  if alive and level < 95:\n    pay(level, t)\n    alive = False",
       {90}},
      {"if spot(1) > 100: x = 1\nif spot(2) < 100 and spot(1) > 100: pay(x, 2)", {1}},
      {"if spot(1) < 100: return\nelse: x = 2\npay(x, 1)", {2}},
      {"last = 0\nfor t in 1, 2, 3, 4:\n  pay(spot(t) - spot(last), t)\n  if spot(t) > 115: break\n  last = "
       "t",
       {10, -20, 30}},
      {"if spot(1) > 100: x, t = 1, 2\nelse: x, t = 3, 2\npay(x, t)", {1}},
      {"x = spot(4)\nup = spot(1) > 100\nif up: x = spot(1)\nif up: pay(x, 1)", {110}},
  });
}

TEST(ScriptLanguage, AFlagThatOnlyFallsIsAConjunctionWithItsLastValue) {
  for (const std::string body : {
           "if alive and spot(t) > 1: alive = False",
           "if spot(t) > 1 and alive: alive = False",
           "if spot(t) > 1: alive = False",
           "if alive:\n    if spot(t) > 1:\n      if spot(t) < 2: alive = False",
           "alive = alive and spot(t) > 1",
       }) {
    const Payoff payoff =
        unrolled({"alive = True\nfor t in range(4):\n  " + body + "\n  if alive: pay(1, t)"});
    const int before = payoff.actions[2].condition;
    const Expression& after = payoff.expressions[payoff.actions[3].condition];
    EXPECT_TRUE(after.kind == Kind::both && (after.a == before || after.b == before)) << body;
    EXPECT_EQ(payoff.actions[3].condition - before, before - payoff.actions[1].condition) << body;
  }
}

TEST(ScriptLanguage, TheShapeDoesNotDependOnTheNumbers) {
  const auto shape = [](double a, double b) {
    std::vector<std::tuple<Kind, int, int, int>> all;
    const Script script{.text = "x = a\nif spot(1) > a: x = b\npay(a * spot(1) + b + x, 1)",
                        .terms = {{"a", {a}}, {"b", {b}}}};
    for (const Expression& e : unrolled(script).expressions) all.emplace_back(e.kind, e.a, e.b, e.c);
    return all;
  };
  EXPECT_EQ(shape(1, 0), shape(2, 3));
  EXPECT_EQ(shape(1, 1), shape(2, 3));
}

TEST(ScriptLanguage, OrdersActionsAndJoinsNearTimes) {
  const Payoff payoff =
      unrolled({"cancel(1, .3, regress_on=[spot(.1 + .2), 5])\nexercise(spot('ACME', .3), .3)\n"
                "pay(bond(0, 1), .1 + .2)\npay(4, 0)\npay(5, -1)\nunused = spot(9)"});
  std::vector<int> lines(payoff.actions.size());
  std::ranges::transform(payoff.actions, lines.begin(), &Action::line);
  EXPECT_THAT(lines, ElementsAre(4, 3, 1, 2));
  EXPECT_THAT(payoff.actions[2].regressors, ElementsAre(payoff.actions[3].amount));
  EXPECT_EQ(payoff.observables.size(), 2);
  EXPECT_THAT(unrolled({"pay(swap_rate(1, '18M') + swap_rate(1, 1.5) + rate(2, 1, 2), 2)"}).observables,
              ElementsAre(Observable{Observable::Kind::swap_rate, 1, 0, 1, 2.5},
                          Observable{Observable::Kind::rate, 2, 0, 1, 2}));
}

TEST(ScriptLanguage, TakesThePastFromFixingsAndThenFromTheMarket) {
  Setting setting = one_asset();
  setting.past = [](const Observable& seen) { return seen.time > -3 ? std::optional(1000.0) : std::nullopt; };
  Script script{
      .text = "pay(spot(-1) + swap_rate(-1, 10) + rate(-.25, -.25, 0) + spot(-2), 0)",
      .fixings = {
          {"acme", 2025y / 1 / 1, 1}, {"120M", -1.0, 10}, {"", 2025y / 10 / 2, 100}, {"rate", -9.0, 0}}};
  const Payoff payoff = unrolled(script, setting);
  EXPECT_THAT(payoffs::amounts(payoff, {}), ElementsAre(1111));
  EXPECT_THAT(payoff.warnings, ElementsAre(HasSubstr("never uses the fixing of 'rate' at 2017-01-03")));
  script.text = "\npay(spot(date(2020, 2, 3)), 0)";
  EXPECT_THAT(refusal(script, setting), StartsWith("script:2: the fixing of 'Acme' at 2020-02-03"));
  script.text = "pay(spot(-.25) + bond(-.25, 1), 0)";
  EXPECT_THAT(refusal(script), HasSubstr("one fixing cannot stand for both"));
  script.fixings.push_back(script.fixings[0]);
  EXPECT_THAT(refusal(script), StartsWith("script: the fixing at 2025-01-01 (time -1) is given twice"));
}

TEST(ScriptLanguage, ReadsTermsAndWarnsOfIdleOnes) {
  Script script{.text = "def f(when, amounts, scale=2):\n  cap = 1\n  pay(scale * amounts[0] * cap, when)",
                .terms = {{"when", {2027y / 1 / 1}},
                          {"amounts", {std::vector<ScriptTerm>{{3.0}}}},
                          {"scael", {5.0}},
                          {"cap", {5.0}}}};
  const Payoff payoff = unrolled(script);
  EXPECT_THAT(payoffs::amounts(payoff, {}), ElementsAre(6));
  EXPECT_EQ(payoff.actions[0].time, 1);
  EXPECT_THAT(payoff.warnings, ElementsAre(HasSubstr("'cap', for it sets that name"),
                                           HasSubstr("never uses the term 'scael'")));
  EXPECT_THAT(refusal(script, {}),
              StartsWith("script:1: the term 'when': the date 2027-01-01 cannot be used"));
  script.terms.erase("when");
  script.first_line = 40;
  EXPECT_THAT(refusal(script), StartsWith("script:40: the parameter 'when'"));
  EXPECT_THAT(unrolled({""}).warnings, ElementsAre(HasSubstr("nothing left to pay")));
  EXPECT_THAT(unrolled({"pay(1, 0)"}).warnings, IsEmpty());
}

TEST(ScriptLanguage, AsksTheModelWhatItHas) {
  const Setting several{.assets = {"ab", "AB", "c"}};
  EXPECT_EQ(unrolled({"pay(spot('AB', 1), 1)"}, several).observables[0].asset, 1);
  EXPECT_THAT(refusal({"spot('Ab', 1)"}, several), HasSubstr("the assets are 'ab', 'AB', 'c'"));
  EXPECT_THAT(refusal({"spot(1)"}, several), HasSubstr("needs a name"));
  EXPECT_THAT(refusal({"spot(1)"}, {}), HasSubstr("has only rates"));
  EXPECT_EQ(refusal({"\nbond(1, 2)"}, {.check = [](const Observable&) { throw InputError("no bonds"); }}),
            "script:2: no bonds");
}

TEST(ScriptLanguage, RefusesTheRestOfPython) {
  expect_refusals({
      {"x = 1\nimport math", 2, "'import' is not allowed"},
      {"'''a\r\nb'''\nwhile True: pass", 3, "'while' is not allowed"},
      {"f = lambda x: x", 1, "'lambda' is not allowed"},
      {"x = {}", 1, "no dictionaries"},
      {"x = ().__class__", 1, "the attribute '__class__'"},
      {"def f():\n  def g(): pass", 2, "'def' is not allowed"},
      {"def f(): pass\nf()", 2, "nothing may follow"},
      {"def f():\n  return 1", 2, "returns no value"},
      {"if False:\n  open('a')", 2, "no function 'open'"},
      {"f'{1}'", 1, "prefix f"},
      {"x = [pay(1, t) for t in [1]]", 1, "statement of its own"},
      {"x = []\ny = x.append(1)", 2, "statement of its own"},
      {"x = (t for t in [1])", 1, "generator"},
      {"x = [1]\nx[:] = []", 2, "slice"},
      {"for x in []: pass\nelse: pass", 2, "after a loop"},
      {"x = 1 is 1", 1, "only before None"},
      {"x = max(*[1])", 1, "unpacking"},
      {"x = max([1], key=abs)", 1, "'key'"},
  });
}

TEST(ScriptLanguage, NamesTheLineOfAMistake) {
  expect_refusals({
      {"x = (1 +\n2\ny = 3", 1, "'(' is never closed"},
      {"x = [1,\n2)", 2, "on line 1"},
      {"x = 1\ny = 'a\n'", 2, "never closed"},
      {"x = 1\n  y = 2", 2, "is indented"},
      {"if 1:\n\tx = 1\n        y = 2", 3, "tabs and spaces"},
      {"if 1:\nx = 1", 2, "indented block"},
      {"x = 1 +\n", 1, "the end of the line"},
      {"x = 6M", 1, "'6M'"},
      {"x = 2027-06-01", 1, "date(2027, 6, 1)"},
      {"x = date(2027, 2, 29)", 1, "no such date"},
      {"x: list[float] | None = []\nx: pay(1, 1)", 2, "expected '='"},
      {"break", 1, "outside a loop"},
      {"x = [1,\n  strik]", 2, "unknown name 'strik'"},
      {"rate = 1\nx = rate(1, 1, 2)", 2, "taken its name"},
      {"pay(1)", 1, "pay(amount, t)"},
      {"\nx = 1 / (2 - 2)", 2, "division by zero"},
      {"x = log(0)", 1, "log(0)"},
      {"x = (-8) ** .5", 1, "no finite, real value"},
      {"x = [1][-2]", 1, "index -2"},
      {"x = [1][.5]", 1, "whole number"},
      {"a, b = [1]", 1, "2 values"},
      {"a = 1, 2\na[0] = 3", 2, "a tuple cannot be changed"},
      {"z = zip([1])\na = list(z)\nb = list(z)", 3, "only once"},
      {"x = bond(2, 1)", 1, "T >= t"},
      {"x = rate(2, 0, 1)", 1, "end >= t"},
      {"x = swap_rate(1, 'ten')", 1, "a tenor such as"},
      {"pay(1, 201)", 1, "200 years"},
      {"pay(math.inf, 1)", 1, "finite"},
  });
}

TEST(ScriptLanguage, RefusesWhatMustNotDifferBetweenPaths) {
  expect_refusals({
      {"x = 1\npay(spot(2), 1)", 2, "looks ahead: its amount"},
      {"pay(spot(0), -1)", 1, "looks ahead"},
      {"if spot(2) > 1: return\npay(1, 1)", 2, "looks ahead: the condition"},
      {"exercise(1, 1, regress_on=[spot(2)])", 1, "looks ahead: a value in regress_on"},
      {"pay(1, 1 if spot(1) > 1 else 2)", 1, "a time must be the same on every path"},
      {"x = spot(1) % 2", 1, "the same on every path"},
      {"if spot(1) > 1: x = 1\nif spot(1) > 2: pay(x, 1)", 2, "'x' is set on only some"},
      {"x = 1\nif spot(1) > 1: x = 'a'\npay(x, 1)", 3, "not the same sort"},
      {"a = []\nif spot(1) > 1: a.append(1)", 2, "length cannot change"},
      {"a = [1 for t in [1] if spot(t) > 1]", 1, "length cannot differ"},
      {"a, b = [1], [2]\nc = a if spot(1) > 1 else b\nc[0] = 3\npay(a[0], 1)", 4, "since been changed"},
      {"a, b = [1], [2]\nc = a if spot(1) > 1 else b\na[0] = 3\npay(c[0], 1)", 4, "since been changed"},
  });
}

TEST(ScriptLanguage, RefusesWhatPassesALimit) {
  std::string blocks;
  for (int i = 0; i < 200; ++i) blocks += times(i, " ") + "if 1:\n";
  expect_refusals({
      {times(9999, "(") + "1" + times(9999, ")"), 1, "100 levels"},
      {times(9999, "-") + "1", 1, "100 levels"},
      {times(9999, "not ") + "1", 1, "100 levels"},
      {times(9999, "1 ** ") + "1", 1, "100 levels"},
      {times(9999, "1 if 1 else ") + "1", 1, "100 levels"},
      {"[1" + times(9999, " for x in [1]") + "]", 1, "100 levels"},
      {blocks, 101, "100 levels"},
      {"a, b = [], []\na.append(a)\nb.append(b)\na == b", 4, "100 levels"},
      {"z = [1]\nfor i in range(999): z = zip(z)", 2, "100 levels"},
      {"x = [0] * 10 ** 12", 1, "1000000 items"},
      {"x = range(10 ** 12)", 1, "1000000 items"},
      {"for i in range(9): x = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0] * 99999", 1, "5000000 items"},
      {"x = spot(1)\nfor i in range(999999): x = x ** 15", 2, "1000000 expressions"},
  });
  EXPECT_THAT(refusal({std::string(1'000'001, ' ')}), StartsWith("script: the script is longer"));
  ScriptTerm deep{1.0};
  for (int i = 0; i < 101; ++i) deep = {std::vector{deep}};
  EXPECT_THAT(refusal({.text = "x", .terms = {{"x", deep}}}), HasSubstr("100 levels"));
}

TEST(ScriptLanguage, RefusesEndlessWork) {
  expect_refusals(
      {{"a, b = [1], [1]\nfor i in range(60): a, b = [a, a], [b, b]\na == b", 3, "20000000 steps"}});
}

TEST(ScriptLanguage, LongAndDeepScriptsWithinTheLimitsUnroll) {
  expect_amounts({
      {("pay(" + times(97, "(0 or 1 and 0 < 1 + 1 * ") + "1" + times(97, ")") + ", 1)").c_str(), {1}},
      {("pay(0" + times(20'000, " + 1") + ", 1)").c_str(), {20'000}},
      {("if 0: x = 0\n" + times(5000, "elif spot(1) < 0: x = 1\n") + "else: x = 2\npay(x, 1)").c_str(), {2}},
      {"x = []\nfor i in range(20000): x = [x]\npay(len(x), 1)", {1}},
      // This would pass the limit on steps if each merge went through the whole list.
      {"a = [0] * 10000\nfor i in range(10000):\n  if spot(1) > i: a[i] = 1\npay(sum(a), 1)", {110}},
  });
}

constexpr auto fuzz_words = std::to_array<const char*>(
    {"spot(t)", "spot(1)", "pay(x, 4)", "x",      "t",        "a",      "alive", "0",     "1",
     "-1",      ".5",      "1e308",     "'Acme'", "True",     "None",   "(",     ")",     "[",
     "]",       ",",       ":",         ";",      "=",        "+=",     "+",     "*",     "/",
     "**",      "%",       "<",         "==",     "&",        " and ",  " or ",  " not ", " in ",
     " if ",    " else ",  " for ",     "break",  "continue", "return", "min",   "sum",   "zip",
     "range",   ".append", "\n",        "\n  ",   "\\",       "'",      "#",     "\xff"});

constexpr auto fuzz_seeds = std::to_array<const char*>({
    "alive = True\nfor t in range(1, 4):\n  x = spot(t)\n  if alive and x > 1:\n    pay(x ** 2, t)\n    "
    "alive = False\n",
    "a = [1, 2]\nfor t, x in enumerate(a):\n  if spot(t) < x: continue\n  a[t] += spot(t)\n  if a[0]: "
    "break\npay(sum(a), 4)\n",
    "def f(x=1, a=(1, 2)):\n  t = max(spot(t) for t in a[::-1]) or x\n  cancel(t if t > 1 else 0, 2, "
    "regress_on=[t])\n",
});

std::string fuzzed(std::mt19937& random) {
  const bool soup = random() % 4 == 0;
  std::string text = soup ? "x = t = 1; a = [1]\n" : fuzz_seeds[random() % fuzz_seeds.size()];
  for (auto edits = 1 + random() % (soup ? 8 : 2); edits > 0; --edits) {
    const std::size_t position = soup ? text.size() : random() % text.size();
    const std::size_t removed = random() % 3;
    text.replace(position, removed, fuzz_words[random() % fuzz_words.size()]);
  }
  return text;
}

TEST(ScriptLanguage, AnyTextGivesASoundPayoffOrAnErrorWithItsLine) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): every run must try the same texts
  int accepted = 0;
  for (int i = 0; i < 5000; ++i) {
    const std::string text = fuzzed(random);
    const std::string message = refusal({text});
    if (message == "it was accepted") {
      ++accepted;
    } else {
      ASSERT_TRUE(message.starts_with("script:") && message[7] >= '1' && message[7] <= '9')
          << text << message;
    }
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace gridstride::finance::script
