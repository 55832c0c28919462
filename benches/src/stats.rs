//! Medians and ratios.

use std::fmt;

/// Interpolates between the two nearest samples.
pub fn quantile(samples: &[f64], q: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = q * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
    below + (above - below) * rank.fract()
}

pub fn median(samples: &[f64]) -> f64 {
    quantile(samples, 0.5)
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

/// Another pool's cost over selvedge's, so above 1 selvedge is ahead.
#[derive(Clone, Copy)]
pub struct Ratio {
    pub median: f64,
    quartiles: [f64; 2],
}

impl Ratio {
    /// From one ratio for each round.
    pub fn of(rounds: &[f64]) -> Self {
        Self { median: median(rounds), quartiles: [0.25, 0.75].map(|q| quantile(rounds, q)) }
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { median, quartiles: [low, high] } = self;
        write!(f, "{median:.2}x ({low:.2} to {high:.2})")
    }
}

#[derive(Debug, PartialEq)]
pub enum Standing {
    Ahead,
    /// Within 5%.
    Level,
    Behind,
}

impl Standing {
    pub fn of(ratio: f64) -> Self {
        if ratio > 1.05 {
            Self::Ahead
        } else if 1.0 / ratio > 1.05 {
            Self::Behind
        } else {
            Self::Level
        }
    }
}

#[test]
fn a_ratio_ignores_wild_rounds() {
    assert_eq!(Ratio::of(&[1.1, 0.01, 1.0, 9.0, 0.9]).to_string(), "1.00x (0.90 to 1.10)");
}

#[test]
fn a_tie_is_level_on_either_side() {
    use Standing::{Ahead, Behind, Level};
    assert_eq!([0.94, 0.96, 1.04, 1.06].map(Standing::of), [Behind, Level, Level, Ahead]);
}

#[test]
fn the_mean_of_ratios_is_geometric() {
    assert!((geometric_mean(&[1.0, 4.0]) - 2.0).abs() < 1e-9);
}
