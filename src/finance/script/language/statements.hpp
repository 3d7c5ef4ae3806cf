/// Runs a script's statements, on all paths at once. Where paths part, it runs both branches and merges what
/// they changed, which is if-conversion (Allen, Kennedy, Porterfield and Warren, 1983).
#pragma once

#include "finance/script/language/evaluator.hpp"

namespace gridstride::finance::script::language {

void run(const SyntaxTree& tree, Evaluator& evaluator, State& state);

}  // namespace gridstride::finance::script::language
