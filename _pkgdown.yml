destination: site
template:
  bootstrap: 5

reference:
  - title: Start here
    desc: Six calls lead from a file to a finding.
    contents: [readCounts, escort, plot.escort, trajectoryGenes, escortReport, shinyEscort]
  - title: Read and refine a result
    contents: [getPseudotime, support, as.data.frame.escort, predict.escort, rerootTrajectory,
      escortParams, embeddingGrid, extendCandidates]
  - title: When there is no trajectory
    contents: [cellGroups, explainVariation]
  - title: Genes and conditions
    contents: [plot.escortr_genes, geneTrends, geneModules, compareConditions,
      plot.escortr_conditions]
  - title: Data in and out
    contents: [containers, readAnnotations, addTrajectory, asTrajectory, simulateCells,
      exampleData_linear]
  - title: One embedding at a time
    contents: [fitTrajectory, plot.escortr_trajectory, evaluateEmbedding]
  - title: Cell-cell distances
    contents: [profileStructure, benchmarkMetrics, plot.escortr_benchmark, cellDistance,
      leidenClusters, compareClusters]
  - title: The functions of Escort
    desc: The steps of `escort()`, under the names that the original package gave them.
    contents: [quick_model_gene_var, HD_DCClusterscheck, myscLCA, BWClusters_Determination,
      JaccardIndex_fun, step1_testHomogeneous, DE_edgeR, HVGs_GO, getDR_2D, LD_DCClusterscheck,
      Similaritycheck, GOFeval, prepTraj, segFormat, UshapeDetector, boxB, calcScore]
  - title: The package
    contents: [escortr-package, defaultThreads, algorithms]
