//! The package's one table of gene classes, `classes.txt`, and the matching of gene names to it.

use std::collections::HashMap;
use std::sync::LazyLock;

use strum::{EnumString, IntoStaticStr};

/// Unprefixed mitochondrial symbols count only if the data hold at least this many.
const MIN_UNPREFIXED_COUNT: usize = 3;
/// Genome names that multi-species references put before each gene name, as digit patterns.
const GENOME_TOKENS: [&str; 15] = [
    "GRCH##", "GRCM##", "GRCZ##", "HG##", "MM#", "MM##", "RN#", "DM#", "CE##", "TAIR##", "HUMAN",
    "MOUSE", "RAT", "PREMRNA", "A",
];
const IDENTIFIER_PREFIXES: [&str; 3] = ["ENS", "FBGN", "WBGENE"];

#[derive(Debug, Clone, Copy, PartialEq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum GeneClass {
    /// S phase of the cell cycle.
    Synthesis,
    /// G2 and M phases.
    Mitosis,
    Mitochondrial,
    Ribosomal,
}

#[derive(Clone, Copy, PartialEq)]
enum Match {
    Class(GeneClass),
    /// A symbol that starts with `MT-`.
    Prefixed,
    /// A mitochondrial symbol without that prefix, which may be an alias of a nuclear gene.
    Unprefixed,
}

static TABLE: LazyLock<HashMap<&str, Match>> = LazyLock::new(|| {
    let rows = include_str!("classes.txt").lines();
    let parse_row = |row: &'static str| {
        let mut fields = row.split_whitespace();
        let entry = match fields.next().expect("no blank lines") {
            "unprefixed" => Match::Unprefixed,
            class => Match::Class(class.parse().expect("a gene class")),
        };
        fields.skip(1).map(move |name| (name, entry))
    };
    rows.filter(|row| !row.starts_with('#'))
        .flat_map(parse_row)
        .collect()
});

fn mask_digits(name: &str) -> String {
    name.replace(|c: char| c.is_ascii_digit(), "#")
}

fn look_up(name: &str) -> Option<Match> {
    (TABLE
        .get(name)
        .or_else(|| TABLE.get(mask_digits(name).as_str())))
    .copied()
}

fn is_number(token: &str) -> bool {
    token.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_identifier(token: &str) -> bool {
    token.len() >= 11
        && IDENTIFIER_PREFIXES
            .iter()
            .any(|start| token.starts_with(start))
}

/// `field` is a symbol, an identifier or both, in upper case, perhaps after a genome name.
fn match_field(field: &str) -> Option<Match> {
    let tokens = field.split(|c: char| !c.is_alphanumeric());
    let (identifiers, tokens): (Vec<&str>, Vec<&str>) =
        (tokens.filter(|token| !token.is_empty())).partition(|token| is_identifier(token));
    let is_prefix =
        |token: &&&str| is_number(token) || GENOME_TOKENS.contains(&mask_digits(token).as_str());
    let prefix_count = tokens
        .iter()
        .take(tokens.len().saturating_sub(1))
        .take_while(is_prefix)
        .count();
    let has_suffix = |last: &str| {
        let follows_dot = field
            .strip_suffix(last)
            .is_some_and(|stem| stem.ends_with('.'));
        follows_dot && (is_number(last) || ["L", "S"].contains(&last))
    };
    let by_symbol = match &tokens[prefix_count..] {
        ["MT", gene, ..] if !is_number(gene) => Some(Match::Prefixed),
        // A version, a suffix of `make.unique()`, or a subgenome of Xenopus laevis.
        symbol @ [stem @ .., last] if has_suffix(last) => {
            look_up(&symbol.join("-")).or_else(|| look_up(&stem.join("-")))
        }
        symbol => look_up(&symbol.join("-")),
    };
    by_symbol.or_else(|| identifiers.into_iter().find_map(look_up))
}

/// Each gene's class, if it has one. Letter case, punctuation and versions do not matter.
pub fn classify_genes(names: &[impl AsRef<str>]) -> Vec<Option<GeneClass>> {
    let match_name = |name: &str| {
        // Drop-seq and CEL-Seq tools append the chromosome after "__".
        let name = name.to_ascii_uppercase().replace("__CHR", "|CHR");
        name.split(['|', '(', ')']).find_map(match_field)
    };
    let matches = Vec::from_iter(names.iter().map(|name| match_name(name.as_ref())));
    let count = |entry| {
        matches
            .iter()
            .filter(|&&other| other == Some(entry))
            .count()
    };
    let accepts_unprefixed =
        count(Match::Unprefixed) >= MIN_UNPREFIXED_COUNT.max(count(Match::Prefixed));
    let resolve = |entry: &Option<Match>| match (*entry)? {
        Match::Class(class) => Some(class),
        Match::Prefixed => Some(GeneClass::Mitochondrial),
        Match::Unprefixed => accepts_unprefixed.then_some(GeneClass::Mitochondrial),
    };
    matches.iter().map(resolve).collect()
}

#[cfg(test)]
mod tests {
    use super::GeneClass::*;
    use super::*;

    fn assert_class(names: &str, expected: Option<GeneClass>) {
        let names = Vec::from_iter(names.split(','));
        for (name, class) in names.iter().zip(classify_genes(&names)) {
            assert_eq!(class, expected, "{name}");
        }
    }

    #[test]
    fn mitochondrial_genes_match_in_every_naming_scheme() {
        let schemes = [
            "MT-ND1,mt-Co1,Mt-cyb,MT.ND1,MT_ND1,mt:CoI,mt:tRNA:Leu-TAA,MT-TF,MT-ND1.1,MTND4L",
            "GRCh38_MT-ND1,GRCh38-MT-ND1,mm10___mt-Nd1,GRCh38-2020-A_MT-CO1,HUMAN_MT-CO3",
            "ENSG00000198888.2,GRCh38_ENSG00000198888,ENSG00000210049.1_MT-TF,mt-Nd1__chrM",
            "MT-CO2|ENST00000361739.1|Reference_end,MT-TF (ENSG00000210049)",
            "ND1,ND4L,COX1,Cytb,ATP8,ND2.1",
            "nduo-1,ctc-3,atp-6,MTCE.33,WBGene00010959,FBgn0013674,ATMG00010,ATMG00010.1,Q0045",
            "ENSRNOG00000030644,ENSDARG00000063895,ENSMUSG00000064341",
        ];
        schemes
            .iter()
            .for_each(|names| assert_class(names, Some(Mitochondrial)));
    }

    #[test]
    fn cell_cycle_and_ribosomal_genes_match() {
        assert_class(
            "Top2a,ENSG00000131747.15,mki67.L,GRCh38_CDK1,polo",
            Some(Mitosis),
        );
        assert_class("ENSMUSG00000027342,pcna,MCM2.1", Some(Synthesis));
        assert_class(
            "RPL13A,Rps4x,RPLP0,RpL3,rps-12,rpl-11.1,RPSA",
            Some(Ribosomal),
        );
    }

    #[test]
    fn similar_names_of_other_genes_do_not_match() {
        assert_class(
            ",MT,MTOR,MT1A,Mt2,MT.1,MTND1P23,MTRNR2L8,CTC1,COX4I1,COX2,ND-75,ATP6V0C,RPS6KA1,\
             RPL3P4,PCNA-AS1,AT1G01010,ATCG00020,CYB5A,ung-1,Gene_1,é",
            None,
        );
    }
}
