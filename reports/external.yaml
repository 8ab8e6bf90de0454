# An equation that was fitted in Rotterdam, held against the German Breast Cancer Study Group's patients.
title: External validation of the Rotterdam relapse equation
data: {path: data/gbsg.csv, target: relapse, positive: 1}
models:
  Rotterdam:
    kind: equation
    intercept: -0.383
    coefficients: {age: -0.00833, log(nodes): 0.636, log1p(pgr): -0.148, tumour: {medium: -0.368, small: -0.948}}
cutoffs: {criteria: [0.3, Youden]}
segments: [hormon]
words:
  preset: clinical
  event: [relapse, relapses]
  variables:
    age: {unit: years}
    nodes: positive nodes
    pgr: {label: progesterone receptor, unit: fmol/l}
    hormon: {label: hormone therapy, levels: {0: "no", 1: "yes"}}
document:
  purpose: To learn whether the equation can advise German patients as it stands.
  framework: tripod-ai
