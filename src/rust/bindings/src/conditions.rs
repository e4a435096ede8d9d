//! Conditions along a trajectory. Columns of results run through one hypothesis after another.

use escortr_core::cluster::Partition;
use escortr_core::trends::{
    compare_abundance, compare_genes, compare_positions, estimate_sample_depths, relocate_cells,
    Abundance, Hypothesis, Lineage, Positions, Pseudobulks, TestResult, Thinning,
};
use extendr_api::prelude::*;
use ndarray::Array2;

use crate::convert::{self, field, indices, to_r_indices, to_r_matrix};
use crate::failure::Reply;
use crate::session::run;
use crate::trends::{close, index_field, lineages, numbers};

/// `design` lists the `sample` and `condition` of each pseudobulk, and the `hypotheses`.
fn read_design(design: &Robj) -> Reply<(Pseudobulks, Vec<Hypothesis>)> {
    let read_partition = |list: &Robj, name| index_field(list, name).map(Partition::numbered);
    let read_hypothesis = |list: Robj| {
        Ok(Hypothesis {
            nuisance: convert::matrix(&field(&list, "nuisance")?)?.to_owned(),
            tested: convert::matrix(&field(&list, "tested")?)?.to_owned(),
            replicate: read_partition(&list, "replicate")?,
            conditions: index_field(&list, "conditions")?,
        })
    };
    let pseudobulks = Pseudobulks {
        sample: read_partition(design, "sample")?,
        condition: read_partition(design, "condition")?,
    };
    let hypotheses = field::<List>(design, "hypotheses")?
        .values()
        .map(read_hypothesis);
    Ok((pseudobulks, hypotheses.collect::<Reply<_>>()?))
}

fn to_r_results<'a>(results: impl Iterator<Item = &'a TestResult> + Clone) -> List {
    let column = |of: fn(&TestResult) -> f64| numbers(results.clone().map(of));
    let counts = Vec::from_iter(results.clone().map(|result| result.replicate_count as i32));
    list!(
        effect = column(|result| result.effect),
        pvalue = column(|result| result.p_value),
        fdr = column(|result| result.fdr),
        samples = counts
    )
}

/// Progression, fates and abundance. `pseudobulk` is that of each cell.
#[extendr]
fn rs_compare_cells(paths: Robj, pseudobulk: &[i32], design: Robj, session: Robj) -> Reply {
    let (lineages, pseudobulk) = (lineages(&paths)?, indices(pseudobulk));
    let (pseudobulks, hypotheses) = read_design(&design)?;
    let (positions, Abundance { windows, results }) = run(&session, || {
        Ok((
            compare_positions(&lineages, &pseudobulk, &pseudobulks, &hypotheses),
            compare_abundance(&lineages, &pseudobulk, &pseudobulks, &hypotheses),
        ))
    })?;
    let [progression, fate] = positions.map(|Positions { values, results }| {
        list!(
            values = to_r_matrix(values.view()),
            results = to_r_results(results.iter().flatten())
        )
    });
    let abundance = list!(
        lineage = to_r_indices(&Vec::from_iter(windows.iter().map(|window| window.lineage))),
        from = numbers(windows.iter().map(|window| window.interval[0])),
        to = numbers(windows.iter().map(|window| window.interval[1])),
        fractions = numbers(windows.iter().flat_map(|window| window.fractions.clone())),
        results = to_r_results(results.iter().flatten())
    );
    Ok(list!(
        progression = progression,
        fate = fate,
        abundance = abundance
    )
    .into())
}

#[extendr]
fn rs_compare_genes(tally: Robj, design: Robj, session: Robj) -> Reply {
    let (tally, (pseudobulks, hypotheses)) = (close(tally)?, read_design(&design)?);
    let result = run(&session, move || {
        Ok(compare_genes(&tally, &pseudobulks, &hypotheses))
    })?;
    let stretches = result.tests.iter().flat_map(|tests| &tests.stretches);
    let stretches = Vec::from_iter(stretches.map(|stretch| stretch.map(<&str>::from)));
    Ok(list!(
        results = to_r_results(result.tests.iter().flat_map(|tests| &tests.results)),
        stretch = stretches.into_iter().collect_robj(),
        time = numbers(result.time.iter().copied()),
        mean = numbers(result.mean.iter().map(|&value| value.into())),
        margin = numbers(result.margin.iter().map(|&value| value.into()))
    )
    .into())
}

#[extendr]
fn rs_sample_depths(paths: Robj, log_depth: &[f64], sample: &[i32], session: Robj) -> Reply {
    let (lineages, sample) = (lineages(&paths)?, Partition::numbered(indices(sample)));
    Ok(run(&session, || {
        Ok(estimate_sample_depths(&lineages, log_depth, &sample))
    })?
    .into())
}

#[extendr]
fn rs_thinned_basis(counts: Robj, fractions: &[f64], cells: &[i32], session: Robj) -> Reply {
    let thinning = Thinning {
        counts: convert::expression(&counts)?,
        fractions,
        cells: &indices(cells),
    };
    Ok(to_r_matrix(run(&session, || thinning.find_basis())?.view()))
}

#[extendr]
fn rs_project_thinned(
    counts: Robj,
    fractions: &[f64],
    cells: &[i32],
    basis: Robj,
    session: Robj,
) -> Reply {
    let thinning = Thinning {
        counts: convert::expression(&counts)?,
        fractions,
        cells: &indices(cells),
    };
    let basis = convert::matrix(&basis)?;
    Ok(to_r_matrix(
        run(&session, || thinning.project(basis))?.view(),
    ))
}

#[extendr]
fn rs_relocate_cells(paths: Robj, points: Robj, anchors: &[i32], session: Robj) -> Reply {
    let (lineages, points) = (lineages(&paths)?, convert::matrix(&points)?);
    let relocated = run(&session, || {
        Ok(relocate_cells(&lineages, points, &indices(anchors)))
    })?;
    let to_matrix = |of: fn(&Lineage) -> &[f64]| {
        let shape = (points.nrows(), relocated.len());
        to_r_matrix(
            Array2::from_shape_fn(shape, |(cell, index)| of(&relocated[index])[cell]).view(),
        )
    };
    Ok(list!(
        time = to_matrix(|own| &own.time),
        weight = to_matrix(|own| &own.weight)
    )
    .into())
}

extendr_module! {
    mod conditions;
    fn rs_project_thinned;
    fn rs_relocate_cells;
    fn rs_sample_depths;
    fn rs_thinned_basis;
    fn rs_compare_cells;
    fn rs_compare_genes;
}
