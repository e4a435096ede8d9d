//! Variable genes, and gene classes.

use escortr_core::genes::{classify_genes, model_genes_among, rank_genes, GeneClass, GeneVariance};
use escortr_core::matrix::{genes_and_cells, GeneMoments};
use extendr_api::prelude::*;

use crate::convert;
use crate::expression::to_r_summaries;
use crate::failure::Reply;
use crate::session::run;

/// The `cells` as from `rs_summarise_cells()`, and the `sums` that `rs_gene_variance()` takes.
#[extendr]
fn rs_gene_sums(x: Robj, session: Robj) -> Reply {
    let x = convert::expression(&x)?;
    let (genes, cells) = run(&session, || Ok(genes_and_cells(x)))?;
    let sums = genes.iter().flat_map(|gene| [gene.sum, gene.squares]);
    Ok(list!(cells = to_r_summaries(&cells), sums = Vec::from_iter(sums)).into())
}

#[extendr]
fn rs_gene_variance(sums: &[f64], cells: usize, session: Robj) -> Reply {
    let read = |own: &[f64]| GeneMoments {
        sum: own[0],
        squares: own[1],
    };
    let sums = Vec::from_iter(sums.chunks_exact(2).map(read));
    let model = || Ok(model_genes_among(&sums, cells, &vec![true; sums.len()]));
    Ok(to_r_genes(&run(&session, model)?))
}

/// A column per statistic, with the genes in `order`: most variable first.
pub fn to_r_genes(genes: &[GeneVariance]) -> Robj {
    let order = rank_genes(genes);
    let column = |of: fn(&GeneVariance) -> f64| order.iter().map(|&g| of(&genes[g])).collect_robj();
    let table = list!(
        mean = column(|gene| gene.mean),
        total = column(|gene| gene.total),
        tech = column(|gene| gene.technical),
        bio = column(GeneVariance::biological),
        p_value = column(|gene| gene.p_value),
        FDR = column(|gene| gene.fdr)
    );
    list!(order = convert::to_r_indices(&order), table = table).into()
}

/// `names` is a list of character vectors, such as identifiers and symbols, with an element per
/// gene. A gene has the class of its first name that has one.
pub fn read_gene_classes(names: &Robj) -> Reply<Vec<Option<GeneClass>>> {
    let mut classes: Vec<Option<GeneClass>> = Vec::new();
    for names in List::try_from(names)?.values() {
        let names = Vec::<String>::try_from(names)?;
        classes.resize(names.len(), None);
        for (class, other) in classes.iter_mut().zip(classify_genes(&names)) {
            *class = class.or(other);
        }
    }
    Ok(classes)
}

#[extendr]
fn rs_classify_genes(names: Robj) -> Reply {
    let classes = read_gene_classes(&names)?.into_iter();
    Ok(classes.map(|class| class.map(<&str>::from)).collect_robj())
}

extendr_module! {
    mod genes;
    fn rs_classify_genes;
    fn rs_gene_sums;
    fn rs_gene_variance;
}
