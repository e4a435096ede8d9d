//! What a test compares: the stretch of cells that it uses, and each one's place in it.

use super::axis::Axis;
use super::{effective_cells, Lineage};
use crate::stats::order;

/// A lineage, or each side of a branch, needs this many cells.
pub const MIN_CELLS: f64 = 25.0;
/// A cell has chosen once its fate has gone this share of the way from the average to certainty.
const COMMITTED: f64 = 0.6;
/// "Just after" a branch point is this share of each branch.
const EARLY_SHARE: f64 = 1.0 / 3.0;
/// Early drivers are sought from this fraction of the branch's length before the branch point, where
/// cells lean towards a fate and have not committed to it.
const PRIMING_FRACTION: f64 = 0.5;

#[derive(Debug, Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Test {
    Along,
    Between,
    Branch,
    /// One fate against all others, at equal pseudotime.
    Drivers,
}

/// The stretches of two lineages that are compared. They are laid side by side, end to end.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Branch {
    /// `None` for all other lineages together.
    pub versus: Option<usize>,
    /// Where the two part.
    pub time: f64,
    pub ends: [f64; 2],
    /// Whether the stretches stop just after the branch point.
    pub early: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Subject {
    pub lineage: usize,
    pub branch: Option<Branch>,
}

/// One cell's part in a comparison.
#[derive(Debug, Clone, Copy, Default)]
pub struct Member {
    pub weight: f64,
    /// From 0 to 1.
    pub position: f64,
    /// From 1 on the first lineage to -1 on the second.
    pub side: f64,
}

pub struct Comparison {
    pub subject: Subject,
    pub members: Vec<Member>,
}

impl Comparison {
    /// The comparisons whose p-values `test` combines, or `None` if there are too few cells. The
    /// first ranks the genes, and the last describes their change.
    pub fn list(
        test: Test,
        all: &[Lineage],
        lineage: usize,
        versus: Option<usize>,
    ) -> Option<Vec<Self>> {
        Some(match versus {
            None if test == Test::Drivers => Self::against_rest(all, lineage)?.into(),
            None => vec![Self::along(all, lineage)?],
            Some(versus) if versus == lineage => return None,
            Some(versus) => vec![Self::between(all, lineage, versus, test == Test::Branch)?],
        })
    }

    /// Around the branch point, and from there to the end.
    fn against_rest(all: &[Lineage], lineage: usize) -> Option<[Self; 2]> {
        let (own, cells) = (&all[lineage], 0..all[lineage].time.len());
        let mean_time = |cell: usize| {
            all.iter()
                .map(|one| one.weight[cell] * one.time[cell])
                .sum()
        };
        let others = || {
            all.iter()
                .enumerate()
                .filter(|(index, _)| *index != lineage)
        };
        let rest = Lineage {
            time: cells.clone().map(mean_time).collect(),
            weight: cells
                .map(|cell| others().map(|(_, one)| one.weight[cell]).sum())
                .collect(),
        };
        let time = branch_time([own, &rest]);
        let end = find_branch_end(own, time)?.min(find_branch_end(&rest, time)?);
        let compare = |start: f64, stop: f64, early: bool| {
            let member = |cell: usize| {
                let position = (rest.time[cell] - start) / (stop - start);
                let is_within = position >= 0.0 && (!early || position <= 1.0);
                let (a, b) = (own.weight[cell], rest.weight[cell]);
                match is_within {
                    true => Member {
                        weight: a + b,
                        position: position.min(1.0),
                        side: a - b,
                    },
                    false => Member::default(),
                }
            };
            let branch = Branch {
                versus: None,
                time,
                ends: [stop; 2],
                early,
            };
            Self {
                subject: Subject {
                    lineage,
                    branch: Some(branch),
                },
                members: (0..own.time.len()).map(member).collect(),
            }
        };
        let length = end - time;
        Some([
            compare(
                time - PRIMING_FRACTION * length,
                time + EARLY_SHARE * length,
                true,
            ),
            compare(time, end, false),
        ])
    }

    fn along(all: &[Lineage], lineage: usize) -> Option<Self> {
        let Lineage { time, weight } = &all[lineage];
        let axis = usable_axis(time, weight)?;
        let member = |(&time, &weight): (&f64, &f64)| Member {
            weight,
            position: axis.position(time),
            side: 1.0,
        };
        Some(Self {
            subject: Subject {
                lineage,
                branch: None,
            },
            members: time.iter().zip(weight).map(member).collect(),
        })
    }

