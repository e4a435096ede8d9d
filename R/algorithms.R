#' The papers behind the algorithms
#'
#' Please cite those whose methods you use. `citation("escortr")` gives the two that the package as
#' a whole implements.
#'
#' | Used for | Method | Paper |
#' |---|---|---|
#' | The workflow | Escort | Dong et al. 2024 |
#' | Variable genes | A trend of variance on mean | Lun, McCarthy and Marioni 2016 |
#' | | Robust local regression | Cleveland 1979 |
#' | Components | Lanczos with thick restarts | Wu and Simon 2000 |
#' | | Their number | Onatski 2010 |
#' | Embeddings | Landmark MDS | de Silva and Tenenbaum 2004 |
#' | | t-SNE | van der Maaten and Hinton 2008; van der Maaten 2014; Belkina et al. 2019 |
#' | | UMAP, from a start of least stress | McInnes, Healy and Melville 2018; de Leeuw 1977 |
#' | | Diffusion maps | Coifman and Lafon 2006; Haghverdi et al. 2016 |
#' | | FastICA | Hyvärinen 1999 |
#' | Clusters | Gaussian mixtures | Celeux and Govaert 1995; Fraley and Raftery 2002 |
#' | | k-means | Lloyd 1982; Arthur and Vassilvitskii 2007 |
#' | | Leiden | Traag et al. 2019 |
#' | | SC3's consensus | Kiselev et al. 2017 |
#' | | Latent cellular analysis | Cheng et al. 2019 |
#' | | Silhouettes | Rousseeuw 1987 |
#' | | Agreement between partitions | Vinh et al. 2010; Rezaei and Fränti 2016 |
#' | Trajectories | Slingshot | Street et al. 2018 |
#' | | Principal curves | Hastie and Stuetzle 1989 |
#' | | A spline's degrees of freedom | Hutchinson and de Hoog 1985 |
#' | | Detected genes as a guide to the root | Gulati et al. 2020 |
#' | | Fates from an absorbing walk | Setty et al. 2019; Lange et al. 2022 |
#' | Correction | Mutual nearest neighbours | Haghverdi et al. 2018 |
#' | | The genes of the cell cycle | Tirosh et al. 2016 |
#' | Coverage | The alpha-convex hull | Edelsbrunner, Kirkpatrick and Seidel 1983 |
#' | | The smallest enclosing circle | Welzl 1991 |
#' | Outliers | The adjusted boxplot | Brys, Hubert and Struyf 2004; Hubert and Vandervieren 2008 |
#' | Distances | The metrics and their benchmark | Watson et al. 2022 |
#' | | Zero-inflated Kendall's tau | Pimentel et al. 2015 |
#' | | Optimal transport | Huizing et al. 2022 |
#' | Tests | False discovery rate | Benjamini and Hochberg 1995 |
#' | | Ranks of several groups | Kruskal and Wallis 1952; Dunn 1964 |
#'
#' @name algorithms
#' @encoding UTF-8
NULL
