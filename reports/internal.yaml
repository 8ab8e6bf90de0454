# Node-positive breast cancer, from the German Breast Cancer Study Group. Too few patients to split.
title: Predicting relapse of breast cancer within two years
data: {path: data/gbsg.csv, target: relapse, positive: 1, categories: [grade]}
split: {bootstrap: 500}
models:
  extended: {kind: logit, formula: "relapse ~ log(nodes) + size + grade + rcs(age, 4) + log1p(pgr) + hormon"}
  routine: {kind: logit, formula: relapse ~ log(nodes) + size + grade}
cutoffs: {criteria: [Youden, 0.3]}
words:
  preset: clinical
  event: [relapse, relapses]
  variables:
    age: {unit: years}
    size: {label: tumour size, unit: mm}
    nodes: positive nodes
    pgr: {label: progesterone receptor, unit: fmol/l}
    hormon: {label: hormone therapy, levels: {0: "no", 1: "yes"}}
document:
  purpose: To learn whether age, receptor status and therapy add to the routine staging of a tumour.
  framework: tripod-ai