    fn between(all: &[Lineage], lineage: usize, versus: usize, early: bool) -> Option<Self> {
        let pair = [&all[lineage], &all[versus]];
        let time = branch_time(pair);
        let share = if early { EARLY_SHARE } else { 1.0 };
        let end = |own| Some(time + share * (find_branch_end(own, time)? - time));
        let ends = [end(pair[0])?, end(pair[1])?];
        let member = |cell: usize| {
            let position = [0, 1].map(|s| (pair[s].time[cell] - time) / (ends[s] - time));
            let is_within = |s: usize| position[s] >= 0.0 && (!early || position[s] <= 1.0);
            let [a, b] = [0, 1].map(|s| {
                if is_within(s) {
                    pair[s].weight[cell]
                } else {
                    0.0
                }
            });
            if a + b == 0.0 {
                return Member::default();
            }
            Member {
                weight: a + b,
                position: ((a * position[0] + b * position[1]) / (a + b)).min(1.0),
                side: (a - b) / (a + b),
            }
        };
        Some(Self {
            subject: Subject {
                lineage,
                branch: Some(Branch {
                    versus: Some(versus),
                    time,
                    ends,
                    early,
                }),
            },
            members: (0..pair[0].time.len()).map(member).collect(),
        })
    }
}

/// The end of the part of `lineage` after `time`, if that has enough cells.
fn find_branch_end(lineage: &Lineage, time: f64) -> Option<f64> {
    let after = |(&own, &weight): (&f64, &f64)| if own >= time { weight } else { 0.0 };
    let weight = Vec::from_iter(lineage.time.iter().zip(&lineage.weight).map(after));
    usable_axis(&lineage.time, &weight).map(|axis| axis.end)
}

fn usable_axis(time: &[f64], weight: &[f64]) -> Option<Axis> {
    Axis::new(time, weight).filter(|_| effective_cells(weight.iter().copied()) >= MIN_CELLS)
}

/// Whether a cell with this `fate` has chosen it, where the `average` cell has the other.
pub fn is_committed(fate: f64, average: f64) -> bool {
    fate - average > COMMITTED * (1.0 - average)
}

/// The time that best divides the cells that may still go either way from those that have chosen.
fn branch_time([a, b]: [&Lineage; 2]) -> f64 {
    let weight = |cell: usize| a.weight[cell] + b.weight[cell];
    let cells: Vec<usize> = (0..a.time.len()).filter(|&c| weight(c) > 0.0).collect();
    let mean_time = |&c: &usize| (a.weight[c] * a.time[c] + b.weight[c] * b.time[c]) / weight(c);
    let times: Vec<f64> = cells.iter().map(mean_time).collect();
    let average = a.weight.iter().sum::<f64>() / cells.iter().map(|&c| weight(c)).sum::<f64>();
    let (mut undecided, mut most, mut best) = (0.0, f64::NEG_INFINITY, 0.0);
    for place in order(&times) {
        if undecided > most {
            (most, best) = (undecided, times[place]);
        }
        let cell = cells[place];
        let fate = a.weight[cell] / weight(cell);
        let chosen = is_committed(fate, average) || is_committed(1.0 - fate, 1.0 - average);
        undecided += if chosen { -weight(cell) } else { weight(cell) };
    }
    best
}

/// The one of `others` that holds most of the late cells of `lineage`. Early cells are shared by
/// all lineages, and so tell little.
pub fn matching_lineage(lineage: &Lineage, others: &[Lineage]) -> usize {
    let axis = Axis::new(&lineage.time, &lineage.weight);
    let lateness = |time: f64| {
        axis.as_ref()
            .map_or(1.0, |axis| axis.position(time).powi(6))
    };
    let cells = lineage.time.iter().zip(&lineage.weight);
    let late: Vec<f64> = cells
        .map(|(&time, weight)| weight * lateness(time))
        .collect();
    let apart = |other: &Lineage| -crate::simd::dot(&late, &other.weight);
    order(&others.iter().map(apart).collect::<Vec<f64>>())[0]
}
