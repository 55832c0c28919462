//! Medians, spreads, and how they compare with a goal.

use std::fmt;

/// Interpolates between the two nearest samples.
pub fn quantile(samples: &[f64], q: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = q * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
    below + (above - below) * rank.fract()
}

/// A value, and its spread as a fraction of it.
#[derive(Clone, Copy)]
pub struct Figure {
    pub value: f64,
    pub spread: f64,
}

/// From worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Missed,
    Level,
    Met,
}

impl Figure {
    /// The median, give or take half the interquartile range.
    pub fn of(samples: &[f64]) -> Self {
        let value = quantile(samples, 0.5);
        let half_range = (quantile(samples, 0.75) - quantile(samples, 0.25)) / 2.0;
        Self { value, spread: if value > 0.0 { half_range / value } else { 0.0 } }
    }

    pub fn over(self, other: Self) -> Self {
        Self { value: self.value / other.value, spread: self.spread.hypot(other.spread) }
    }

    pub fn geometric_mean(figures: &[Self]) -> Option<Self> {
        let count = figures.len() as f64;
        let logs: f64 = figures.iter().map(|figure| figure.value.ln()).sum();
        let spread = figures.iter().map(|figure| figure.spread).reduce(f64::hypot)?;
        Some(Self { value: (logs / count).exp(), spread: spread / count })
    }

    pub fn at_least(self, goal: f64) -> Verdict {
        self.judge(self.value - goal)
    }

    pub fn at_most(self, goal: f64) -> Verdict {
        self.judge(goal - self.value)
    }

    /// A tie within the spread is level, on either side of the goal. Noise excuses at most 15%.
    fn judge(self, margin: f64) -> Verdict {
        if margin.abs() <= self.value * self.spread.min(0.15) {
            Verdict::Level
        } else if margin > 0.0 {
            Verdict::Met
        } else {
            Verdict::Missed
        }
    }

    pub fn as_ratio(self) -> String {
        format!("{:.2}x ±{:.0}%", self.value, self.spread * 100.0)
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.0} ±{:.0}%", self.value, self.spread * 100.0)
    }
}

#[test]
fn a_tie_within_the_spread_is_level() {
    use Verdict::{Level, Met, Missed};
    let figure = Figure::of(&[110.0, 1.0, 100.0, 900.0, 90.0]);
    assert_eq!(figure.to_string(), "100 ±10%");
    let goals = [89.0, 91.0, 109.0, 111.0];
    assert_eq!(goals.map(|goal| figure.at_least(goal)), [Met, Level, Level, Missed]);
    assert_eq!(goals.map(|goal| figure.at_most(goal)), [Missed, Level, Level, Met]);
    assert_eq!(Figure { value: 100.0, spread: 0.9 }.at_least(120.0), Missed);
}

#[test]
fn the_mean_of_ratios_is_geometric() {
    let ratios = [Figure { value: 1.0, spread: 0.06 }, Figure { value: 4.0, spread: 0.08 }];
    assert_eq!(Figure::geometric_mean(&ratios).unwrap().as_ratio(), "2.00x ±5%");
    assert!(Figure::geometric_mean(&[]).is_none());
}
