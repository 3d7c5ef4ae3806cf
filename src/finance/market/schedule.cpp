#include "finance/market/schedule.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>

#include "core/require.hpp"

namespace gridstride::finance {
namespace {

using std::chrono::sys_days;

constexpr sys_days first_tabled = std::chrono::year(1901) / 1 / 1;
constexpr sys_days end_of_table = std::chrono::year(2200) / 1 / 1;

/// This is kept out of line, or the compiler would work out the date before it looks in the table.
[[gnu::noinline]] bool is_open_by_rule(Holidays holidays, sys_days day) {
  return is_business_day(holidays, day);
}

/// A large book asks about millions of days, so each answer is worked out once. The tables reach
/// a year past the dates that are allowed, which leaves room to roll.
bool is_open(Holidays holidays, sys_days day) {
  enum class Answer : std::uint8_t { unknown, open, closed };
  using Table = std::array<std::atomic<Answer>, (end_of_table - first_tabled).count()>;
  static std::array<Table, static_cast<std::size_t>(Holidays::weekends) + 1> tables;
  if (day < first_tabled || day >= end_of_table) return is_open_by_rule(holidays, day);
  std::atomic<Answer>& kept = tables[static_cast<std::size_t>(holidays)][(day - first_tabled).count()];
  Answer answer = kept.load(std::memory_order_relaxed);
  if (answer == Answer::unknown) {
    answer = is_open_by_rule(holidays, day) ? Answer::open : Answer::closed;
    kept.store(answer, std::memory_order_relaxed);
  }
  return answer == Answer::open;
}

}  // namespace

std::string iso(Date date) {
  return fmt::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()}, unsigned{date.day()});
}

Date checked(Date date) {
  const int year{date.year()};
  if (!date.ok() || year < 1902 || year > 2198) refuse("{} is not a date from 1902 to 2198", iso(date));
  return date;
}

Date add_months(Date date, int count) {
  const Date moved = date + std::chrono::months(count);
  return moved.ok() ? moved : Date(moved.year() / moved.month() / std::chrono::last);
}

bool BusinessDays::contains(sys_days day) const {
  for (unsigned left = calendars_; left != 0; left &= left - 1) {
    if (!is_open(static_cast<Holidays>(std::countr_zero(left)), day)) return false;
  }
  return true;
}

sys_days BusinessDays::first_from(sys_days day, int step) const {
  while (!contains(day)) day += std::chrono::days(step);
  return day;
}

Date BusinessDays::adjust(Date date, Roll roll) const {
  const sys_days day = checked(date);
  if (roll == Roll::unadjusted || contains(day)) return date;
  const int step = roll == Roll::following || roll == Roll::modified_following ? 1 : -1;
  const Date moved = first_from(day, step);
  const bool modified = roll == Roll::modified_following || roll == Roll::modified_preceding;
  return modified && moved.month() != date.month() ? Date(first_from(day, -step)) : moved;
}

Date BusinessDays::advance(Date date, int count) const {
  if (count == 0) return adjust(date, Roll::following);
  const int step = count < 0 ? -1 : 1;
  sys_days day = checked(date);
  for (int left = std::abs(count); left > 0; --left) day = first_from(day + std::chrono::days(step), step);
  return day;
}

Date BusinessDays::last_in_month(Date date) const {
  return first_from(checked(date).year() / date.month() / std::chrono::last, -1);
}

std::vector<Date> schedule(const ScheduleRule& rule) {
  const Date first = rule.days.adjust(rule.start, rule.roll);
  const Date last = rule.days.adjust(rule.end, rule.end_roll);
  if (last <= first) refuse("it ends on {}, which is not after its start on {}", iso(last), iso(first));
  const Date from = rule.first_regular.value_or(rule.start);
  const Date to = rule.last_regular.value_or(rule.end);
  require(rule.start <= from && from <= to && to <= rule.end,
          "its stubs are not between its start and its end");

  const Date anchor = rule.backward ? to : from;
  const bool on_month_ends = rule.end_of_month && rule.days.ends_month(anchor);
  const auto adjusted = [&](Date date) {
    if (!on_month_ends) return rule.days.adjust(date, rule.roll);
    return (rule.roll == Roll::unadjusted ? BusinessDays() : rule.days).last_in_month(date);
  };
  const Date low = rule.first_regular ? adjusted(from) : first;
  const Date high = rule.last_regular ? adjusted(to) : last;
  std::vector<Date> dates;
  for (int away = rule.months; away > 0; away += rule.months) {
    const Date date = adjusted(add_months(anchor, rule.backward ? -away : away));
    if (date > low && date < high) {
      dates.push_back(date);
      continue;
    }
    if (rule.long_stub && away > rule.months && date != low && date != high) dates.pop_back();
    break;
  }
  if (rule.backward) std::ranges::reverse(dates);
  dates.insert(dates.begin(), {first, std::clamp(low, first, last)});
  dates.insert(dates.end(), {std::clamp(high, first, last), last});
  dates.erase(std::ranges::unique(dates).begin(), dates.end());
  return dates;
}

}  // namespace gridstride::finance
