//! Many embeddings of one matrix, computing once what they have in common.

use ndarray::Array2;
use rayon::prelude::*;

use super::graph_method::GraphMethod;
use super::ica::independent_components;
use super::mds::{axes_needed, corrected_mds, nested_mds, MdsSize};
use super::measured::embed_measured;
use super::normalise::{Normalisation, Normalised, Source};
use crate::correction::Nuisance;
use crate::distance::Measure;
use crate::linalg::{nested_pca, Pca, PcaSize};
use crate::matrix::Rows;
use crate::neighbors::{nearest, Search, SHARED_DEPTH};
use crate::random::Seed;
use crate::runtime::batch_item;
use crate::{Error, Result};

/// The graph methods find neighbours in this many principal components.
const GRAPH_COMPONENTS: usize = 50;
/// Distances need the components' span, not each one's direction within the noise.
const GRAPH_TOLERANCE: f64 = 1e-2;
const COMPONENT_TOLERANCE: f64 = 1e-5;
/// Up to this many cells, candidates run side by side. Beyond, each fills the threads alone.
const SIDE_BY_SIDE_CELLS: usize = 20_000;
/// Beyond three dimensions Barnes-Hut saves little, and t-SNE's time grows towards cells squared.
const MAX_DEEP_TSNE_CELLS: usize = 50_000;
/// Cells times neighbours. The graph takes about 40 bytes for each.
const MAX_EDGES: usize = 400_000_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Method {
    Pca,
    Ica,
    Mds,
    Graph(GraphMethod),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Recipe {
    pub method: Method,
    pub normalisation: Normalisation,
    /// How many of the most variable genes.
    pub genes: usize,
    pub dimensions: usize,
    /// For MDS and the graph methods: a metric in place of their own.
    pub measure: Option<Measure>,
}

/// An embedding, and the position of its recipe.
type Done = (usize, Result<Array2<f64>>);
type Job = (usize, Recipe);

/// An embedding per recipe. Each depends on its own recipe, the nuisance and the seed alone.
pub fn embed_all(
    given: Source,
    counts: Option<Source>,
    recipes: &[Recipe],
    nuisance: Option<Nuisance>,
    seed: Seed,
) -> Vec<Result<Array2<f64>>> {
    let source = |recipe: &Recipe| {
        if recipe.normalisation.needs_counts() {
            counts
        } else {
            Some(given)
        }
    };
    let (mut done, mut jobs) = (Vec::new(), Vec::new());
    for (position, recipe) in recipes.iter().enumerate() {
        match check(recipe, source(recipe)) {
            Ok(()) => jobs.push((position, *recipe)),
            Err(error) => done.push((position, batch_item(|| Err(error)))),
        }
    }
    for jobs in group_by(jobs, |(_, recipe)| recipe.normalisation) {
        let widest = jobs
            .iter()
            .map(|(_, recipe)| recipe.genes)
            .max()
            .unwrap_or(0);
        let first = &jobs[0].1;
        let data = Normalised::new(source(first).expect("checked"), widest, first.normalisation);
        let (measured, jobs): (Vec<_>, Vec<_>) = jobs
            .into_iter()
            .partition(|(_, recipe)| recipe.measure.is_some());
        done.extend(for_each(data.rows(), measured, |job| {
            vec![from_metric(&data, job, nuisance, seed)]
        }));
        let (on_ranks, on_components): (Vec<_>, Vec<_>) = jobs
            .into_iter()
            .partition(|(_, recipe)| recipe.method == Method::Mds);
        let (a, b) = rayon::join(
            || from_components(&data, on_components, nuisance, seed),
            || from_ranks(&data, &on_ranks, nuisance, seed),
        );
        done.extend(a.into_iter().chain(b));
    }
    done.sort_by_key(|&(position, _)| position);
    done.into_iter().map(|(_, embedding)| embedding).collect()
}

fn check(recipe: &Recipe, source: Option<Source>) -> Result<()> {
    let Some(source) = source else {
        return Err(Error::Input(
            "This normalization needs counts for every gene: pass them as `counts`.".into(),
        ));
    };
    let (
        cells,
        Recipe {
            genes, dimensions, ..
        },
    ) = (source.expression.cells(), *recipe);
    if dimensions > genes || dimensions + 2 > cells {
        return Err(Error::Input(format!(
            "`dims` = {dimensions} needs at least {dimensions} genes and {} cells, but there are {genes} and {cells}.",
            dimensions + 2
        )));
    }
    match recipe.method {
        Method::Graph(GraphMethod::Tsne { .. }) if dimensions > 3 && cells > MAX_DEEP_TSNE_CELLS => Err(Error::Limit(format!(
            "TSNE in more than 3 dimensions takes at most {MAX_DEEP_TSNE_CELLS} cells, not {cells}: \
             lower `dims`, or use UMAP."
        ))),
        Method::Graph(method) if cells * method.neighbour_count(cells) > MAX_EDGES => Err(Error::Limit(format!(
            "{cells} cells allow at most {} neighbours each: lower `neighbors`, or `perplexity`, which takes three times as many.",
            MAX_EDGES / cells
        ))),
        _ => Ok(()),
    }
}

fn group_by<T: Copy, K: Ord>(mut items: Vec<T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    items.sort_by_key(&key);
    items
        .chunk_by(|a, b| key(a) == key(b))
        .map(<[T]>::to_vec)
        .collect()
}

/// Runs `work` on each item, side by side if the data are small.
fn for_each<T: Send>(
    cells: usize,
    items: Vec<T>,
    work: impl Fn(T) -> Vec<Done> + Send + Sync,
) -> Vec<Done> {
    if cells <= SIDE_BY_SIDE_CELLS {
        items
            .into_par_iter()
            .with_max_len(1)
            .flat_map_iter(work)
            .collect()
    } else {
        items.into_iter().flat_map(work).collect()
    }
}

fn from_ranks(data: &dyn Rows, jobs: &[Job], nuisance: Option<Nuisance>, seed: Seed) -> Vec<Done> {
    let size = |(_, recipe): &Job| MdsSize {
        columns: recipe.genes,
        dimensions: axes_needed(recipe.dimensions, nuisance).min(data.rows() - 2),
    };
    let embeddings = nested_mds(data, &jobs.iter().map(size).collect::<Vec<_>>(), seed);
    let finish = |(&(position, recipe), axes): (&Job, _)| {
        (
            position,
            batch_item(|| Ok(corrected_mds(axes, recipe.dimensions, nuisance))),
        )
    };
    jobs.iter().zip(embeddings).map(finish).collect()
}

fn from_metric(
    data: &dyn Rows,
    (position, recipe): Job,
    nuisance: Option<Nuisance>,
    seed: Seed,
) -> Done {
    let measure = recipe.measure.expect("only such jobs come here");
    let graph = match recipe.method {
        Method::Graph(method) => Some(method),
        _ => None,
    };
    let embed = || {
        embed_measured(
            data,
            recipe.genes,
            measure,
            graph,
            recipe.dimensions,
            nuisance,
            seed,
        )
    };
    (position, batch_item(embed))
}

/// What correction leaves may lie in any of the components.
fn pca_size(recipe: &Recipe, is_corrected: bool) -> PcaSize {
    let (components, tolerance) = match recipe.method {
        Method::Graph(_) => (GRAPH_COMPONENTS, GRAPH_TOLERANCE),
        _ if is_corrected => (GRAPH_COMPONENTS, GRAPH_TOLERANCE),
        _ => (recipe.dimensions, COMPONENT_TOLERANCE),
    };
    PcaSize {
        columns: recipe.genes,
        components,
        tolerance,
    }
}

fn from_components(
    data: &dyn Rows,
    jobs: Vec<Job>,
    nuisance: Option<Nuisance>,
    seed: Seed,
) -> Vec<Done> {
    let pca_size = |recipe: &Recipe| pca_size(recipe, nuisance.is_some());
    let groups = group_by(jobs, |(_, recipe)| {
        let size = pca_size(recipe);
        (size.components, size.tolerance.to_bits(), size.columns)
    });
    let sizes: Vec<PcaSize> = groups.iter().map(|jobs| pca_size(&jobs[0].1)).collect();
    let groups = nested_pca(data, &sizes).into_iter().zip(groups).collect();
    for_each(data.rows(), groups, |(pca, jobs)| {
        let pca = nuisance.map_or_else(|| pca.clone(), |n| n.corrected(pca.scores.view()));
        from_pca(&pca, jobs, seed)
    })
}

fn from_pca(pca: &Pca, jobs: Vec<Job>, seed: Seed) -> Vec<Done> {
    let cells = pca.scores.nrows();
    let (mut done, mut graph_jobs) = (Vec::new(), Vec::new());
    for (position, recipe) in jobs {
        let mut finish =
            |embed: &dyn Fn() -> Array2<f64>| done.push((position, batch_item(|| Ok(embed()))));
        match recipe.method {
            // Cells that are all the same are one point, whatever a layout would make of them.
            _ if pca.variances[0] == 0.0 => finish(&|| Array2::zeros((cells, recipe.dimensions))),
            Method::Graph(method) => graph_jobs.push(GraphJob {
                position,
                method,
                dimensions: recipe.dimensions,
            }),
            Method::Ica => finish(&|| independent_components(&pca.first(recipe.dimensions), seed)),
            _ => finish(&|| pca.first(recipe.dimensions).scores),
        }
    }
    let count = |job: &GraphJob| job.method.neighbour_count(cells);
    let searches = group_by(graph_jobs, |job| count(job).max(SHARED_DEPTH));
    done.extend(for_each(cells, searches, |jobs| {
        let deepest = jobs.iter().map(count).max().unwrap_or(0);
        let neighbors = nearest(pca.scores.view(), deepest, Search::Fast(seed.child(2)));
        for_each(cells, jobs, |job| {
            let embed = || {
                Ok(job
                    .method
                    .embed(&neighbors, pca.scores.view(), job.dimensions, seed))
            };
            vec![(job.position, batch_item(embed))]
        })
    }));
    done
}

#[derive(Clone, Copy)]
struct GraphJob {
    position: usize,
    method: GraphMethod,
    dimensions: usize,
}
