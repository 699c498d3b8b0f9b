//! Linear inequalities, by Fourier–Motzkin elimination. Those over whole numbers are tightened on the way.

use rustc_hash::FxHashMap;

use super::numbers::Linear;

/// Beyond this many, further consequences are dropped, which can only miss a contradiction.
const MAX_DERIVED: usize = 2_000;

pub(super) struct Variable {
    pub(super) is_whole: bool,
    pub(super) preferred: i128,
}

#[derive(Default)]
pub(super) struct System {
    pub(super) variables: Vec<Variable>,
    /// Each is at most zero, or if the flag is set, below it.
    rows: Vec<Option<(Linear<usize>, bool)>>,
    by_parts: FxHashMap<Vec<(usize, i128)>, usize>,
    is_contradictory: bool,
    /// Each should not be zero. They only guide the choice of values.
    pub(super) nonzero: Vec<Linear<usize>>,
    pub(super) work: usize,
}

fn gcd(left: u128, right: u128) -> u128 {
    if right == 0 { left } else { gcd(right, left % right) }
}

impl Linear<usize> {
    /// The factor of `variable`, and the value of all the rest. `None` if the rest has a variable with no value.
    fn around(&self, variable: usize, values: &[Option<i128>]) -> Option<(i128, i128)> {
        self.parts.iter().try_fold((0, self.constant), |(own, rest), (it, factor)| match *it == variable {
            true => Some((*factor, rest)),
            false => Some((own, rest.checked_add(values[*it]?.checked_mul(*factor)?).filter(|it| *it != i128::MIN)?)),
        })
    }

    pub(super) fn at(&self, values: &[Option<i128>]) -> Option<i128> {
        self.around(usize::MAX, values).map(|it| it.1)
    }
}

impl System {
    /// Adds `row <= 0`, or `row < 0`.
    pub(super) fn add(&mut self, mut row: Linear<usize>, mut is_strict: bool) {
        self.work += 2 + row.parts.len();
        if row.parts.iter().all(|it| self.variables[it.0].is_whole) {
            let divisor = row.parts.iter().fold(0, |all, it| gcd(all, it.1.unsigned_abs())).max(1).cast_signed();
            row.parts.iter_mut().for_each(|it| it.1 /= divisor);
            let constant = row.constant.saturating_add(i128::from(std::mem::take(&mut is_strict)));
            row.constant = -(-constant).div_euclid(divisor);
        }
        if row.parts.is_empty() {
            self.is_contradictory |= (row.constant, is_strict) > (0, false);
        } else if let Some(Some(same)) = self.by_parts.get(&row.parts).map(|at| &mut self.rows[*at]) {
            (same.0.constant, same.1) = (same.0.constant, same.1).max((row.constant, is_strict));
        } else {
            self.by_parts.insert(row.parts.clone(), self.rows.len());
            self.rows.push(Some((row, is_strict)));
        }
    }

    /// `None` if there is no solution. Otherwise values that are one, unless whole numbers were hard to find.
    pub(super) fn solve(&mut self) -> Option<Vec<Option<i128>>> {
        let mut uses = vec![Vec::new(); self.variables.len()];
        let (mut indexed, limit) = (0, self.rows.len() + MAX_DERIVED);
        let (mut left, mut eliminated): (Vec<usize>, _) = ((0..uses.len()).collect(), Vec::new());
        while !self.is_contradictory && !left.is_empty() {
            for (at, row) in self.rows.iter().enumerate().skip(indexed) {
                row.iter().flat_map(|row| &row.0.parts).for_each(|part| uses[part.0].push(at));
            }
            indexed = self.rows.len();
            self.work += left.len() / 8;
            let least_used = (0..left.len()).min_by_key(|at| uses[left[*at]].len()).unwrap_or(0);
            let variable = left.remove(least_used);
            let rows: Vec<_> =
                std::mem::take(&mut uses[variable]).iter().filter_map(|at| self.rows[*at].take()).collect();
            let factor = |row: &Linear<usize>| row.parts.iter().find(|it| it.0 == variable).map_or(0, |it| it.1);
            for upper in rows.iter().filter(|row| factor(&row.0) > 0) {
                for lower in rows.iter().filter(|row| factor(&row.0) < 0) {
                    let both = upper.0.times(-factor(&lower.0)).and_then(|it| it.plus(factor(&upper.0), &lower.0));
                    if let Some(both) = both.filter(|_| self.rows.len() < limit) {
                        self.add(both, upper.1 || lower.1);
                    }
                }
            }
            eliminated.push((variable, rows));
        }
        if self.is_contradictory {
            return None;
        }
        let mut values = vec![None; uses.len()];
        for (variable, rows) in eliminated.iter().rev() {
            values[*variable] = Some(self.choose(*variable, rows, &values));
        }
        Some(values)
    }

    /// The value nearest to the preferred one that the rows allow.
    fn choose(&mut self, variable: usize, rows: &[(Linear<usize>, bool)], values: &[Option<i128>]) -> i128 {
        let (mut low, mut high) = (i128::MIN / 2, i128::MAX / 2);
        for (row, is_strict) in rows {
            match row.around(variable, values).map(|(own, rest)| (own, rest.saturating_add(i128::from(*is_strict)))) {
                Some((own @ 1.., rest)) => high = high.min((-rest).div_euclid(own)),
                Some((own @ ..=-1, rest)) => low = low.max(-(-rest).div_euclid(-own)),
                _ => {}
            }
        }
        self.work += self.nonzero.len();
        let roots = self.nonzero.iter().filter_map(|row| row.around(variable, values));
        let mut taken: Vec<i128> =
            roots.filter(|(own, rest)| *own != 0 && rest % own == 0).map(|(own, rest)| -rest / own).collect();
        taken.sort_unstable();
        let nearest = self.variables[variable].preferred.min(high).max(low);
        let around = (0..=taken.len() as i128).flat_map(|step| [nearest.saturating_add(step), nearest - step]);
        around.filter(|it| (low..=high).contains(it)).find(|it| taken.binary_search(it).is_err()).unwrap_or(nearest)
    }
}
